"""The paper's random splits, on the observed durations and on synthetic ones for the same configurations."""

import pandas as pd
from kedro.pipeline import Node, Pipeline

from adapt_kedro.auctions.experiments.comparison import summarise
from adapt_kedro.auctions.experiments.game_stage import anneal_configurations, anneal_parameters
from adapt_kedro.auctions.experiments.scores import score_splits
from adapt_kedro.auctions.experiments.twins import add_twins
from adapt_kedro.auctions.reports.reproduce import reproduce_report, split_tables
from adapt_kedro.auctions.reports.summary import caveats
from adapt_kedro.pipelines.console import announce_scores
from adapt_kedro.pipelines.history import RECORDS, ingest_node
from adapt_kedro.pipelines.naming import COMPUTE, prefixed
from adapt_kedro.pipelines.stages import FITTED, SCORED, SPLIT_RECORDS, adapt_nodes

SOURCE = [f"source_{table}" for table in RECORDS[:3]]
ANNEALING = ["params:annealing", COMPUTE]


def create_pipeline() -> Pipeline:
    nodes = [
        ingest_node([*SOURCE, "set_aside"]),
        Node(add_twins, [*SOURCE, "params:synthetic"], RECORDS[:3], name="add_synthetic_durations"),
        Node(anneal_configurations, ["configurations", "auctions", *ANNEALING], "own_parameters", name="anneal_each"),
        Node(anneal_parameters, [*SPLIT_RECORDS, "own_parameters", *ANNEALING], "annealed_parameters", name="anneal"),
        *adapt_nodes("reproduce", also_scored=("annealed_parameters",)),
        Node(
            average,
            ["configurations", "skipped", *SCORED],
            ["scores", "inference_scores", "summary", "inference_summary"],
            name="average",
        ),
        Node(
            reproduce_report,
            [*SPLIT_RECORDS, "skipped", *SCORED, "scores", "summary", "inference_summary", *FITTED],
            ["report", "figure_4", "figure_5"],
            name="report",
        ),
    ]
    return prefixed("reproduce", nodes)


def average(
    configurations: pd.DataFrame, skipped: pd.DataFrame, by_configuration: pd.DataFrame, by_period: pd.DataFrame
) -> tuple[pd.DataFrame, ...]:
    parts = list(zip(split_tables(by_configuration), split_tables(by_period), strict=True))
    summary, inference = (summarise(configurations, *tables) for tables in parts)
    announce_scores("Table 1: inferring GT2's parameters", inference)
    announce_scores("Table 2 and Figure 5: all methods", summary, caveats(configurations, skipped, summary))
    return *(score_splits(rows) for rows, _ in parts), summary, inference
