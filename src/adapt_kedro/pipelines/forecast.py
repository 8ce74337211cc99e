"""Duration, final price, revenue and risk for each listing."""

import pandas as pd
from kedro.pipeline import Node, Pipeline

from adapt_kedro.auctions.decisions.listings import forecast_revenue
from adapt_kedro.auctions.forecaster.model import Forecaster
from adapt_kedro.auctions.reports.forecast import forecast_report, forecast_table
from adapt_kedro.auctions.sources.ingest import from_data
from adapt_kedro.files.given import GivenTable
from adapt_kedro.pipelines.console import announce
from adapt_kedro.pipelines.listings import MODEL_INPUTS, listings_node, prepare
from adapt_kedro.pipelines.naming import prefixed

PRINTED = ["product", "median bids", "mean revenue", "revenue range", "shortfall", "note"]


def create_pipeline() -> Pipeline:
    nodes = [
        listings_node(),
        Node(forecast, MODEL_INPUTS, ["forecasts", "spreadsheet"], name="forecast"),
        Node(forecast_report, "forecasts", ["report", "figure_revenue"], name="report"),
    ]
    return prefixed("forecast", nodes, shared=("model", "forecasts"))


def forecast(
    model: Forecaster, listings: pd.DataFrame, history: GivenTable | None, encoder: str
) -> tuple[pd.DataFrame, pd.DataFrame]:
    model, data = prepare(model, listings, history, encoder)
    table = from_data(forecast_revenue(model, listings), data)
    table.insert(1, "listing", table.index + 1)
    announce("Forecasts", data, forecast_table(table)[PRINTED])
    return table, table
