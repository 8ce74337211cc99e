"""The paper's random splits, on the observed durations and on synthetic ones for the same configurations."""

from kedro.pipeline import Node, Pipeline

from adapt_kedro.auctions.experiments.twins import add_twins
from adapt_kedro.auctions.reports.reproduce import reproduce_report
from adapt_kedro.pipelines.history import ingest_node
from adapt_kedro.pipelines.reproduce.nodes import average
from adapt_kedro.pipelines.stages import adapt_nodes, metrics_node


def create_pipeline() -> Pipeline:
    nodes = [
        ingest_node("reproduce", "source_"),
        Node(
            add_twins,
            [
                "reproduce.source_configurations",
                "reproduce.source_auctions",
                "reproduce.source_true_distributions",
                "params:synthetic",
            ],
            ["reproduce.configurations", "reproduce.auctions", "reproduce.true_distributions"],
            name="reproduce.add_synthetic_durations",
            tags="read",
        ),
        *adapt_nodes("reproduce"),
        Node(
            average,
            [
                "reproduce.configurations",
                "reproduce.skipped",
                "reproduce.configuration_scores",
                "reproduce.period_scores",
            ],
            ["reproduce.scores", "reproduce.inference_scores", "reproduce.summary", "reproduce.inference_summary"],
            name="reproduce.average",
            tags="score",
        ),
        metrics_node("reproduce"),
        Node(
            reproduce_report,
            [
                "reproduce.configurations",
                "reproduce.auctions",
                "reproduce.splits",
                "reproduce.skipped",
                "reproduce.configuration_scores",
                "reproduce.period_scores",
                "reproduce.summary",
                "reproduce.inference_summary",
                "reproduce.chosen_descriptions",
                "reproduce.game_parameters",
                "reproduce.mdn_mixtures",
                "reproduce.forecaster_hazards",
            ],
            ["reproduce.report", "reproduce.figure_4", "reproduce.figure_5"],
            name="reproduce.report",
            tags="report",
        ),
    ]
    return Pipeline(nodes)
