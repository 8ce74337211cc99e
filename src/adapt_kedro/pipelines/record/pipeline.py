"""Each kept forecast, and what came of it."""

from kedro.pipeline import Node, Pipeline

from adapt_kedro.pipelines.record.nodes import report, score


def create_pipeline() -> Pipeline:
    page = Node(
        report,
        ["record.periods", "record.items", "model"],
        ["record.report", "record.summary_json"],
        name="record.report",
        tags="report",
    )
    return Pipeline([scoring_node(), page])


def scoring_node() -> Node:
    """`train` has it too, so that every update scores the periods that it completes."""
    return Node(
        score,
        ["model", "record.kept_forecasts", "record.earlier_periods", "record.earlier_items"],
        ["record.periods", "record.items"],
        name="record.score",
        tags="score",
    )
