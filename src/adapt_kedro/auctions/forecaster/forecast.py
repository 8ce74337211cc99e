"""A forecast as its user sees it: one distribution of the duration N for each listing."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from adapt_kedro.auctions.forecaster.errors import ListingErrors
from adapt_kedro.auctions.forecaster.hazards import Hazards
from adapt_kedro.auctions.forecaster.sampling import draw_totals
from adapt_kedro.auctions.forecaster.supply import Supply
from adapt_kedro.errors import InputError

# How much is worked on at a time, which bounds memory.
MEANS_TOGETHER, VALUES_TOGETHER = 2048, 500_000


class Totals(NamedTuple):
    bids: np.ndarray
    sold: np.ndarray
    """How many of the auctions drew a bid."""


class Market(NamedTuple):
    means: np.ndarray
    elasticities: np.ndarray


@dataclass(frozen=True, repr=False)
class Forecast:
    """Each method takes a scalar or one value a listing, and returns one value a listing.

    Arguments broadcast against the listings: a column such as `[[0.1], [0.9]]` gives a row of results for each value.
    A live auction's forecast is of its total duration, given that it has reached `bids_so_far`. An auction that
    closes with no bid has the duration 0.
    """

    distinct: Hazards
    """The hazards of the distinct listings from their first bid, before `bids_so_far` is taken into account."""
    row: np.ndarray
    """Each listing's position in `distinct`."""
    bids_so_far: np.ndarray
    no_bid_probability: np.ndarray
    unseen: np.ndarray
    """Whether each listing's site, format, price, fee, increment or covariates lie outside what the model has seen."""
    supply: Supply
    errors: ListingErrors
    explainer: Callable[["Forecast"], pd.DataFrame]

    def __len__(self) -> int:
        return len(self.row)

    def __repr__(self) -> str:
        return f"<Forecast of {len(self):,} listings>"

    @property
    def hazards(self) -> Hazards:
        """A row for each listing, from its first bid."""
        return self.distinct.take(self.row)

    @property
    def extrapolation(self) -> np.ndarray:
        """Whether each listing's terms, or its item's supply, lie outside what the model has seen."""
        return self.unseen | self.supply.outside

    @property
    def log_mean_error(self) -> np.ndarray:
        """The standard error of the log of each listing's true mean duration, from its start."""
        return np.sqrt(self.errors.variances[self.row] + (self.supply.crowding() * self.supply.elasticity_error) ** 2)

    def log_ratio_error(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """The standard error of the log ratio of true mean durations, for pairs of positions among the listings."""
        by_supply = self.supply.take(left).contrast_variance(self.supply.take(right))
        return np.sqrt((self.errors.contrast_variance(self.row[left], self.row[right]) + by_supply).clip(min=0))

    def explain(self) -> pd.DataFrame:
        """A row for each listing: its own record, what moved its forecast from theory's, and its nearest known ones."""
        return self.explainer(self)

    def take(self, rows: np.ndarray | slice) -> Self:
        """The forecast of some of the listings, at the supply that all of them make."""
        own = {name: getattr(self, name)[rows] for name in ("row", "bids_so_far", "no_bid_probability", "unseen")}
        return replace(self, supply=self.supply.take(rows), **own)

    def with_quantity(self, quantity: ArrayLike) -> Self:
        """The forecast of the same listings, if each were run so many times."""
        supply = self.supply.with_quantity(self._counts(quantity))
        return replace(self, supply=supply).stretched(supply.elasticity * (supply.crowding() - self.supply.crowding()))

    def stretched(self, stretch: np.ndarray) -> Self:
        """With each listing's mean exp(stretch) times as long. Equal listings must have equal values."""
        moves = np.zeros((2, len(self.distinct.scale)))
        moves[:, self.row] = stretch, self.supply.record["hazard_share"]
        return replace(self, distinct=self.distinct.moved(*moves))

    def log_pmf(self, n: ArrayLike) -> np.ndarray:
        """log P(N = n)."""
        row, first, reached, no_bid, n = self._broadcast(n)
        possible = (n >= first) & (n == np.floor(n)) & np.isfinite(n)
        with_bids = self.distinct.log_probability(row, np.where(possible, n, first)) + reached
        with np.errstate(divide="ignore"):
            return np.where(possible, with_bids + np.log1p(-no_bid), np.log(no_bid * (n == 0)))

    def pmf(self, n: ArrayLike) -> np.ndarray:
        return np.exp(self.log_pmf(n))

    def cdf(self, n: ArrayLike) -> np.ndarray:
        """P(N ≤ n)."""
        row, _, reached, no_bid, n = self._broadcast(n)
        return self._cdf(row, reached, no_bid, np.floor(n))

    def quantile(self, level: ArrayLike) -> np.ndarray:
        """The least whole n with `cdf(n) ≥ level`, as a float; infinite at level 1."""
        row, first, reached, no_bid, level = self._broadcast(level)
        if not np.all((level >= 0) & (level <= 1)):
            raise InputError("A quantile's level must be from 0 to 1.")
        bids = self.distinct.inverse(row, reached + np.log1p(-no_bid) - np.log1p(-level.clip(no_bid, 1 - 1e-16)))
        # Rounding to the nearer of two candidates and checking it keeps quantile(cdf(n)) equal to n.
        n = np.maximum(np.round(bids), np.where(no_bid > 0, 0, first))
        return np.where(level == 1, np.inf, n + (self._cdf(row, reached, no_bid, n) < level))

    def mean(self) -> np.ndarray:
        return self._mean_with_bids() * (1 - self.no_bid_probability)

    def sample(self, size: int = 1, seed: int | None = None, quantity: ArrayLike = 1) -> np.ndarray:
        """Durations, with shape (size, listings). A row is one draw of the market, which its listings share.

        With a `quantity`, each value is the total of that many auctions of the listing. If those are a greater supply
        than was forecast, they dilute each other.
        """
        counts = self._counts(quantity)
        more = np.any((counts > 1) & (self.supply.with_quantity(counts).crowding() > self.supply.crowding()))
        return (self.with_quantity(quantity) if more else self).sample_totals(size, seed, quantity).bids

    def sample_totals(self, size: int = 1, seed: int | None = None, quantity: ArrayLike = 1) -> Totals:
        """The bids of so many auctions of each listing at this forecast's supply, and how many of those drew a bid."""
        counts, generator = self._counts(quantity).astype(np.int64), np.random.default_rng(seed)
        errors, _ = self._draw_errors(size, generator)
        sold, risky = np.repeat(counts[:, None], size, axis=1), self.no_bid_probability > 0
        sold[risky] = generator.binomial(sold[risky], 1 - self.no_bid_probability[risky, None])
        bids, first, spread = np.empty(errors.shape), self._first, self.log_mean_error
        for start in range(0, len(self), step := 1 + VALUES_TOGETHER // max(size, 1000)):
            part = slice(start, start + step)
            hazards = self.distinct.take(self.row[part])
            bids[part] = draw_totals(hazards, first[part], sold[part], errors[part], spread[part], generator)
        return Totals(bids.T, sold.T)

    def sample_means(self, size: int = 1, seed: int | None = None) -> np.ndarray:
        """Joint draws of each listing's true mean duration, of shape (size, listings): the model's uncertainty."""
        return self.sample_market(size, seed).means

    def sample_market(self, size: int = 1, seed: int | None = None) -> Market:
        """As `sample_means`, with the elasticity in each draw."""
        errors, elasticity_errors = self._draw_errors(size, np.random.default_rng(seed))
        passed = self._first - 1
        means = passed + (self._mean_with_bids() - passed) * np.exp(errors.T - self.log_mean_error**2 / 2)
        return Market(means * (1 - self.no_bid_probability), self.supply.elasticity + elasticity_errors.T)

    @property
    def _first(self) -> np.ndarray:
        return self.bids_so_far.clip(min=1).astype(float)

    def _mean_with_bids(self) -> np.ndarray:
        means, first = np.empty(len(self)), self._first
        for start in range(0, len(self), MEANS_TOGETHER):
            part = slice(start, start + MEANS_TOGETHER)
            means[part] = self.distinct.take(self.row[part]).mean(first[part])
        return means

    def _cdf(self, row: np.ndarray, reached: np.ndarray, no_bid: np.ndarray, n: np.ndarray) -> np.ndarray:
        with_bids = -np.expm1(-(self.distinct.cumulative(row, n) - reached).clip(min=0))
        return no_bid * (n >= 0) + (1 - no_bid) * with_bids

    def _draw_errors(self, size: int, generator: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Those of each listing's log mean and of its elasticity, each of shape (listings, size)."""
        if size < 0:
            raise InputError(f"size is the number of draws, and cannot be {size}.")
        errors = self.errors.draws(self.row, size, generator)
        elasticity_errors = self.supply.elasticity_draws(size, generator)
        return errors + self.supply.crowding()[:, None] * elasticity_errors, elasticity_errors

    def _counts(self, quantity: ArrayLike) -> np.ndarray:
        counts = self._broadcast(quantity)[-1]
        if counts.shape != (len(self),) or not np.all(np.isfinite(counts) & (counts >= 0) & (counts == counts.round())):
            raise InputError("A quantity must be a whole number of at least 0, or one such for each listing.")
        return counts

    def _broadcast(self, values: ArrayLike) -> tuple[np.ndarray, ...]:
        """For each value: its row of `distinct`, the least duration, H before that, P(no bid), and itself."""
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
        reached = self.distinct.cumulative(self.row, first - 1)
        return np.broadcast_arrays(self.row, first, reached, self.no_bid_probability, given)
