"""w: each item's own level over time, as lasting jumps and passing swings.

Each is taken from its mean over the item's auctions, since that belongs to the item's θ₀.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import polygamma

from adapt_kedro.auctions.forecaster.drift import noise_covariance
from adapt_kedro.auctions.forecaster.jumps import infer_jumps
from adapt_kedro.auctions.forecaster.periods import Periods
from adapt_kedro.auctions.forecaster.settings import DriftSettings
from adapt_kedro.auctions.forecaster.swings import infer_swings

# An item with fewer endings cannot be seen to move.
FEWEST_ENDINGS = 10
# The standard deviation by which an item's hazard may pass through one period, without having jumped.
ITEM_NOISE = 0.1


class ItemLevels(NamedTuple):
    """The items that can move have a row each, and all the others share the last, which is 0."""

    row: np.ndarray
    jumps: np.ndarray
    swings: np.ndarray
    coming: np.ndarray
    """w in the coming week."""
    variance: np.ndarray

    @classmethod
    def none(cls, items: int, periods: int) -> Self:
        return cls(np.zeros(items, np.int64), np.zeros((1, periods)), np.zeros((1, periods)), np.zeros(1), np.zeros(1))

    def at(self, item: np.ndarray, period: np.ndarray) -> np.ndarray:
        return (self.jumps + self.swings)[self.row].take(item * self.jumps.shape[1] + period)


def update_item_levels(
    levels: ItemLevels,
    item: np.ndarray,
    period: np.ndarray,
    residuals: tuple[np.ndarray, np.ndarray, np.ndarray],
    periods: Periods,
    settings: DriftSettings,
) -> ItemLevels:
    """The jumps given the swings, and then the swings given the jumps. `residuals` are each auction's δ, H and κ."""
    ended, expected, shapes = residuals
    moving = np.flatnonzero(np.bincount(item, ended, len(levels.row)) >= FEWEST_ENDINGS)
    if not len(moving):
        return ItemLevels.none(len(levels.row), len(periods.clock))
    row = np.full(len(levels.row), len(moving))
    row[moving] = np.arange(len(moving))
    cell, count = row[item] * len(periods.clock) + period, len(periods.clock)
    ended, expected, shapes = (
        np.bincount(cell, values, (len(moving) + 1) * count).reshape(-1, count)[:-1]
        for values in (ended, expected, ended * shapes)
    )
    shape = shapes.sum(1, keepdims=True) / ended.sum(1, keepdims=True)
    expected *= np.exp(shape * levels.jumps[levels.row[moving]])
    jumps, jump_variance = _jumps(ended, expected, shape, periods, settings)
    expected *= np.exp(-shape * jumps)
    # A Newton step's pseudo-observations.
    weight = (ended + expected) / 2
    seen = levels.swings[levels.row[moving]] + (expected - ended) / (shape * weight).clip(min=1e-12)
    centres = periods.clock / periods.week
    centres = np.append(centres, centres[-1] + (periods.weeks[-1] + 1) / 2)
    correlation = noise_covariance(centres, np.append(periods.weeks, 1), settings.item_swing_weeks)
    swings, swing_variance, _ = infer_swings(seen, shape**2 * weight, correlation, settings.item_swing)
    swings -= _mean(swings[:, :-1], ended)
    variance = jump_variance + swing_variance
    # Less half its variance, so that mere doubt about an item does not raise its mean.
    parts = jumps, swings[:, :-1], jumps[:, -1] + swings[:, -1] - variance / 2, variance
    return ItemLevels(row, *(np.concatenate([part, 0 * part[:1]]) for part in parts))


def _jumps(
    ended: np.ndarray, expected: np.ndarray, shape: np.ndarray, periods: Periods, settings: DriftSettings
) -> tuple[np.ndarray, np.ndarray]:
    """−log λ / κ in each period, and what doubt about jumps adds to the variance of the last."""
    credit = 1 / (1 + ITEM_NOISE**2 * ended)
    against_average = expected * _mean(ended, credit) / _mean(expected, credit)
    odds, strength = settings.item_jump_rate * np.diff(periods.clock) / periods.week, settings.item_jump_size**-2
    logs, variance = infer_jumps(credit * ended, credit * against_average, odds, strength)
    with_no_jump = polygamma(1, strength + (credit * ended).sum(1))
    return (_mean(logs, ended) - logs) / shape, (variance - with_no_jump).clip(min=0) / shape[:, 0] ** 2


def _mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.average(values, axis=1, weights=weights, keepdims=True)
