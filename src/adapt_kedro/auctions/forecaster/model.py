"""ADAPT+: the model that users fit, update, save and ask."""

import copy
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import torch

from adapt_kedro.auctions.adapt.weibull import WeibullMixture
from adapt_kedro.auctions.embeddings import DEFAULT_ENCODER, embed, embeddings_from_table, join_embeddings
from adapt_kedro.auctions.forecaster.forecast import Forecast
from adapt_kedro.auctions.forecaster.learning import learn, learn_more
from adapt_kedro.auctions.forecaster.predictor import Predictor
from adapt_kedro.auctions.forecaster.stack import Stack
from adapt_kedro.auctions.forecaster.storage import SavedModel, load_model, save_model
from adapt_kedro.auctions.reader import check_auctions, check_listings
from adapt_kedro.auctions.records import CONFIGURATION, History
from adapt_kedro.errors import InputError

# Memory grows by about 12 kB a configuration.
MOST_CONFIGURATIONS = 500_000


class Forecaster:
    """Forecasts the number of bids in penny auctions.

    `encoder` is a sentence-transformers name or folder. `data` names the history in reports. Every method that reads
    products also takes `embeddings`, a table of vectors by product, and encodes only the products that it lacks.
    """

    def __init__(self, seed: int = 0, encoder: str | Path = DEFAULT_ENCODER, data: str = "a history given in Python"):
        self.seed, self.encoder, self.data = seed, str(encoder), data
        self._stack: Stack | None = None

    def fit(self, history: pd.DataFrame | None = None, embeddings: pd.DataFrame | None = None) -> Self:
        """Learn from `history`, one row an auction, and return this model. With no history it relies on theory."""
        if history is None or not len(history):
            self._stack = learn(None, pd.DataFrame(), self.seed)
        else:
            tally = _tally(history, "history")
            self._stack = learn(tally, self._embed(tally.configurations["product"], None, embeddings), self.seed)
        return self

    def update(self, new_auctions: pd.DataFrame, embeddings: pd.DataFrame | None = None) -> Self:
        """A model that has also seen `new_auctions`. This one is left as it was."""
        stack, updated = self._fitted, copy.copy(self)
        if len(new_auctions):
            new = _tally(new_auctions, "new_auctions")
            products = pd.concat([self.configurations["product"], new.configurations["product"]])
            updated._stack = learn_more(stack, new, self._embed(products, stack.latest, embeddings), self.seed)
        return updated

    def predict(self, listings: pd.DataFrame, embeddings: pd.DataFrame | None = None) -> Forecast:
        """One distribution for each row of `listings`."""
        stack, checked = self._fitted, check_listings(listings)
        so_far = checked["bids_so_far"].to_numpy()
        if checked.empty:
            return Forecast(WeibullMixture(*torch.zeros(3, 1, 0)), so_far, np.zeros(0, bool))
        if stack.latest is None:
            return Forecast(stack.predict(checked, pd.DataFrame()), so_far, np.ones(len(checked), bool))
        mixture = stack.predict(checked, self._embed(checked["product"], stack.latest, embeddings))
        return Forecast(mixture, so_far, stack.latest.support.place(checked).outside)

    def doubt_between(
        self, listings: pd.DataFrame, others: pd.DataFrame, embeddings: pd.DataFrame | None = None
    ) -> np.ndarray:
        """The standard error of the log ratio of mean durations, between each listing and the same row of `others`."""
        latest, left, right = self._fitted.latest, check_listings(listings), check_listings(others, "others")
        if len(left) != len(right):
            raise InputError(
                f"listings has {len(left)} rows and others has {len(right)}; they are compared row by row."
            )
        if latest is None or left.empty:
            return np.full(len(left), np.inf)
        vectors = self._embed(pd.concat([left["product"], right["product"]]), latest, embeddings)
        return np.sqrt(latest.contrast_variance(left, right, vectors))

    @property
    def configurations(self) -> pd.DataFrame:
        """The configurations that the model has seen, with the number of `auctions` that each still counts for."""
        if (latest := self._fitted.latest) is None:
            return check_listings(pd.DataFrame())[CONFIGURATION].assign(auctions=0.0)
        return latest.history.configurations.assign(auctions=latest.history.total()).reset_index(drop=True)

    def save(self, folder: str | Path) -> None:
        """Write the model to `folder`. An earlier model there is replaced only once this one is whole."""
        save_model(SavedModel(self._fitted, self.seed, self.encoder, self.data), Path(folder))

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        saved = load_model(Path(folder))
        model = cls(saved.seed, saved.encoder, saved.data)
        model._stack = saved.stack
        return model

    @property
    def _fitted(self) -> Stack:
        if self._stack is None:
            raise InputError(
                "This Forecaster has not been fitted. Call fit(history) first, or Forecaster.load(folder)."
            )
        return self._stack

    def _embed(self, products: pd.Series, fitted: Predictor | None, given: pd.DataFrame | None) -> pd.DataFrame:
        known = [] if fitted is None else [fitted.embeddings]
        known += [] if given is None else [embeddings_from_table(given)]
        return embed(products, self.encoder, join_embeddings(known, self.encoder) if known else None)


def _tally(auctions: pd.DataFrame, source: str) -> History:
    history = History.from_records(check_auctions(auctions, source))
    if len(history) > MOST_CONFIGURATIONS:
        raise InputError(
            f"{source} has {len(history):,} distinct configurations, and the limit is {MOST_CONFIGURATIONS:,}. "
            "Keep the most recent ones."
        )
    return history
