"""Methods from outside the package, and the peers: classes with `fit(history)` and `predict(listings)`."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from adapt_kedro.auctions.embeddings import embeddings_from_table
from adapt_kedro.auctions.experiments.fits import Fit, fit_what_is_new, fits_of
from adapt_kedro.auctions.experiments.splits import Split, build_splits
from adapt_kedro.auctions.experiments.tables import joined
from adapt_kedro.auctions.experiments.tabulated import Tabulated
from adapt_kedro.auctions.experiments.timing import auctions_of, cutoff_of
from adapt_kedro.auctions.experiments.twins import without_noise_free
from adapt_kedro.learning.parallel import Compute
from adapt_kedro.learning.plugins import call_with, names_argument


def fit_outside_methods(
    configurations: pd.DataFrame,
    auctions: pd.DataFrame,
    roles: pd.DataFrame,
    embeddings: pd.DataFrame,
    methods: dict[str, type],
    compute: Compute,
    earlier_hazards: pd.DataFrame | None = None,
    earlier_times: pd.DataFrame | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each method, fitted on each split's known auctions: its forecasts as tables of hazards, and the time it took."""

    def forecast(method: type, fit: Fit, embeddings: pd.DataFrame) -> tuple[pd.DataFrame, float]:
        start, seconds, tables = time.process_time(), 0.0, {}
        predict = fit_outside(method, fit.split, embeddings)
        for split in fit.splits:
            if split.first_seed not in tables:
                listings = split.listings()
                answer = predict(listings, split.days)
                seconds = seconds or time.process_time() - start
                tables[split.first_seed] = Tabulated.of(answer, len(listings), fit.method).to_table(listings.index)
        return joined(split.label(tables[split.first_seed], fit.method) for split in fit.splits), seconds

    splits = build_splits(without_noise_free(roles), configurations, auctions) if methods else []
    fits = [fit for name, method in methods.items() for fit in fits_of(name, splits, is_seeded(method))]
    function = partial(forecast, embeddings=embeddings_from_table(embeddings))
    tasks = [(methods[fit.method], fit) for fit in fits]
    hazards, times = [], []
    results = fit_what_is_new(function, tasks, _earlier_fits(earlier_hazards, earlier_times), compute, "Other methods")
    for fit, (key, (table, seconds)) in zip(fits, results, strict=True):
        hazards.append(fit.split.with_data(table.assign(fingerprint=key)))
        times.append(fit.split.label(pd.DataFrame({"cpu_seconds": [seconds], "fingerprint": key}), fit.method))
    return joined(hazards, ["configuration", "fingerprint"]), joined(times, ["cpu_seconds", "fingerprint"])


def is_seeded(method: Any) -> bool:
    return names_argument(method, "seed") or names_argument(method.fit, "seed")


def fit_outside(method: Any, split: Split, embeddings: pd.DataFrame) -> Callable[[pd.DataFrame, float | None], Any]:
    """Fits a new instance of `method`, and returns its `predict` as a function of listings and days."""
    history, known = split.past.history(), split.known
    position = known.configurations.index.get_indexer(split.past.auctions["configuration"])
    # A method that is not given the test products' vectors when it predicts has to keep them from the start.
    products = history["product"].unique() if names_argument(method.predict, "embeddings") else embeddings.index
    offered = {
        "seed": split.seed,
        "embeddings": embeddings.loc[products],
        "covariates": split.covariates,
        "held_out": _latest(split.past.auctions) if split.tests_later_auctions else split.held_out[position],
        "weights": (known.weights / known.total())[position],
    }
    model = call_with(method, **offered)
    call_with(model.fit, history, **offered)

    def predict(listings: pd.DataFrame, days: float | None) -> Any:
        return call_with(model.predict, listings.reset_index(drop=True), embeddings=embeddings.copy(), days=days)

    return predict


def _latest(auctions: pd.DataFrame) -> np.ndarray:
    rows = auctions[["configuration"]].drop_duplicates().assign(**cutoff_of(auctions))
    return ~auctions.index.isin(auctions_of(rows, auctions).index)


def _earlier_fits(hazards: pd.DataFrame | None, times: pd.DataFrame | None) -> dict[str, tuple[pd.DataFrame, float]]:
    if hazards is None or times is None:
        return {}
    seconds = dict(zip(times["fingerprint"], times["cpu_seconds"], strict=True))
    return {str(key): (rows, seconds[key]) for key, rows in hazards.groupby("fingerprint") if key in seconds}
