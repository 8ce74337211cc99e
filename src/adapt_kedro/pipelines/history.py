"""The node that every auction pipeline with a history starts from."""

from kedro.pipeline import Node

from adapt_kedro.auctions.sources.ingest import ingest


def ingest_node(run: str, prefix: str = "") -> Node:
    inputs = ["params:source", "history_input", "swoopo_input", "params:reading", "params:synthetic", "params:download"]
    records = [f"{run}.{prefix}{table}" for table in ("configurations", "auctions", "true_distributions")]
    return Node(
        ingest, [*inputs, "bidoo_input"], [*records, f"{run}.set_aside"], name=f"{run}.read_auctions", tags="read"
    )
