"""Learning curves after the fee or the increment changes."""

import pandas as pd
from kedro.pipeline import Node, Pipeline

from adapt_kedro.auctions.experiments.rule_change import learning_curves, order_arrivals
from adapt_kedro.auctions.reports.rule_change import rule_change_report, summarise_curves
from adapt_kedro.pipelines.console import announce
from adapt_kedro.pipelines.history import ingest_node
from adapt_kedro.pipelines.naming import COMPUTE, prefixed
from adapt_kedro.pipelines.stages import SPLIT_RECORDS, embed_node

CHANGE = "params:rule_change"


def create_pipeline() -> Pipeline:
    nodes = [
        ingest_node(),
        Node(order_arrivals, ["configurations", "auctions", CHANGE, "params:seeds"], "splits", name="choose_arrivals"),
        embed_node(),
        Node(learning_curves, [*SPLIT_RECORDS, "embeddings", CHANGE, COMPUTE], "scores", name="adapt"),
        Node(summarise, "scores", "summary", name="summarise"),
        Node(rule_change_report, "summary", ["report", "figure_learning_curves"], name="report"),
    ]
    return prefixed("rule_change", nodes)


def summarise(scores: pd.DataFrame) -> pd.DataFrame:
    summary = summarise_curves(scores)
    data, rule = summary.iloc[0][["data", "protocol"]]
    table = summary.pivot_table("nll", "seen", "method", sort=False).reset_index()
    announce(f"NLL under {rule}, by the number of its configurations seen (lower is better)", data, table)
    return summary
