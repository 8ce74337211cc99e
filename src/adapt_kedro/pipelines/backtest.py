"""Unseen products, increments, fees and dates, with calibration."""

import pandas as pd
from kedro.pipeline import Node, Pipeline

from adapt_kedro.evaluation.scores import score_splits
from adapt_kedro.experiments.score_stage import calibrate_methods
from adapt_kedro.pipelines.console import announce_scores
from adapt_kedro.pipelines.naming import COMPUTE, prefixed
from adapt_kedro.pipelines.stages import FITTED, SPLIT_RECORDS, adapt_nodes, ingest_node
from adapt_kedro.reports.backtest import backtest_report
from adapt_kedro.reports.summary import caveats, summarise


def create_pipeline() -> Pipeline:
    nodes = [
        ingest_node(),
        *adapt_nodes("backtest"),
        Node(score_splits, "configuration_scores", "scores", name="average"),
        Node(calibrate_methods, [*SPLIT_RECORDS, "params:backtest", COMPUTE, *FITTED], "calibration", name="calibrate"),
        Node(summarise_backtest, ["configurations", "skipped", "scores"], "summary", name="summarise"),
        Node(
            backtest_report,
            ["configurations", "skipped", "configuration_scores", "summary", "calibration"],
            ["report", "figure_calibration", "figure_errors"],
            name="report",
        ),
    ]
    return prefixed("backtest", nodes)


def summarise_backtest(configurations: pd.DataFrame, skipped: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
    summary = summarise(scores)
    announce_scores("Backtest", summary, caveats(configurations, skipped, published=False))
    return summary
