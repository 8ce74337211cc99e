"""How many auctions of each candidate to run, and what that gains."""

from kedro.pipeline import Node, Pipeline

from adapt_kedro.auctions.reports.plan import plan_report
from adapt_kedro.pipelines.listings import listings_node
from adapt_kedro.pipelines.plan.nodes import choose_quantities, make_spreadsheets


def create_pipeline() -> Pipeline:
    nodes = [
        listings_node("plan"),
        Node(
            choose_quantities,
            ["model", "plan.listings", "plan.reading_json", "params:encoder", "params:plan"],
            ["plan.quantities", "plan.total_json"],
            name="plan.choose_quantities",
            tags="predict",
        ),
        Node(
            make_spreadsheets,
            ["plan.listings", "plan.quantities", "plan.total_json"],
            ["plan.schedule", "plan.plan_xlsx"],
            name="plan.spreadsheets",
            tags="report",
        ),
        Node(
            plan_report,
            ["plan.quantities", "plan.total_json"],
            "plan.report",
            name="plan.report",
            tags="report",
        ),
    ]
    return Pipeline(nodes)
