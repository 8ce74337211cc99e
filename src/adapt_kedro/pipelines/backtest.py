"""Revenue through time; and later auctions and unseen products, increments and fees, with calibration."""

import pandas as pd
from kedro.pipeline import Node, Pipeline
from matplotlib.figure import Figure

from adapt_kedro.auctions.experiments.score_stage import calibrate_methods
from adapt_kedro.auctions.experiments.splits import nothing_to_test
from adapt_kedro.auctions.reports.backtest import backtest_report
from adapt_kedro.auctions.reports.money_backtest import page_part, revenue_figure
from adapt_kedro.pipelines.history import ingest_node
from adapt_kedro.pipelines.money_backtest import MONEY_PAGE, money_nodes
from adapt_kedro.pipelines.naming import COMPUTE, prefixed
from adapt_kedro.pipelines.stages import FITTED, SPLIT_RECORDS, adapt_nodes, summary_nodes


def create_pipeline() -> Pipeline:
    nodes = [
        ingest_node(),
        *money_nodes(),
        *adapt_nodes("backtest", may_skip_all=True),
        Node(calibrate_methods, [*SPLIT_RECORDS, "params:backtest", COMPUTE, *FITTED], "calibration", name="calibrate"),
        *summary_nodes(),
        Node(
            report,
            ["configurations", "skipped", "configuration_scores", "summary", "calibration", *MONEY_PAGE],
            ["report", "figure_calibration", "figure_errors", "figure_revenue"],
            name="report",
        ),
    ]
    return prefixed("backtest", nodes)


def report(
    configurations: pd.DataFrame,
    skipped: pd.DataFrame,
    by_configuration: pd.DataFrame,
    summary: pd.DataFrame,
    calibration: pd.DataFrame,
    money_scores: pd.DataFrame,
    stretches: pd.DataFrame,
    items: pd.DataFrame,
) -> tuple[str, Figure, Figure, Figure]:
    figure = revenue_figure(stretches, configurations["data"].iloc[0])
    money = page_part(money_scores, stretches, items, figure)
    if summary.empty and money_scores.empty:
        raise nothing_to_test(skipped, *money.verdict)
    return *backtest_report(configurations, skipped, by_configuration, summary, calibration, money), figure
