"""Additive regression with decision stumps, as in WEKA:  f(x) = mean(y) + shrinkage · Σ stump_r(x).

Each stump is the least-squares fit to what the earlier ones left. A stump shifts the residuals of each of its two
sides by a constant, so the per-bin sums for the next round follow from counting the rows of the smaller side alone.
"""

from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from adapt_kedro.supply_chain.compiled import compiled

SHRINKAGE = 0.7
ROUNDS = 200
MOST_THRESHOLDS = 511
LEAST_GAIN = 1e-6


@dataclass(frozen=True)
class Stumps:
    """The sum over stumps of `left` where x[feature] ≤ threshold and `right` elsewhere. The first holds the mean."""

    feature: np.ndarray
    threshold: np.ndarray
    left: np.ndarray
    right: np.ndarray

    def predict(self, x: np.ndarray) -> np.ndarray:
        predicted = np.full(len(x), self.right.sum())
        _add_steps(np.ascontiguousarray(x.T), self.feature, self.threshold, self.left - self.right, predicted)
        return predicted

    @classmethod
    def after_mean(
        cls, mean: float, feature: np.ndarray, threshold: np.ndarray, left: np.ndarray, right: np.ndarray
    ) -> "Stumps":
        """As many stumps as `feature` has, after one for the mean."""
        rounds = len(feature)
        return cls(np.r_[0, feature], np.r_[0, threshold], np.r_[mean, left[:rounds]], np.r_[mean, right[:rounds]])

    def to_table(self) -> pd.DataFrame:
        return pd.DataFrame(asdict(self))

    @classmethod
    def from_table(cls, table: pd.DataFrame) -> "Stumps":
        return cls(*(table[column].to_numpy() for column in ("feature", "threshold", "left", "right")))


def fit_stumps(x: np.ndarray, y: np.ndarray, most_thresholds: int = MOST_THRESHOLDS) -> Stumps:
    """Exact for a feature with at most `most_thresholds` gaps between values; otherwise cuts are at quantiles."""
    columns = np.ascontiguousarray(x.T)
    rows_by_value = np.argsort(columns, axis=1)
    bins = np.empty(x.shape, np.uint16)
    thresholds = np.zeros((x.shape[1], most_thresholds + 1))
    counts = np.zeros(thresholds.shape)
    _cut(columns, rows_by_value, bins, thresholds, counts)

    mean = y.mean(dtype=float)
    sums = np.array([np.bincount(column, y - mean, counts.shape[1]) for column in bins.T])
    feature, cut = np.zeros((2, ROUNDS), np.int64)
    left, right = np.zeros((2, ROUNDS))
    rounds = _boost(bins, rows_by_value, counts, sums, feature, cut, left, right)
    return Stumps.after_mean(mean, feature[:rounds], thresholds[feature, cut][:rounds], left, right)


@compiled()
def _add_steps(
    columns: np.ndarray, features: np.ndarray, thresholds: np.ndarray, steps: np.ndarray, predicted: np.ndarray
) -> None:
    for stump, feature in enumerate(features):
        column, threshold, step = columns[feature], thresholds[stump], steps[stump]
        for row in range(len(predicted)):
            predicted[row] += step if column[row] <= threshold else 0.0


@compiled(error_model="numpy")
def best_stump(counts: np.ndarray, sums: np.ndarray) -> tuple[int, int, int, float, float, bool]:
    """Its feature, cut, rows on the left, two shrunken values, and whether to stop, from residuals that sum to 0."""
    rows = counts[0].sum()
    best_gain, best_feature, best_cut, left_sum, left_rows = 0.0, 0, 0, 0.0, 0
    for feature in range(len(counts)):
        total, seen = 0.0, 0.0
        for cut in range(counts.shape[1]):
            total += sums[feature, cut]
            seen += counts[feature, cut]
            if seen == rows:
                break
            if seen > 0 and total * total * rows > best_gain * seen * (rows - seen):
                best_gain = total * total * rows / (seen * (rows - seen))
                best_feature, best_cut, left_sum, left_rows = feature, cut, total, int(seen)
    left, right = SHRINKAGE * left_sum / max(left_rows, 1), -SHRINKAGE * left_sum / (rows - left_rows)
    return best_feature, best_cut, left_rows, left, right, best_gain * SHRINKAGE * (2 - SHRINKAGE) <= LEAST_GAIN


@compiled()
def _cut(
    columns: np.ndarray, rows_by_value: np.ndarray, bins: np.ndarray, thresholds: np.ndarray, counts: np.ndarray
) -> None:
    features, rows = columns.shape
    most_bins = counts.shape[1]
    values = np.empty(rows)
    for feature in range(features):
        distinct = 0
        for rank in range(rows):
            values[rank] = columns[feature, rows_by_value[feature, rank]]
            distinct += rank == 0 or values[rank] > values[rank - 1]
        current = 0
        for rank in range(rows):
            is_full = distinct <= most_bins or rank * most_bins >= (current + 1) * rows
            if rank > 0 and is_full and values[rank] > values[rank - 1]:
                thresholds[feature, current] = (values[rank - 1] + values[rank]) / 2
                current += 1
            bins[rows_by_value[feature, rank], feature] = current
            counts[feature, current] += 1


@compiled(error_model="numpy")
def _boost(
    bins: np.ndarray,
    rows_by_value: np.ndarray,
    counts: np.ndarray,
    sums: np.ndarray,
    features: np.ndarray,
    cuts: np.ndarray,
    lefts: np.ndarray,
    rights: np.ndarray,
) -> int:
    """Fills the last four arrays and returns the number of rounds."""
    rows, width = bins.shape
    side_counts = np.zeros(counts.shape, np.int32)
    for step in range(len(features)):
        features[step], cuts[step], left_rows, left, right, is_last = best_stump(counts, sums)
        lefts[step], rights[step] = left, right
        if is_last:
            return step + (left_rows > 0)

        is_left_smaller = 2 * left_rows <= rows
        first, last, smaller, larger = (
            (0, left_rows, left, right) if is_left_smaller else (left_rows, rows, right, left)
        )
        for row in rows_by_value[features[step], first:last]:
            for feature in range(width):
                side_counts[feature, bins[row, feature]] += 1
        for feature in range(width):
            for cut in range(counts.shape[1]):
                sums[feature, cut] -= larger * counts[feature, cut] + (smaller - larger) * side_counts[feature, cut]
                side_counts[feature, cut] = 0
    return len(features)
