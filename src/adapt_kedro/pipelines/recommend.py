"""Each listing's fees and increments, compared."""

import pandas as pd
from kedro.pipeline import Node, Pipeline

from adapt_kedro.auctions.decisions.alternatives import Advice
from adapt_kedro.auctions.decisions.recommendations import recommend
from adapt_kedro.auctions.forecaster.model import Forecaster
from adapt_kedro.auctions.reports.recommend import recommend_report, verdicts
from adapt_kedro.auctions.sources.ingest import from_data
from adapt_kedro.files.given import GivenTable
from adapt_kedro.pipelines.console import announce
from adapt_kedro.pipelines.listings import MODEL_INPUTS, listings_node, prepare
from adapt_kedro.pipelines.naming import prefixed

PRINTED = ["product", "fee", "increment", "mean profit", "shortfall", "verdict"]


def create_pipeline() -> Pipeline:
    nodes = [
        listings_node(),
        Node(
            compare_rules, [*MODEL_INPUTS, "params:recommend"], ["recommendations", "spreadsheet"], name="compare_rules"
        ),
        Node(recommend_report, "recommendations", ["report", "figure_rules"], name="report"),
    ]
    return prefixed("recommend", nodes, shared=("model", "recommendations"))


def compare_rules(
    model: Forecaster, listings: pd.DataFrame, history: GivenTable | None, encoder: str, advice: Advice
) -> tuple[pd.DataFrame, pd.DataFrame]:
    model, data = prepare(model, listings, history, encoder)
    table = from_data(recommend(model, listings, advice), data)
    announce("Recommendations", data, verdicts(table)[PRINTED])
    return table, table
