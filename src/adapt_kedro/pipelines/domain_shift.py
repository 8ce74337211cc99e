"""The paper's two shifts: the lowest increment, then the lowest fee, held out."""

import pandas as pd
from kedro.pipeline import Node, Pipeline

from adapt_kedro.evaluation.scores import score_splits
from adapt_kedro.pipelines.console import announce_scores
from adapt_kedro.pipelines.naming import prefixed
from adapt_kedro.pipelines.stages import SPLIT_RECORDS, adapt_nodes, ingest_node
from adapt_kedro.reports.domain_shift import domain_shift_report
from adapt_kedro.reports.summary import caveats, summarise


def create_pipeline() -> Pipeline:
    nodes = [
        ingest_node(),
        *adapt_nodes("domain_shift"),
        Node(score_splits, "configuration_scores", "scores", name="average"),
        Node(summarise_shifts, ["configurations", "skipped", "scores"], "summary", name="summarise"),
        Node(
            domain_shift_report,
            [*SPLIT_RECORDS, "skipped", "scores", "summary"],
            ["report", "figure_6", "figure_7"],
            name="report",
        ),
    ]
    return prefixed("domain_shift", nodes)


def summarise_shifts(configurations: pd.DataFrame, skipped: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
    summary = summarise(scores)
    announce_scores("Scores under new rules", summary, caveats(configurations, skipped, published=True))
    return summary
