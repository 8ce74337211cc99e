"""Bayes' filter for demand, on a grid of log levels and trends.

The agents' Kalman filter is quicker. This one also knows that a trend stops at a bound, which matters ten days on.
"""

from functools import cache

import numpy as np

from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.compiled import compiled

# Levels and trends share one spacing, so a day's trend moves the level by a whole number of cells.
SPACING = rules.TREND_STEP / 2
STEEPEST = round(-np.log(rules.LEAST_TREND) / SPACING)
# The chances that the trend moves by −2 to 2 cells. They have the variance of the rules' uniform step.
TREND_MOVES = np.array([5, 12, 14, 12, 5]) / 48
# The chance that a day's count is not from this process at all, as when a log has lost part of a day.
STRAY = 1e-6


def expected_demand(counts: np.ndarray, days_ahead: tuple[int, ...]) -> np.ndarray:
    """Mean requests by day, segment and `days_ahead`, given `counts` by day and segment up to each day."""
    expected = np.empty((*counts.shape, len(days_ahead)))
    for segment, bounds in enumerate(zip(rules.LEAST_DEMAND, rules.MOST_DEMAND, strict=True)):
        levels, outlook = _grid(*bounds, days_ahead)
        its_counts = counts[:, segment, None]
        relative = np.exp(its_counts * np.log(levels / np.maximum(its_counts, 1)) + its_counts - levels)
        _filter(np.where(its_counts > 0, relative + STRAY, 1), outlook, expected[:, segment])
    return expected


@cache
def _grid(least: int, most: int, days_ahead: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The levels, and for each of `days_ahead` the mean level by then from each cell."""
    levels = np.geomspace(least, most, round(np.log(most / least) / SPACING) + 1)
    trend, level = np.indices((2 * STEEPEST + 1, len(levels)))
    moved = level + trend - STEEPEST
    landing = np.where((moved < 0) | (moved >= len(levels)), STEEPEST, trend), np.clip(moved, 0, len(levels) - 1)
    means = [levels[level]]
    for _ in range(max(days_ahead)):
        landed = means[-1][landing]
        steps = (landed[np.clip(trend[:, 0] + move - 2, 0, 2 * STEEPEST)] for move in range(len(TREND_MOVES)))
        means.append(sum(chance * step for chance, step in zip(TREND_MOVES, steps, strict=True)))
    return levels, np.array([means[days].ravel() for days in days_ahead])


@compiled(fastmath=True)
def _filter(likelihood: np.ndarray, outlook: np.ndarray, expected: np.ndarray) -> None:
    """Fills `expected`, by day and row of `outlook`. `likelihood` is by day and level."""
    days, levels = likelihood.shape
    belief, stepped = np.zeros((2 * STEEPEST + 1, levels)), np.empty(levels)
    # The rules start with no trend, and evenly over levels, not over their logarithms.
    belief[STEEPEST] = np.exp(SPACING * np.arange(levels))
    for day in range(days):
        if day > 0:
            before, belief = belief, np.zeros_like(belief)
            for trend in range(len(belief)):
                stepped[:] = 0
                for source in range(max(trend - 2, 0), min(trend + 3, len(belief))):
                    chance, row = 0.0, before[source]
                    for move in range(len(TREND_MOVES)):
                        chance += TREND_MOVES[move] * (min(max(source + move - 2, 0), 2 * STEEPEST) == trend)
                    for level in range(levels):
                        stepped[level] += chance * row[level]
                first, last = max(STEEPEST - trend, 0), min(levels + STEEPEST - trend, levels)
                belief[STEEPEST, 0] += stepped[:first].sum() * likelihood[day, 0]
                belief[STEEPEST, -1] += stepped[last:].sum() * likelihood[day, -1]
                start = first + trend - STEEPEST
                target, moving, weight = belief[trend, start:], stepped[first:last], likelihood[day, start:]
                for level in range(len(moving)):
                    target[level] += moving[level] * weight[level]
        belief *= 1 / belief.sum()
        expected[day] = outlook @ belief.ravel()
