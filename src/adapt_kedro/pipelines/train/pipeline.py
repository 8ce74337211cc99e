"""Fit a Forecaster on a history, or bring the saved one up to date."""

from kedro.pipeline import Node, Pipeline

from adapt_kedro.auctions.reports.train import train_report
from adapt_kedro.pipelines.train.nodes import fit, read_auctions


def create_pipeline() -> Pipeline:
    nodes = [
        Node(
            read_auctions,
            [
                "history_input",
                "previous_model",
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
                "train.too_long",
                "train.reading_json",
            ],
            name="train.read_auctions",
            tags="read",
        ),
        Node(
            fit,
            [
                "history_input",
                "previous_model",
                "params:train",
                "params:encoder",
                "train.configurations",
                "train.auctions",
                "train.set_aside",
                "train.too_long",
                "train.reading_json",
            ],
            ["model", "train.check", "train.levels", "train.summary_json"],
            name="train.fit",
            tags="fit",
        ),
        Node(
            train_report,
            [
                "train.summary_json",
                "train.check",
                "train.levels",
                "train.set_aside",
                "train.too_long",
                "train.reading_json",
            ],
            "train.report",
            name="train.report",
            tags="report",
        ),
    ]
    return Pipeline(nodes)
