"""Fit a Forecaster on a history, or bring the saved one up to date."""

from kedro.pipeline import Node, Pipeline

from adapt_kedro.auctions.reports.train import train_report
from adapt_kedro.pipelines.record.pipeline import scoring_node
from adapt_kedro.pipelines.train.nodes import check_drift, fit, open_model, read_auctions, reconcile, summarise


def create_pipeline() -> Pipeline:
    nodes = [
        Node(
            open_model,
            ["history_input", "previous_model", "params:train", "params:encoder"],
            "train.before",
            name="train.open_model",
            tags="read",
        ),
        Node(
            read_auctions,
            [
                "history_input",
                "train.before",
                "params:train",
                "params:reading",
                "params:source",
                "swoopo_input",
                "bidoo_input",
                "params:synthetic",
                "params:download",
            ],
            [
                "train.configurations",
                "train.auctions",
                "train.true_distributions",
                "train.set_aside",
                "train.file_rows",
                "train.reading_json",
            ],
            name="train.read_auctions",
            tags="read",
        ),
        Node(
            reconcile,
            [
                "history_input",
                "train.before",
                "train.configurations",
                "train.auctions",
                "train.file_rows",
                "params:train",
                "params:reading",
                "params:encoder",
            ],
            ["train.entry", "train.reconciliation", "train.too_long"],
            name="train.reconcile",
            tags="read",
        ),
        Node(
            fit,
            ["history_input", "train.entry", "train.configurations", "train.reading_json", "params:train"],
            ["model", "train.levels"],
            name="train.fit",
            tags="fit",
        ),
        Node(
            check_drift,
            ["train.before", "train.entry", "model", "train.configurations", "params:train"],
            ["train.check", "train.drift"],
            name="train.check_drift",
            tags="score",
        ),
        scoring_node(),
        Node(
            summarise,
            [
                "model",
                "train.before",
                "train.auctions",
                "train.reconciliation",
                "train.set_aside",
                "train.too_long",
                "train.drift",
                "train.check",
                "train.levels",
                "record.periods",
                "params:train",
            ],
            "train.summary_json",
            name="train.summarise",
            tags="report",
        ),
        Node(
            train_report,
            [
                "train.summary_json",
                "train.reconciliation",
                "train.check",
                "train.levels",
                "train.set_aside",
                "train.too_long",
                "train.reading_json",
                "record.periods",
                "record.items",
            ],
            "train.report",
            name="train.report",
            tags="report",
        ),
    ]
    return Pipeline(nodes)
