"""A piecewise exponential model (Friedman, 1982) whose log hazard is LightGBM's trees.

With D endings in X units of exposure, a constant hazard λ has the likelihood λ^D·exp(−λX). That is Poisson's, with the
target D / X and the weight X. There is a row for each configuration and each bin of theory's time.
"""

from dataclasses import dataclass

import lightgbm
import numpy as np
import pandas as pd

from adapt_kedro.auctions.peers.inputs import SUPPLY, Features, Inputs
from adapt_kedro.auctions.peers.peer import Model, Peer, Settings, loss
from adapt_kedro.auctions.records import History, theory_bids

# Where each of the 45 bins starts, in theory's time. The last is open.
KNOTS = np.concatenate([[0], np.geomspace(0.005, 0.1, 8, endpoint=False), np.geomspace(0.1, 30, 36)])
BINS = len(KNOTS)
# The L2 penalty on a leaf's value, and the share of the inputs that a tree may use.
PENALTIES_AND_SHARES = [(0, 1.0), (100, 1.0), (1000, 0.5)]
LEAVES, RATE, MOST_ROUNDS, PATIENCE = 16, 0.08, 3000, 100


class BoostedHazard(Peer):
    """LightGBM's trees for the hazard, in 45 bins of theory's time."""

    def try_settings(self, training: History, validation: History, inputs: Inputs) -> dict[Settings, float]:
        features = inputs.features(training)
        rows = _dataset(training, features)
        held = _dataset(validation, features).set_reference(rows)
        constraints = _constraints(training, features)
        tried: dict[Settings, float] = {}
        for penalty, share in PENALTIES_AND_SHARES:
            stop = lightgbm.early_stopping(PATIENCE, verbose=False)
            trees = lightgbm.train(
                _parameters(penalty, share) | constraints, rows, MOST_ROUNDS, [held], callbacks=[stop]
            )
            tried[penalty, share, trees.best_iteration] = loss(_model(trees, features), validation)
        return tried

    def train(self, history: History, inputs: Inputs, settings: Settings) -> Model:
        penalty, share, rounds = settings
        features = inputs.features(history)
        parameters = _parameters(penalty, share) | _constraints(history, features)
        return _model(lightgbm.train(parameters, _dataset(history, features), rounds), features)


@dataclass(frozen=True)
class BinnedHazards:
    """P(N > n) = exp(−Σ_j rate_j · the rounds of bin j up to n). Both have shape (configurations, bins)."""

    starts: np.ndarray
    rates: np.ndarray

    def log_likelihood(self, history: History) -> np.ndarray:
        row, at = history.row, _bin_of(self.starts, history.row, history.duration)
        stopping = np.log(-np.expm1(-self.rates[row, at]))
        return np.where(history.finished, stopping, 0) - self._cumulative(row, at, history.duration - 1)

    def survival_on(self, grid: np.ndarray) -> np.ndarray:
        row = np.arange(len(self.starts))[:, None]
        return np.exp(-self._cumulative(row, _bin_of(self.starts, row, grid), grid))

    def _cumulative(self, row: np.ndarray, at: np.ndarray, rounds: np.ndarray) -> np.ndarray:
        before = np.pad(np.cumsum(self.rates[:, :-1] * np.diff(self.starts), axis=1), ((0, 0), (1, 0)))
        return before[row, at] + self.rates[row, at] * (rounds - self.starts[row, at])


def _parameters(penalty: float, share: float) -> dict[str, object]:
    trees = {"num_leaves": LEAVES, "learning_rate": RATE, "lambda_l2": penalty, "feature_fraction": share}
    return trees | {"objective": "poisson", "num_threads": 1, "force_col_wise": True, "verbose": -1}


def _constraints(history: History, features: Features) -> dict[str, object]:
    """More supply can only raise the hazard. Left free, the trees use it to tell periods apart, and validate worse."""
    if SUPPLY not in history.configurations:
        return {}
    low, high = (_cells(history.configurations[:1].assign(**{SUPPLY: value}), features)[0] for value in (0, 1))
    return {"monotone_constraints": (high > low).astype(int).tolist()}


def _starts(listings: pd.DataFrame) -> np.ndarray:
    """The whole rounds that pass before each bin. A bin that is narrower than a round may be empty."""
    return np.rint(theory_bids(listings)[:, None] * KNOTS)


def _bin_of(starts: np.ndarray, row: np.ndarray, rounds: np.ndarray) -> np.ndarray:
    return sum((starts[row, at] < rounds for at in range(1, starts.shape[1])), start=np.zeros((), int))


def _cells(listings: pd.DataFrame, features: Features) -> np.ndarray:
    """A row for each listing and bin: the listing's inputs, the bin, and the bids made before it."""
    bins = np.tile(np.arange(BINS), len(listings))
    return np.column_stack([features(listings).repeat(BINS, axis=0), bins, _starts(listings).ravel()])


def _dataset(history: History, features: Features) -> lightgbm.Dataset:
    listings, row = history.configurations, history.row
    starts = _starts(listings)
    at, weight = _bin_of(starts, row, history.duration), history.count / history.count.mean()

    def total(values: np.ndarray | float) -> np.ndarray:
        return np.bincount(row * BINS + at, weight * values, starts.size).reshape(starts.shape)

    # An auction is exposed in every round that it outlasted, and for half of the round in which it ended.
    exposure = total(history.duration - 1 - starts[row, at] + history.finished / 2)
    outlasted = np.cumsum(total(1.0)[:, :0:-1], axis=1)[:, ::-1]
    exposure[:, :-1] += outlasted * np.diff(starts)
    exposure, endings = (exposure / theory_bids(listings)[:, None]).ravel(), total(history.finished).ravel()
    seen = exposure > 0
    return lightgbm.Dataset(_cells(listings, features)[seen], endings[seen] / exposure[seen], weight=exposure[seen])


def _model(trees: lightgbm.Booster, features: Features) -> Model:
    def predict(listings: pd.DataFrame) -> BinnedHazards:
        hazards = np.reshape(trees.predict(_cells(listings, features), num_threads=1), (-1, BINS))
        return BinnedHazards(_starts(listings), hazards / theory_bids(listings)[:, None])

    return predict
