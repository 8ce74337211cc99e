"""How a user's games move the forecast away from the prior's:

    change = (1 − s) · (prior(x) + w · basis(x)) + s · learned(x)

`basis` holds the inputs and the prior's last hidden layer, and w is a ridge regression on the prior's errors. `learned`
is an ensemble of the user's games alone. The ridge's penalty, s and the range's ends all come from held-out games, or
from held-out stretches of a single game, so a market like the simulated ones is left as it was.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from adapt_kedro.learning.folds import Mask, group_folds, out_of_fold
from adapt_kedro.learning.stacking import stacking_weights
from adapt_kedro.supply_chain.forecaster.prior import INTERVAL, Prior, freshness
from adapt_kedro.supply_chain.prediction.ensemble import Ensemble, Recipe, fit_ensemble
from adapt_kedro.supply_chain.prediction.examples import INPUTS
from adapt_kedro.supply_chain.prediction.predictors import Rows

PENALTIES = np.array([10, 100, 300, 1e3, 3e3, 1e4, 3e4, 1e5, 1e6, np.inf])
MOST_FOLDS = 5
# A game is cut into stretches of this many days: they are the folds of a single game, and the units of standard errors.
STRETCH_DAYS = 53
# A day's products move together, so what they share counts for this much of what sets them apart.
SHARED_WEIGHT = 0.5
# Sizes in the basis, beside the standardised inputs' 1. A larger one is penalised less.
HIDDEN_SIZE, CONSTANT_SIZE, PRIOR_SIZE = 5, 3, 100
LEAST_GAMES_TO_LEARN = 4
# The prior's range weighs as much as this many of the user's rows: half a game's.
PRIOR_ROWS = 1500


@dataclass(frozen=True)
class Adapted:
    prior: Prior
    correction: np.ndarray | None
    learned: Ensemble | None
    learned_share: float
    quantiles: np.ndarray

    @classmethod
    def without_games(cls, prior: Prior) -> "Adapted":
        return cls(prior, None, None, 0.0, prior.quantiles)

    def predict(self, rows: Rows) -> np.ndarray:
        """By row of some whole logs: the change, and the ends of its range. Their labels are not read."""
        change = self.prior.networks.change.predict(rows.x)
        if self.correction is not None:
            change += _basis(self.prior, rows.x, change) @ self.correction
        if self.learned is not None:
            change += self.learned_share * (self.learned.predict(rows.x) - change)
        change *= freshness(rows)
        return change[:, None] + np.outer(self.prior.spread(rows, change), [0, *self.quantiles])

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = self.prior.to_arrays() | {"quantiles": self.quantiles, "learned_share": np.array([self.learned_share])}
        arrays |= {} if self.correction is None else {"correction": self.correction}
        return arrays | ({} if self.learned is None else self.learned.to_arrays("learned"))

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "Adapted":
        share = float(arrays["learned_share"][0])
        learned = Ensemble.from_arrays(arrays, "learned") if share else None
        return cls(Prior.from_arrays(arrays), arrays.get("correction"), learned, share, arrays["quantiles"])


def adapt(prior: Prior, rows: Rows, seed: int) -> Adapted:
    """Learns from the rows with a label and a report. With too few to hold any out, the result is the prior."""
    rows = rows[~np.isnan(rows.y) & (rows.x[:, INPUTS.index("sold")] > 0)]
    stretch = np.unique(rows.game * 1000 + rows.day // STRETCH_DAYS, return_inverse=True)[1]
    if len(np.unique(stretch)) < 3:
        return Adapted.without_games(prior)
    games = len(np.unique(rows.game))

    expected = prior.networks.change.predict(rows.x)
    folds = group_folds(rows.game if games > 1 else stretch, MOST_FOLDS)
    correction, corrections = _ridge(prior, rows, expected, folds, stretch, rows.game * 1000 + rows.day)
    held_out = expected + corrections

    learned, share = None, 0.0
    if games >= LEAST_GAMES_TO_LEARN:
        lead = _learned_held_out(rows, seed) - held_out
        share = float(np.clip(stacking_weights(lead[:, None], rows.y - held_out)[0], 0, 1))
        learned = fit_ensemble(rows.x, rows.y, seed=seed) if share else None
        held_out += share * lead

    own = np.quantile((rows.y - held_out) / prior.spread(rows, held_out), INTERVAL)
    quantiles = np.average([own, prior.quantiles], axis=0, weights=[len(rows.y), PRIOR_ROWS])
    # However lopsided the errors were, the range holds its own forecast.
    return Adapted(prior, correction, learned, share, np.array([min(quantiles[0], 0), max(quantiles[1], 0)]))


def _basis(prior: Prior, x: np.ndarray, expected: np.ndarray) -> np.ndarray:
    z = prior.networks.change.standardise(x)
    hidden = (HIDDEN_SIZE * each for each in prior.networks.change.last_hidden_layer(z))
    return np.column_stack(
        [z, *hidden, np.full(len(z), CONSTANT_SIZE, z.dtype), (PRIOR_SIZE * expected).astype(z.dtype)]
    )


def _ridge(
    prior: Prior, rows: Rows, expected: np.ndarray, folds: list[Mask], stretch: np.ndarray, game_day: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The weights and the held-out corrections at the largest penalty within a standard error of the best."""
    errors = rows.y - expected

    def basis_of(stretch_rows: np.ndarray) -> np.ndarray:
        return _basis(prior, rows.x[stretch_rows], expected[stretch_rows])

    def moments_of(stretch_rows: np.ndarray) -> np.ndarray:
        values = np.column_stack([basis_of(stretch_rows), errors[stretch_rows]])
        days, day_of_row, counts = np.unique(game_day[stretch_rows], return_inverse=True, return_counts=True)
        sums = (day_of_row == np.arange(len(days))[:, None]) @ values
        return values.T @ values - (1 - SHARED_WEIGHT**2) * (sums.T / counts) @ sums

    # A stretch at a time, so that memory does not grow with the number of games.
    stretches = list(pd.Series(stretch).groupby(stretch).indices.values())
    by_fold = [[each for each in stretches if fold[each[0]]] for fold in folds]
    moments = np.array([sum(map(moments_of, its_stretches)) for its_stretches in by_fold])
    corrections = np.empty((len(errors), len(PENALTIES)))
    for its_moments, its_stretches in zip(moments, by_fold, strict=True):
        weights = _ridge_path(moments.sum(axis=0) - its_moments)
        for each in its_stretches:
            corrections[each] = basis_of(each) @ weights

    losses = np.array([((corrections[each] - errors[each, None]) ** 2).sum(axis=0) for each in stretches])
    excess = losses - losses[:, [losses.sum(axis=0).argmin()]]
    chosen = np.flatnonzero(excess.mean(axis=0) <= excess.std(axis=0, ddof=1) / len(excess) ** 0.5).max()
    return _ridge_path(moments.sum(axis=0))[:, chosen].copy(), corrections[:, chosen]


def _ridge_path(moments: np.ndarray) -> np.ndarray:
    """The weights at each of PENALTIES, from the products of [basis, error] with itself."""
    sizes, directions = np.linalg.eigh(moments[:-1, :-1])
    return directions @ ((moments[-1, :-1] @ directions)[:, None] / (sizes[:, None] + PENALTIES))


def _learned_held_out(rows: Rows, seed: int) -> np.ndarray:
    def fit_and_predict(training: Mask, held_out: Mask) -> np.ndarray:
        return fit_ensemble(rows.x[training], rows.y[training], Recipe(networks=1), seed).predict(rows.x[held_out])

    return out_of_fold(fit_and_predict, rows.game, LEAST_GAMES_TO_LEARN)
