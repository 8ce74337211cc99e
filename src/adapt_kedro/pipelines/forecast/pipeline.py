"""Duration, final price, revenue and risk for each listing, and the revenue of them all."""

from kedro.pipeline import Node, Pipeline

from adapt_kedro.pipelines.forecast.nodes import add_up, explain, keep, predict, report, tabulate
from adapt_kedro.pipelines.listings import listings_node


def create_pipeline() -> Pipeline:
    nodes = [
        listings_node("forecast"),
        Node(
            predict,
            ["model", "forecast.listings", "params:encoder", "params:forecast"],
            "forecast.batch",
            name="forecast.predict",
            tags="predict",
        ),
        Node(
            tabulate,
            ["forecast.batch", "forecast.listings", "params:forecast"],
            ["forecasts", "forecast.spreadsheet"],
            name="forecast.tabulate",
            tags="predict",
        ),
        Node(
            explain,
            ["forecast.batch", "forecast.listings"],
            "forecast.explanations",
            name="forecast.explain",
            tags="predict",
        ),
        Node(
            add_up,
            ["forecast.batch", "forecasts", "forecast.reading_json", "params:forecast"],
            "forecast.total_json",
            name="forecast.add_up",
            tags="predict",
        ),
        Node(keep, ["forecast.batch", "forecast.total_json"], "record.forecasts", name="forecast.keep", tags="predict"),
        Node(
            report,
            ["forecasts", "forecast.explanations", "forecast.total_json"],
            ["forecast.report", "forecast.forecasts_xlsx"],
            name="forecast.report",
            tags="report",
        ),
    ]
    return Pipeline(nodes)
