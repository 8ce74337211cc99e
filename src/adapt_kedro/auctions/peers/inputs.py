"""What a peer learns from, which is what ADAPT+ gets: theory's time, the product, the covariates, supply and order."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from adapt_kedro.auctions.adapt.descriptions import describer
from adapt_kedro.auctions.adapt.mixture_likelihood import MixtureLikelihood
from adapt_kedro.auctions.peers.supply import items_of
from adapt_kedro.auctions.records import History, theory_bids

Features = Callable[[pd.DataFrame], np.ndarray]
# Columns that a peer adds to auctions and listings, under names that no covariate has.
SUPPLY, AGE = "(supply)", "(age)"


@dataclass(frozen=True, eq=False)
class Inputs:
    embeddings: pd.DataFrame
    across_sites: bool = False
    """Whether the forecast is for another site, where only ratios of amounts mean the same."""
    timed: tuple[str, ...] = ()
    """Which of SUPPLY and AGE are read."""

    def features(self, history: History, components: int = 16, commonest: int = 0) -> Features:
        """Standardised amounts; then the embedding, the covariates, and a flag for each of the commonest items."""
        seen = history.configurations
        describe = describer(seen.drop(columns=list(self.timed)), self.embeddings, components)
        items = pd.Series(history.total()).groupby(items_of(seen)).sum().nlargest(commonest).index.to_numpy()
        centre, spread = self._amounts(seen).mean(0), self._amounts(seen).std(0).clip(min=1e-9)

        def every(listings: pd.DataFrame) -> np.ndarray:
            standard = (self._amounts(listings) - centre) / spread
            others = [] if self.across_sites else [describe(listings), items_of(listings)[:, None] == items]
            return np.hstack([standard, *others])

        varied = every(seen).std(0) > 1e-6
        # The libraries need a column, even if nothing varies.
        return lambda listings: every(listings)[:, varied] if varied.any() else np.zeros((len(listings), 1))

    def _amounts(self, listings: pd.DataFrame) -> np.ndarray:
        fee, increment = listings["bid_fee"], listings["bid_increment"]
        ratios = [np.log(theory_bids(listings)), increment / (fee + increment)]
        if self.across_sites:
            return np.column_stack(ratios)
        return np.column_stack([*ratios, np.log(fee), increment == 0, *(listings[name] for name in self.timed)])


class Rows(NamedTuple):
    """Weighted durations, for a learner that takes one to a row."""

    inputs: np.ndarray
    duration: np.ndarray
    finished: np.ndarray
    unit: np.ndarray
    """The number of bids in a unit of theory's time."""
    weight: np.ndarray

    @classmethod
    def of(cls, history: History, features: Features) -> Self:
        """Every auction where they count equally. Otherwise up to 16 durations stand for each configuration's."""
        row, duration, finished, weight = history.row, history.duration, history.finished, history.count
        if (weight % 1).any():
            summary = MixtureLikelihood.of(history)
            row, at = np.nonzero(summary.weights.numpy() > 1e-6)
            duration, weight = summary.durations.numpy()[row, at], summary.weights.numpy()[row, at]
            finished = np.ones(len(row), bool) if summary.finished is None else summary.finished.numpy()[at]
            weight = weight * history.total()[row]
        listings = history.configurations
        unit = theory_bids(listings)[row]
        return cls(features(listings)[row], duration.astype(float), finished, unit, weight / weight.mean())

    @property
    def time(self) -> np.ndarray:
        return self.duration / self.unit

    def only_finished(self) -> Self:
        return type(self)(*(column[self.finished] for column in self))
