"""Additive regression from counts alone, for cross-validation that refits on many unions of the same games.

Boosting stumps needs only, for each cut, the sum of y on its left, and for each pair of cuts, the rows left of both.
Those add up over games, so each game is counted once and a fit no longer depends on the number of rows.
"""

from dataclasses import dataclass

import numpy as np

from adapt_kedro.supply_chain.compiled import compiled
from adapt_kedro.supply_chain.prediction.stumps import ROUNDS, Stumps, best_stump

# The counts grow with the square of this.
THRESHOLDS = 31


def quantile_thresholds(x: np.ndarray) -> np.ndarray:
    """By feature and cut. The last cut has every row on its left."""
    ranks = np.arange(1, THRESHOLDS + 1) * len(x) // (THRESHOLDS + 1)
    return np.c_[np.sort(x.T)[:, ranks], np.full(x.shape[1], np.inf)]


@dataclass(frozen=True)
class Tally:
    """By bin, the values from one threshold to the next: sums of y, and rows shared with the left of each cut."""

    thresholds: np.ndarray
    sums: np.ndarray
    shared_rows: np.ndarray

    @classmethod
    def of(cls, x: np.ndarray, y: np.ndarray, thresholds: np.ndarray) -> "Tally":
        sums, shared_rows = np.zeros(thresholds.shape), np.zeros(thresholds.shape * 2, np.int32)
        _count(x, y, thresholds, np.zeros(x.shape, np.uint8), sums, shared_rows)
        return cls(thresholds, sums, shared_rows)

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.thresholds, self.sums + other.sums, self.shared_rows + other.shared_rows)

    def __sub__(self, other: "Tally") -> "Tally":
        return Tally(self.thresholds, self.sums - other.sums, self.shared_rows - other.shared_rows)

    def fit(self) -> Stumps:
        counts = self.shared_rows[0, -1].astype(float)
        mean = self.sums[0].sum() / counts[0].sum()
        feature, cut = np.zeros((2, ROUNDS), np.int64)
        left, right = np.zeros((2, ROUNDS))
        rounds = _boost(self.shared_rows, counts, self.sums - mean * counts, feature, cut, left, right)
        return Stumps.after_mean(mean, feature[:rounds], self.thresholds[feature, cut][:rounds], left, right)


@compiled()
def _count(
    x: np.ndarray, y: np.ndarray, thresholds: np.ndarray, bins: np.ndarray, sums: np.ndarray, shared: np.ndarray
) -> None:
    rows, features = x.shape
    cuts = thresholds.shape[1]
    for row in range(rows):
        for feature in range(features):
            below = 0
            for cut in range(cuts):
                below += x[row, feature] > thresholds[feature, cut]
            bins[row, feature] = below
            sums[feature, below] += y[row]
    for feature in range(features):
        for row in range(rows):
            own = bins[row, feature]
            for other in range(features):
                shared[feature, own, other, bins[row, other]] += 1
        for cut in range(1, cuts):
            for other in range(features):
                for each in range(cuts):
                    shared[feature, cut, other, each] += shared[feature, cut - 1, other, each]


@compiled()
def _boost(
    shared: np.ndarray,
    counts: np.ndarray,
    sums: np.ndarray,
    features: np.ndarray,
    cuts: np.ndarray,
    lefts: np.ndarray,
    rights: np.ndarray,
) -> int:
    """Fills the last four arrays and returns the number of rounds."""
    for step in range(len(features)):
        feature, cut, left_rows, left, right, is_last = best_stump(counts, sums)
        features[step], cuts[step], lefts[step], rights[step] = feature, cut, left, right
        if is_last:
            return step + (left_rows > 0)
        for other in range(len(sums)):
            for each in range(sums.shape[1]):
                sums[other, each] -= right * counts[other, each] + (left - right) * shared[feature, cut, other, each]
    return len(features)
