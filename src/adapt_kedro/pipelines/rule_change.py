"""Learning curves after the fee or the increment changes, and on a new site."""

import pandas as pd
from kedro.pipeline import Node, Pipeline

from adapt_kedro.auctions.experiments.rule_change import learning_curves, order_arrivals, summarise_curves
from adapt_kedro.auctions.experiments.scores import KEYS, score_splits
from adapt_kedro.auctions.reports.rule_change import curve_name, curve_table, curve_verdict, rule_change_report
from adapt_kedro.pipelines.console import announce
from adapt_kedro.pipelines.history import ingest_node
from adapt_kedro.pipelines.naming import COMPUTE, prefixed
from adapt_kedro.pipelines.stages import SCORED, SPLIT_RECORDS, embed_node

CHANGE = "params:rule_change"


def create_pipeline() -> Pipeline:
    nodes = [
        ingest_node(),
        Node(order_arrivals, ["configurations", "auctions", CHANGE, "params:seeds"], "splits", name="choose_arrivals"),
        embed_node(),
        Node(learning_curves, [*SPLIT_RECORDS, "embeddings", CHANGE, COMPUTE], SCORED, name="adapt"),
        Node(summarise, ["configurations", *SCORED], ["scores", "summary"], name="summarise"),
        Node(rule_change_report, "summary", ["report", "figure_learning_curves"], name="report"),
    ]
    return prefixed("rule_change", nodes)


def summarise(
    configurations: pd.DataFrame, by_configuration: pd.DataFrame, by_period: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    summary = summarise_curves(configurations, by_configuration, by_period)
    for (data, unit), curve in summary.groupby(["data", "unit"], sort=False):
        title = f"{curve_name(curve)}. NLL by the number of its {unit} seen (lower is better)"
        announce(title, str(data), curve_table(curve), [curve_verdict(curve)])
    return score_splits(by_configuration, [*KEYS, "seen"]), summary
