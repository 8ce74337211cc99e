"""A distribution of the duration whose hazard is constant within each bin of theory's time.

P(N > n) = exp(−H(n / scale)),    H(z) = ∫₀ᶻ hazard
"""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import ndtri

from adapt_kedro.auctions.forecaster.exposure import BINS, KNOTS, WIDTHS, bin_of
from adapt_kedro.auctions.records import History

# A forecast averages over twice this many values of θ.
PAIRS = 32
# Log hazards are held within this of 0, where an auction ends at once or never.
LOG_HAZARD_LIMIT = 16.0
# Listings averaged at a time, so that their draws stay in the processor's cache.
TILE = 64
SHAPE_RANGE = (0.2, 5.0)
# The bins' widths, with one for the open bin.
SPANS = np.append(WIDTHS, 1e3 * KNOTS[-1])
RATE_COLUMNS = [f"hazard_{start:.4g}" for start in KNOTS]


@dataclass(frozen=True)
class Hazards:
    """`scale` is each row's number of bids in a unit of time, and `rates` has shape (rows, bins)."""

    scale: np.ndarray
    rates: np.ndarray

    @classmethod
    def of(cls, scale: np.ndarray, log_hazard: np.ndarray) -> Self:
        held = log_hazard.clip(-LOG_HAZARD_LIMIT, LOG_HAZARD_LIMIT)
        return cls(scale, np.exp(held, out=held))

    @classmethod
    def averaged(cls, scale: np.ndarray, log_hazard: np.ndarray, deviations: np.ndarray, functions: np.ndarray) -> Self:
        """The mixture over log hazards `log_hazard + ε·functions`, where each εₖ is normal with its own deviation."""
        rates, points = np.empty_like(log_hazard), _points(len(functions)).astype(np.float32)
        integral = (np.triu(np.ones((BINS - 1, BINS - 1))) * WIDTHS[:, None]).astype(np.float32)
        log_hazard, deviations, functions = (
            array.astype(np.float32) for array in (log_hazard[:, :-1], deviations, functions[:, :-1])
        )
        for start in range(0, len(scale), TILE):
            rows = slice(start, start + TILE)
            shocks = (points[:, None] * deviations[rows]).reshape(-1, len(functions))
            drawn = (shocks @ functions).reshape(len(points), -1, BINS - 1)
            drawn += log_hazard[rows]
            np.exp(drawn.clip(-LOG_HAZARD_LIMIT, LOG_HAZARD_LIMIT, out=drawn), out=drawn)
            cumulative = (drawn.reshape(-1, BINS - 1) @ integral).reshape(drawn.shape)
            # −log mean exp(−H), in a form that keeps its digits where H is tiny and where it is huge.
            least = cumulative.min(0)
            excess = np.expm1(np.maximum(least - cumulative, -30, out=cumulative), out=cumulative)
            rates[rows, :-1] = np.diff(least - np.log1p(excess.mean(0).astype(float)), prepend=0) / WIDTHS
        rates[:, -1] = rates[:, -2]
        return cls(scale, rates.clip(min=np.exp(-LOG_HAZARD_LIMIT)))

    @classmethod
    def from_table(cls, table: pd.DataFrame) -> Self:
        return cls(table["scale"].to_numpy(float), table[RATE_COLUMNS].to_numpy(float))

    def to_table(self, configurations: pd.Index) -> pd.DataFrame:
        labels = pd.DataFrame({"configuration": configurations, "scale": self.scale})
        return pd.concat([labels, pd.DataFrame(self.rates, columns=RATE_COLUMNS)], axis=1)

    def take(self, rows: np.ndarray | slice) -> Self:
        return type(self)(self.scale[rows], self.rates[rows])

    def moved(self, stretch: np.ndarray, hazard_share: np.ndarray) -> Self:
        """Each mean is exp(stretch) times as long. A share of that comes from the hazard, and the rest from time."""
        scale, rates, rows = self.scale * np.exp(stretch), self.rates.copy(), np.flatnonzero(stretch * hazard_share)
        before = self.take(rows)
        rates[rows] *= np.exp(-(stretch * hazard_share)[rows] * before.weibull_shapes)[:, None]
        scale[rows] *= before._areas.sum(1) / type(self)(scale[rows], rates[rows])._areas.sum(1)
        return type(self)(scale, rates)

    def mixed(self, group: np.ndarray, share: np.ndarray) -> Self:
        """The mixture of each `group` of successive rows, which have one scale: H = −log Σ share·exp(−H)."""
        starts = np.flatnonzero(np.diff(group, prepend=-1))
        if len(starts) == len(group):
            return self
        cumulative = -np.logaddexp.reduceat(np.log(share)[:, None] - self._at_knots, starts)
        rates = (np.diff(cumulative) / WIDTHS).clip(min=np.exp(-LOG_HAZARD_LIMIT))
        return type(self)(self.scale[starts], np.column_stack([rates, rates[:, -1]]))

    def cumulative(self, row: np.ndarray, bids: np.ndarray) -> np.ndarray:
        """H after `bids`, which need not be whole. Here and below, `row` says whose each value is."""
        time = bids.clip(min=0) / self.scale[row]
        at = bin_of(time)
        return self._at_knots[row, at] + self.rates[row, at] * (time - KNOTS[at])

    def inverse(self, row: np.ndarray, cumulative: np.ndarray) -> np.ndarray:
        """The bids, not rounded, after which H is `cumulative`."""
        start = row.astype(np.int64) * BINS
        at = np.broadcast_to(start, np.broadcast_shapes(row.shape, cumulative.shape))
        left = BINS
        while left > 1:
            at = at + left // 2 * (self._at_knots.take(at + left // 2) <= cumulative)
            left -= left // 2
        return self.scale[row] * (KNOTS[at - start] + (cumulative - self._at_knots.take(at)) / self.rates.take(at))

    def log_probability(self, row: np.ndarray, n: np.ndarray, finished: np.ndarray | bool = True) -> np.ndarray:
        """log P(N = n) for whole n ≥ 1, or log P(N ≥ n) where not `finished`."""
        before = self.cumulative(row, n - 1)
        # Far out, the difference of two large sums keeps no digits, but it is at least the round's lower rate.
        lower = np.minimum(*(self.rates[row, bin_of(bids / self.scale[row])] for bids in (n - 1, n))) / self.scale[row]
        step = self.cumulative(row, n) - before
        step = np.where(step > 1e-9 * before, step, lower)
        return np.where(finished, np.log(-np.expm1(-step)), 0) - before

    def mean(self, first: np.ndarray) -> np.ndarray:
        """E[N | N ≥ first] = first + Σ P(N > n) / P(N ≥ first) over n ≥ first: a geometric series in each bin."""
        scale = self.scale[:, None]
        starts = np.maximum(np.ceil(KNOTS * scale), first[:, None])
        rounds, per_round = np.diff(starts, append=np.inf), self.rates / scale
        reached = self.cumulative(np.arange(len(first)), first - 1)[:, None]
        at_start = self._at_knots + self.rates * (starts / scale - KNOTS) - reached
        series = np.expm1(-per_round * rounds) / np.expm1(-per_round)
        return first + (np.exp(-at_start.clip(0, 700)) * series).sum(1)

    def elasticities(self) -> np.ndarray:
        """∂ log E[N] / ∂ log hazard in each bin, for a continuous N."""
        within, area = self.rates * SPANS, self._areas
        later = area[:, ::-1].cumsum(1)[:, ::-1] - area
        own = area - np.exp(-self._at_knots - within) * SPANS
        return -(within * later + own) / area.sum(1, keepdims=True)

    @cached_property
    def weibull_shapes(self) -> np.ndarray:
        """κ = E[z·hazard(z)] at an auction's end: how far its log hazard falls as its log duration rises by 1."""
        within = self.rates * SPANS
        ends_here = self.rates * self._areas
        at_end = ends_here * (self.rates * KNOTS + 1) - np.exp(-self._at_knots - within) * within
        return at_end.sum(1).clip(*SHAPE_RANGE)

    def log_likelihood(self, history: History) -> np.ndarray:
        return self.log_probability(history.row, history.duration, history.finished)

    def survival_on(self, grid: np.ndarray) -> np.ndarray:
        return np.exp(-self.cumulative(np.arange(len(self.scale))[:, None], grid))

    @cached_property
    def _areas(self) -> np.ndarray:
        """The integral of the survival function over each bin. Their sum is the mean time."""
        return np.exp(-self._at_knots) * -np.expm1(-self.rates * SPANS) / self.rates

    @cached_property
    def _at_knots(self) -> np.ndarray:
        sums = np.zeros(self.rates.shape)
        np.multiply(self.rates[:, :-1], WIDTHS, out=sums[:, 1:])
        return np.cumsum(sums, axis=1, out=sums)


@cache
def _points(dimensions: int) -> np.ndarray:
    """Antithetic points with a normal's mean and covariance exactly. The first coordinate, the level, is stratified."""
    # The legacy generator's stream is frozen, so a saved model forecasts the same under every NumPy.
    half = np.random.RandomState(0).standard_normal((PAIRS, dimensions))
    half[:, 0] = ndtri(0.5 + (np.arange(PAIRS) + 0.5) / (2 * PAIRS))
    half = np.linalg.qr(half)[0] * PAIRS**0.5
    return np.vstack([half, -half])
