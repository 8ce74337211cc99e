"""Distributions of the duration N: the form in which every method is scored, and the form in which users ask one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from adapt_kedro.auctions.records import History
from adapt_kedro.errors import InputError

# With no increment, some bidders never stop. Ending every auction here keeps each distribution's mass at 1.
HORIZON = 10_000_000
# Every round up to 50, then steps of 2%.
GRID = np.unique(np.rint(np.geomspace(1, HORIZON, 815))).astype(np.int64)


class Distribution(Protocol):
    """One distribution of the duration for each configuration of a history. Every method answers with this."""

    def log_likelihood(self, history: History) -> np.ndarray:
        """For each entry, log P(N = n), or log P(N ≥ n) if it is unfinished."""

    def survival_on(self, grid: np.ndarray) -> np.ndarray:
        """P(N > n), with a row for each configuration and a column for each n."""


def step_sums(values: np.ndarray) -> np.ndarray:
    """The sum of `values` over the rounds from each point of GRID up to the next, taking them as straight between."""
    widths = np.diff(GRID)
    return values[:, :-1] * (widths + 1) / 2 + values[:, 1:] * (widths - 1) / 2


@dataclass(frozen=True, repr=False)
class DurationForecast:
    """One distribution for each listing. A method takes a scalar or one value a listing, and gives one value a listing.

    Arguments broadcast against the listings: a column such as `[[0.1], [0.9]]` gives a row of results for each value.
    `forecast[rows]` selects listings by a mask or by position. A live auction's forecast is of its total duration,
    given that it has reached `bids_so_far`; if the distribution rules that out, it ends at once.
    """

    distinct: Distribution
    size: int
    """The number of configurations in `distinct`."""
    row: np.ndarray
    """Each listing's position among them."""
    bids_so_far: np.ndarray

    @classmethod
    def of(cls, distribution: Distribution, size: int) -> Self:
        """A listing for each configuration."""
        return cls(distribution, size, np.arange(size), np.zeros(size, np.int64))

    def __len__(self) -> int:
        return len(self.row)

    def __getitem__(self, rows: Any) -> Self:
        chosen = np.atleast_1d(np.arange(len(self))[rows])
        return replace(self, row=self.row[chosen], bids_so_far=self.bids_so_far[chosen])

    def __repr__(self) -> str:
        return f"<Forecast of {len(self):,} listings>"

    def log_pmf(self, n: ArrayLike) -> np.ndarray:
        """log P(N = n)."""
        row, first, reached, n = self._broadcast(n)
        possible = (n >= first) & (n == np.floor(n)) & np.isfinite(n)
        found = _given(self._log_probability(row, np.where(possible, n, first), finished=True), reached)
        return np.where(possible, np.where((n == first) & np.isneginf(reached), 0.0, found), -np.inf)

    def pmf(self, n: ArrayLike) -> np.ndarray:
        return np.exp(self.log_pmf(n))

    def logsf(self, n: ArrayLike) -> np.ndarray:
        """log P(N > n)."""
        row, first, reached, n = self._broadcast(n)
        running = (n >= first) & np.isfinite(n)
        later = _given(self._log_probability(row, np.where(running, np.floor(n) + 1, 1), finished=False), reached)
        return np.select([running, n < first], [later, 0.0], -np.inf)

    def cdf(self, n: ArrayLike) -> np.ndarray:
        """P(N ≤ n)."""
        return 0.0 - np.expm1(self.logsf(n))

    def quantile(self, level: ArrayLike) -> np.ndarray:
        """The least whole n with `cdf(n) ≥ level`, as a float; infinite at level 1."""
        row, first, reached, given = self._broadcast(level)
        if not np.all((given >= 0) & (given <= 1)):
            raise InputError("A quantile's level must be from 0 to 1.")
        level = np.where(given == 1, 0.0, given)
        # The grid's survival may be approximate, so it only narrows the search, to within a step on each side.
        left = (1 - level) * np.exp(reached)
        step = _least(0 * row, 0 * row + len(GRID) - 1, lambda at: self._survival[row, at] <= left)
        low, high = (np.maximum(GRID[(step + side).clip(0, len(GRID) - 1)], first) for side in (-2, 1))
        low = np.where(level == 0, first, low)
        return np.where(given == 1, np.inf, _least(low, high, lambda n: self.cdf(n) >= level))

    def mean(self) -> np.ndarray:
        """first + Σ P(N > n) / P(N ≥ first), over n ≥ first."""
        row, first, reached, _ = self._broadcast(0)
        onward = np.pad(np.cumsum(step_sums(self._survival)[:, ::-1], axis=1)[:, ::-1], ((0, 0), (0, 1)))
        at = np.searchsorted(GRID, first).clip(max=len(GRID) - 1)
        gap = (GRID[at] - first).clip(min=0)
        at_first = np.exp(self._log_probability(row, first + 1, finished=False))
        rest = onward[row, at] + (gap > 0) * (at_first * (gap + 1) + self._survival[row, at] * (gap - 1)) / 2
        return first + np.divide(rest, np.exp(reached), out=np.zeros(len(self)), where=np.exp(reached) > 0)

    def sample(self, size: int = 1, seed: int | None = None, quantity: ArrayLike = 1) -> np.ndarray:
        """Independent durations, with shape (size, listings). With a `quantity`, each is a total of that many."""
        counts, generator = self._broadcast(quantity)[3], np.random.default_rng(seed)
        if counts.ndim != 1 or not np.all(np.isfinite(counts) & (counts >= 0) & (counts == np.floor(counts))):
            raise InputError("A quantity must be a whole number of at least 0, or one such for each listing.")
        if size < 0:
            raise InputError(f"size is the number of draws, and cannot be {size}.")
        totals = np.zeros((size, len(self)))
        for turn in range(int(counts.max(initial=0))):
            due = counts > turn
            totals[:, due] += self[due].quantile(generator.random((size, due.sum())))
        return totals

    @cached_property
    def _survival(self) -> np.ndarray:
        return self.distinct.survival_on(GRID) if self.size else np.empty((0, len(GRID)))

    def _log_probability(self, row: np.ndarray, n: np.ndarray, finished: bool) -> np.ndarray:
        if not row.size:
            return np.empty(row.shape)
        rounds = n.clip(max=2**53).astype(np.int64).ravel()
        entries = row.flatten(), rounds, np.full(row.size, finished), np.ones(row.size)
        return self.distinct.log_likelihood(History(pd.DataFrame(index=range(self.size)), *entries)).reshape(row.shape)

    def _broadcast(self, values: ArrayLike) -> tuple[np.ndarray, ...]:
        """For each value: its configuration, the least duration, log P(N ≥ that), and itself."""
        given = np.asarray(values, dtype=float)
        if np.isnan(given).any():
            raise InputError("A forecast cannot be evaluated at a missing value.")
        if given.ndim and len(self) != 1 and given.shape[-1] not in (1, len(self)):
            raise InputError(
                f"Give a scalar, or one value for each of the {len(self)} listings; not {given.shape[-1]}."
            )
        first, reached = self.bids_so_far.clip(min=1), np.zeros(len(self))
        reached[first > 1] = self._log_probability(self.row[first > 1], first[first > 1], finished=False)
        return tuple(np.broadcast_arrays(self.row, first, reached, given))


def _given(log_probability: np.ndarray, log_condition: np.ndarray) -> np.ndarray:
    return (log_probability - np.where(np.isfinite(log_condition), log_condition, 0)).clip(max=0)


def _least(low: np.ndarray, high: np.ndarray, holds: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """By bisection, the least whole number from `low` to `high` at which `holds` turns true."""
    while (low < high).any():
        middle = (low + high) // 2
        enough = holds(middle) | (low == high)
        low, high = np.where(enough, low, middle + 1), np.where(enough, middle, high)
    return low
