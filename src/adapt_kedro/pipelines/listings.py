"""What `forecast` and `recommend` share: reading the listings, and naming the data behind the results."""

from importlib.resources import as_file, files

import pandas as pd
from kedro.pipeline import Node

from adapt_kedro.auctions.forecaster.model import Forecaster
from adapt_kedro.auctions.reader import Reading, read_listings
from adapt_kedro.auctions.sources.ingest import from_data
from adapt_kedro.errors import InputError
from adapt_kedro.files.given import GivenTable
from adapt_kedro.pipelines.train import has_seen, with_encoder

MODEL_INPUTS = ["model", "listings", "history_input", "params:encoder"]


def listings_node() -> Node:
    return Node(load_listings, ["listings_input", "params:reading"], "listings", name="read_listings")


def load_listings(file: GivenTable | None, reading: Reading) -> pd.DataFrame:
    if file is not None:
        return from_data(read_listings(file.content, reading), file.label)
    with as_file(files("adapt_kedro.auctions.sources") / "example_listings.csv") as example:
        return from_data(read_listings(example), "the built-in example")


def prepare(
    model: Forecaster, listings: pd.DataFrame, history: GivenTable | None, encoder: str
) -> tuple[Forecaster, str]:
    """The model to ask, and the description of the data behind its answers."""
    if history is not None and not has_seen(model, history.label):
        raise InputError(
            f"The saved model was trained on {model.data}, not on {history.name}. "
            "To train on that first, put train in front: --pipelines=train,forecast,recommend."
        )
    return with_encoder(model, encoder), f"listings from {listings['data'].iloc[0]}; model of {model.data}"
