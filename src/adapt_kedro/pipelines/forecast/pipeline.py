"""Duration, final price, revenue and risk for each listing, and the revenue of them all."""

from kedro.pipeline import Node, Pipeline

from adapt_kedro.auctions.reports.forecast import forecast_report
from adapt_kedro.pipelines.forecast.nodes import forecast
from adapt_kedro.pipelines.listings import listings_node


def create_pipeline() -> Pipeline:
    nodes = [
        listings_node("forecast"),
        Node(
            forecast,
            ["model", "forecast.listings", "params:encoder", "params:forecast"],
            [
                "forecasts",
                "forecast.explanations",
                "forecast.total_json",
                "forecast.spreadsheet",
                "forecast.forecasts_xlsx",
            ],
            name="forecast.forecast",
            tags="predict",
        ),
        Node(
            forecast_report,
            ["forecasts", "forecast.explanations", "forecast.total_json"],
            ["forecast.report", "forecast.figure_revenue"],
            name="forecast.report",
            tags="report",
        ),
    ]
    return Pipeline(nodes)
