"""Each site, each kind of product, the lowest increment and the lowest fee, held out in turn."""

from kedro.pipeline import Node, Pipeline

from adapt_kedro.auctions.reports.domain_shift import domain_shift_report
from adapt_kedro.pipelines.history import ingest_node
from adapt_kedro.pipelines.stages import adapt_nodes, summary_nodes


def create_pipeline() -> Pipeline:
    nodes = [
        ingest_node("domain_shift"),
        *adapt_nodes("domain_shift"),
        *summary_nodes("domain_shift"),
        Node(
            domain_shift_report,
            [
                "domain_shift.configurations",
                "domain_shift.auctions",
                "domain_shift.splits",
                "domain_shift.skipped",
                "domain_shift.configuration_scores",
                "domain_shift.period_scores",
                "domain_shift.summary",
                "domain_shift.chosen_descriptions",
            ],
            ["domain_shift.report", "domain_shift.figure_6", "domain_shift.figure_7"],
            name="domain_shift.report",
            tags="report",
        ),
    ]
    return Pipeline(nodes)
