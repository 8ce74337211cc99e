"""Fit a Forecaster on a history, or bring the saved one up to date."""

import pandas as pd
from kedro.pipeline import Node, Pipeline

from adapt_kedro.auctions.embeddings import DEFAULT_ENCODER
from adapt_kedro.auctions.forecaster.model import Forecaster
from adapt_kedro.auctions.records import RULE
from adapt_kedro.errors import InputError
from adapt_kedro.learning.options import Options
from adapt_kedro.pipelines.console import announce
from adapt_kedro.pipelines.history import ingest_node
from adapt_kedro.pipelines.naming import prefixed
from adapt_kedro.runs.models import PreviousModel


class Training(Options):
    seed: int = 0
    # Whether `auctions` adds to the saved model instead of replacing it.
    update: bool = False


def create_pipeline() -> Pipeline:
    inputs = ["configurations", "auctions", "previous_model", "params:auctions", "params:encoder", "params:train"]
    return prefixed(
        "train", [ingest_node(), Node(fit, inputs, "model", name="fit")], shared=("model", "previous_model")
    )


def fit(
    configurations: pd.DataFrame,
    auctions: pd.DataFrame,
    previous: PreviousModel,
    file: str | None,
    encoder: str,
    training: Training,
) -> Forecaster:
    data, usable = configurations["data"].iloc[0], configurations[~configurations["mislabelled"]]
    history = auctions.drop(columns="data").merge(usable, on="configuration")
    if not training.update:
        model = Forecaster(training.seed, str(encoder), data).fit(history)
    elif file is None:
        raise InputError("train.update needs the new auctions: add auctions=FILE to --params.")
    else:
        earlier = with_encoder(previous.load(), encoder)
        if has_seen(earlier, data):
            raise InputError(f"The saved model has already seen {data}; its auctions would count twice.")
        model = earlier.update(history)
        model.data = f"{earlier.data} + {data}"
    left_out = len(configurations) - len(usable)
    rules = history.groupby(RULE).agg(configurations=("configuration", "nunique"), auctions=("duration", "size"))
    title = (
        f"{'Added' if training.update else 'Trained on'} {len(history):,} auctions in {len(usable):,} configurations"
    )
    announce(
        title,
        model.data,
        rules.reset_index(),
        [f"{left_out} mislabelled configurations were left out."] * bool(left_out),
    )
    return model


def has_seen(model: Forecaster, data: str) -> bool:
    """By the checksum that ends a file's description, so that renaming the file changes nothing."""
    return data.rpartition(" ")[2] in model.data


def with_encoder(model: Forecaster, encoder: str) -> Forecaster:
    """A saved model keeps its own encoder, unless the run says where else to find it."""
    if encoder != DEFAULT_ENCODER:
        model.encoder = str(encoder)
    return model
