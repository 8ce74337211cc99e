"""The node that every auction pipeline with a history starts from."""

from kedro.pipeline import Node

from adapt_kedro.auctions.sources.ingest import ingest

RECORDS = ["configurations", "auctions", "true_distributions", "set_aside"]


def ingest_node(outputs: list[str] = RECORDS) -> Node:
    inputs = ["params:source", "history_input", "swoopo_input", "params:reading", "params:synthetic", "params:download"]
    return Node(ingest, [*inputs, "bidoo_input"], outputs, name="read_auctions")
