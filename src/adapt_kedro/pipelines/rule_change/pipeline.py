"""Learning curves after the fee or the increment changes, and on a new site."""

from kedro.pipeline import Node, Pipeline

from adapt_kedro.auctions.experiments.rule_change import learning_curves, order_arrivals
from adapt_kedro.auctions.reports.rule_change import rule_change_report
from adapt_kedro.pipelines.history import ingest_node
from adapt_kedro.pipelines.rule_change.nodes import summarise
from adapt_kedro.pipelines.stages import embed_node, metrics_node


def create_pipeline() -> Pipeline:
    nodes = [
        ingest_node("rule_change"),
        Node(
            order_arrivals,
            ["rule_change.configurations", "rule_change.auctions", "params:rule_change", "params:seeds"],
            "rule_change.splits",
            name="rule_change.choose_arrivals",
            tags="split",
        ),
        embed_node("rule_change"),
        Node(
            learning_curves,
            [
                "rule_change.configurations",
                "rule_change.auctions",
                "rule_change.splits",
                "rule_change.embeddings",
                "params:rule_change",
                "params:compute",
            ],
            ["rule_change.configuration_scores", "rule_change.period_scores"],
            name="rule_change.adapt",
            tags="fit",
        ),
        Node(
            summarise,
            ["rule_change.configurations", "rule_change.configuration_scores", "rule_change.period_scores"],
            ["rule_change.scores", "rule_change.summary"],
            name="rule_change.summarise",
            tags="score",
        ),
        metrics_node("rule_change"),
        Node(
            rule_change_report,
            ["rule_change.summary"],
            ["rule_change.report", "rule_change.figure_learning_curves"],
            name="rule_change.report",
            tags="report",
        ),
    ]
    return Pipeline(nodes)
