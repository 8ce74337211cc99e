"""Each site, the lowest increment and the lowest fee, held out in turn."""

from kedro.pipeline import Node, Pipeline

from adapt_kedro.auctions.reports.domain_shift import domain_shift_report
from adapt_kedro.pipelines.history import ingest_node
from adapt_kedro.pipelines.naming import prefixed
from adapt_kedro.pipelines.stages import SPLIT_RECORDS, adapt_nodes, summary_nodes


def create_pipeline() -> Pipeline:
    nodes = [
        ingest_node(),
        *adapt_nodes("domain_shift"),
        *summary_nodes(),
        Node(
            domain_shift_report,
            [*SPLIT_RECORDS, "skipped", "scores", "summary"],
            ["report", "figure_6", "figure_7"],
            name="report",
        ),
    ]
    return prefixed("domain_shift", nodes)
