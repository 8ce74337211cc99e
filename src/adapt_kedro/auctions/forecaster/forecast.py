"""A forecast as its user sees it: one distribution of the duration N for each listing."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from adapt_kedro.auctions.forecaster.hazards import Hazards
from adapt_kedro.errors import InputError

# A total of more auctions than this is scaled up from this many, to the right mean and variance.
MOST_DRAWN = 32
# How much is worked on at a time, which bounds memory.
MEANS_TOGETHER, DRAWS_TOGETHER, VALUES_TOGETHER = 2048, 4096, 500_000

Draws = Callable[[int, np.random.Generator], Iterator[tuple[np.ndarray, Hazards]]]


@dataclass(frozen=True, repr=False)
class Forecast:
    """Each method takes a scalar or one value a listing, and returns one value a listing.

    Arguments broadcast against the listings: a column such as `[[0.1], [0.9]]` gives a row of results for each value.
    A live auction's forecast is of its total duration, given that it has reached `bids_so_far`.
    """

    distinct: Hazards
    """The hazards of the distinct listings, before `bids_so_far` is taken into account."""
    row: np.ndarray
    """Each listing's position in `distinct`."""
    bids_so_far: np.ndarray
    extrapolation: np.ndarray
    """Whether each listing's site, format, price, fee, increment or covariates lie outside what the model has seen."""
    log_mean_error: np.ndarray
    """The standard error of the log of each listing's true mean duration, from its start."""
    draws: Draws

    def __len__(self) -> int:
        return len(self.row)

    def __repr__(self) -> str:
        return f"<Forecast of {len(self):,} listings>"

    @property
    def hazards(self) -> Hazards:
        """A row for each listing, from its start."""
        return self.distinct.take(self.row)

    def log_pmf(self, n: ArrayLike) -> np.ndarray:
        """log P(N = n)."""
        row, first, reached, n = self._broadcast(n)
        possible = (n >= first) & (n == np.floor(n)) & np.isfinite(n)
        return np.where(possible, self.distinct.log_probability(row, np.where(possible, n, first)) + reached, -np.inf)

    def pmf(self, n: ArrayLike) -> np.ndarray:
        return np.exp(self.log_pmf(n))

    def cdf(self, n: ArrayLike) -> np.ndarray:
        """P(N ≤ n)."""
        row, _, reached, n = self._broadcast(n)
        return self._cdf(row, reached, np.floor(n))

    def quantile(self, level: ArrayLike) -> np.ndarray:
        """The least whole n with `cdf(n) ≥ level`, as a float; infinite at level 1."""
        row, first, reached, level = self._broadcast(level)
        if not np.all((level >= 0) & (level <= 1)):
            raise InputError("A quantile's level must be from 0 to 1.")
        bids = self.distinct.inverse(row, reached - np.log1p(-level.clip(max=1 - 1e-16)))
        # Rounding to the nearer of two candidates and checking it keeps quantile(cdf(n)) equal to n.
        n = np.maximum(np.round(bids), first)
        return np.where(level == 1, np.inf, n + (self._cdf(row, reached, n) < level))

    def mean(self) -> np.ndarray:
        means, first = np.empty(len(self)), self._first
        for start in range(0, len(self), MEANS_TOGETHER):
            part = slice(start, start + MEANS_TOGETHER)
            means[part] = self.distinct.take(self.row[part]).mean(first[part])
        return means

    def sample(self, size: int = 1, seed: int | None = None, quantity: ArrayLike = 1) -> np.ndarray:
        """Durations, with shape (size, listings). A row is one draw of the market, which its listings share.

        With a `quantity`, each value is the total of that many auctions of the listing.
        """
        counts = self._broadcast(quantity)[3]
        if counts.shape != (len(self),) or not np.all(
            np.isfinite(counts) & (counts >= 0) & (counts == np.floor(counts))
        ):
            raise InputError("A quantity must be a whole number of at least 0, or one such for each listing.")
        generator, totals = np.random.default_rng(seed), self._zeros(size)
        for listings, draws, drawn, at in self._drawn(size, generator):
            count, first = counts[listings], self._first[listings]
            for turn in range(int(min(count.max(), MOST_DRAWN))):
                due = np.flatnonzero(count > turn)
                bids = drawn.inverse(at[due], generator.standard_exponential(at[due].shape))
                if (live := first[due] > 1).any():
                    # The same rank in the distribution that is left, which keeps the draw's tie to the others.
                    row = self.row[listings[due[live]], None]
                    passed = self.distinct.cumulative(row, first[due[live], None] - 1)
                    bids[live] = self.distinct.inverse(row, passed + self.distinct.cumulative(row, bids[live]))
                totals[listings[due], draws] += np.maximum(np.ceil(bids), first[due, None])
            if (many := count > MOST_DRAWN).any():
                rows, count = listings[many], count[many, None]
                means = self._drawn_means(rows, drawn, at[many])
                total = count * means + np.sqrt(count / MOST_DRAWN) * (totals[rows, draws] - MOST_DRAWN * means)
                totals[rows, draws] = np.maximum(total.round(), count * first[many, None])
        return totals.T

    def sample_means(self, size: int = 1, seed: int | None = None) -> np.ndarray:
        """Joint draws of each listing's true mean duration, of shape (size, listings): the model's uncertainty."""
        means = self._zeros(size)
        for listings, draws, drawn, at in self._drawn(size, np.random.default_rng(seed)):
            means[listings, draws] = self._drawn_means(listings, drawn, at)
        return means.T

    @property
    def _first(self) -> np.ndarray:
        return self.bids_so_far.clip(min=1).astype(float)

    def _zeros(self, size: int) -> np.ndarray:
        if size < 0:
            raise InputError(f"size is the number of draws, and cannot be {size}.")
        return np.zeros((len(self), size))

    def _cdf(self, row: np.ndarray, reached: np.ndarray, n: np.ndarray) -> np.ndarray:
        return -np.expm1(-(self.distinct.cumulative(row, n) - reached).clip(min=0))

    def _drawn(
        self, size: int, generator: np.random.Generator
    ) -> Iterator[tuple[np.ndarray, slice, Hazards, np.ndarray]]:
        """Some listings, some of the draws, drawn hazards, and the row of those for each such listing and draw."""
        listings_of = pd.Series(self.row).groupby(self.row).indices
        for start in range(0, size if len(self) else 0, DRAWS_TOGETHER):
            count = min(size - start, DRAWS_TOGETHER)
            for rows, drawn in self.draws(count, generator):
                listings = np.concatenate([listings_of[row] for row in rows])
                position = np.repeat(np.arange(len(rows)), [len(listings_of[row]) for row in rows])
                for part in np.array_split(np.arange(len(listings)), 1 + len(listings) * count // VALUES_TOGETHER):
                    yield (
                        listings[part],
                        slice(start, start + count),
                        drawn,
                        position[part, None] * count + np.arange(count),
                    )

    def _drawn_means(self, listings: np.ndarray, drawn: Hazards, at: np.ndarray) -> np.ndarray:
        rows, position = np.unique(at, return_inverse=True)
        means = drawn.take(rows).mean(np.ones(len(rows)))[position.reshape(at.shape)]
        first = self._first[listings]
        if (live := first > 1).any():
            whole = self.distinct.take(self.row[listings[live]])
            left = (whole.mean(first[live]) - first[live]) / whole.mean(np.ones(live.sum()))
            means[live] = first[live, None] + means[live] * left[:, None]
        return means

    def _broadcast(self, values: ArrayLike) -> tuple[np.ndarray, ...]:
        """For each value: its row of `distinct`, the least duration, H before that, and itself."""
        # A table's rows are listings, whereas an array's last axis is.
        given = (
            np.asarray(values, dtype=float).T if isinstance(values, pd.DataFrame) else np.asarray(values, dtype=float)
        )
        if isinstance(values, pd.DataFrame) and len(given) == 1:
            given = given[0]
        if np.isnan(given).any():
            raise InputError("A forecast cannot be evaluated at a missing value.")
        if given.ndim and len(self) != 1 and given.shape[-1] not in (1, len(self)):
            raise InputError(
                f"Give a scalar, or one value for each of the {len(self)} listings; not {given.shape[-1]}."
            )
        first = self._first
        return np.broadcast_arrays(self.row, first, self.distinct.cumulative(self.row, first - 1), given)
