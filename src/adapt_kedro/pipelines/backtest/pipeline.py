"""Revenue through time; and later auctions and unseen products, increments and fees, with calibration."""

from kedro.pipeline import Node, Pipeline

from adapt_kedro.pipelines.backtest.nodes import report, roll_through_time, show_money
from adapt_kedro.pipelines.history import ingest_node
from adapt_kedro.pipelines.stages import adapt_nodes, calibration_node, summary_nodes


def create_pipeline() -> Pipeline:
    nodes = [
        ingest_node("backtest"),
        *adapt_nodes("backtest", may_skip_all=True),
        Node(
            roll_through_time,
            [
                "backtest.configurations",
                "backtest.auctions",
                "backtest.embeddings",
                "params:money_backtest",
                "params:encoder",
                "params:compute",
            ],
            ["backtest.money_scores", "backtest.stretch_scores", "backtest.item_scores", "backtest.auction_scores"],
            name="backtest.roll_through_time",
            tags="fit",
        ),
        Node(
            show_money,
            ["backtest.configurations", "backtest.money_scores", "backtest.stretch_scores"],
            "backtest.total_json",
            name="backtest.show_money",
            tags="score",
        ),
        calibration_node("backtest"),
        *summary_nodes("backtest"),
        Node(
            report,
            [
                "backtest.configurations",
                "backtest.skipped",
                "backtest.configuration_scores",
                "backtest.summary",
                "backtest.calibration",
                "backtest.chosen_descriptions",
                "backtest.money_scores",
                "backtest.stretch_scores",
                "backtest.item_scores",
            ],
            ["backtest.report", "backtest.figure_calibration", "backtest.figure_errors", "backtest.figure_revenue"],
            name="backtest.report",
            tags="report",
        ),
    ]
    return Pipeline(nodes)
