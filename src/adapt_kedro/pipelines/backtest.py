"""Unseen products, increments, fees and dates, with calibration."""

from kedro.pipeline import Node, Pipeline

from adapt_kedro.auctions.experiments.score_stage import calibrate_methods
from adapt_kedro.auctions.reports.backtest import backtest_report
from adapt_kedro.pipelines.history import ingest_node
from adapt_kedro.pipelines.naming import COMPUTE, prefixed
from adapt_kedro.pipelines.stages import FITTED, SPLIT_RECORDS, adapt_nodes, summary_nodes


def create_pipeline() -> Pipeline:
    nodes = [
        ingest_node(),
        *adapt_nodes("backtest"),
        Node(calibrate_methods, [*SPLIT_RECORDS, "params:backtest", COMPUTE, *FITTED], "calibration", name="calibrate"),
        *summary_nodes(),
        Node(
            backtest_report,
            ["configurations", "skipped", "configuration_scores", "summary", "calibration"],
            ["report", "figure_calibration", "figure_errors"],
            name="report",
        ),
    ]
    return prefixed("backtest", nodes)
