"""How alike two listings are.

    k(x, x′) = c(x, x′) · Σₜ √(vₜ(site)·vₜ(site′)) · Πⱼ kⱼ(x, x′),    j over the factors of term t

c is 1 within a market and `shared_across_sites` between two. There is one such kernel for the hazard's level and one
for its shape, with variances v of their own. Every factor kⱼ is 1 between a listing and itself. Δ is an absolute
difference, and ℓ the factor's length scale.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from adapt_kedro.auctions.forecaster.features import Covariate, Features
from adapt_kedro.auctions.forecaster.settings import Factor, ForecasterSettings, LengthScales

# log(share + this) is the pace, which levels off towards an increment of 0.
PACE_FLOOR = 0.02
# Below about this share, an auction turns into one with no increment, which is another format.
NO_INCREMENT = 0.003
# Entries of a matrix worked on at a time, so that its factors stay in the processor's cache.
TILE = 2**16


class Pairs:
    """Each factor's matrix between two sets of listings, worked out when it is first asked for."""

    def __init__(self, left: Features, right: Features, scales: LengthScales) -> None:
        self.left, self.right, self.scales = left, right, scales

    @cached_property
    def price_trend(self) -> np.ndarray:
        """exp(−½ (Δ log price / ℓ)²), with an ℓ so long that it is nearly a straight line."""
        return _decay(self._log_price_gap**2, 2 * self.scales.price_trend**2)

    @cached_property
    def price_range(self) -> np.ndarray:
        """exp(−½ (Δ log price / ℓ)²)"""
        return _decay(self._log_price_gap**2, 2 * self.scales.price_range**2)

    @cached_property
    def price(self) -> np.ndarray:
        """exp(−Δ log price / ℓ)"""
        return _decay(self._log_price_gap, self.scales.price)

    @cached_property
    def price_close(self) -> np.ndarray:
        """exp(−Δ log price / ℓ), with a short ℓ. This and the next read the price itself, not the held one."""
        return _decay(_gap(np.log(self.left.price), np.log(self.right.price)), self.scales.price_close)

    @cached_property
    def price_exact(self) -> np.ndarray:
        """exp(−(Δ price / ℓ)²), in fees. Under a coarse name, 69.99 and 70.00 can be two different things."""
        return _decay(_gap(self.left.price, self.right.price) ** 2, self.scales.price_exact**2)

    @cached_property
    def fee(self) -> np.ndarray:
        """exp(−Δ log fee / ℓ)"""
        return _by_value(lambda fee: _decay(_gap(np.log(fee), np.log(self.right.fee)), self.scales.fee), self.left.fee)

    @cached_property
    def pace(self) -> np.ndarray:
        """exp(−½ (Δ pace / ℓ)² − Δ format)"""
        return self._by_pace(lambda gap: gap**2 / (2 * self.scales.pace**2))

    @cached_property
    def rule(self) -> np.ndarray:
        """fee · exp(−Δ pace / ℓ − Δ format)"""
        return self.fee * self._by_pace(lambda gap: gap / self.scales.rule)

    @cached_property
    def meaning(self) -> np.ndarray:
        """exp(−(1 − the cosine of the embeddings) / ℓ)"""
        (ours, row), (theirs, column) = self._products
        cosine = self.left.products.embedding[ours] @ self.right.products.embedding[theirs].T
        return np.maximum(_decay(1 - cosine, self.scales.meaning).take(column, axis=1)[row], self.product)

    @cached_property
    def words(self) -> np.ndarray:
        """The cosine of the descriptions' sets of words."""
        (ours, row), (theirs, column) = self._products
        shared = (self.right.products.words[theirs] @ self.left.products.words[ours].T).toarray().T
        return np.maximum(shared.take(column, axis=1)[row], self.product)

    @cached_property
    def product(self) -> np.ndarray:
        """1 for the same description, and otherwise 0."""
        ours, theirs = (side.products.identity[side.product] for side in (self.left, self.right))
        return (ours[:, None] == theirs).astype(np.float32)

    def covariate(self, column: int, covariate: Covariate) -> np.ndarray:
        """exp(−Δ rank / ℓ), or 1 for the same category. A missing value is as like another as typical ones are."""

        def alike(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
            gap = _gap(ours, theirs)
            return _decay(gap, self.scales.covariate) if covariate.ordered else (gap == 0).astype(np.float32)

        def against_right(ours: np.ndarray) -> np.ndarray:
            theirs, count = self.right.covariates[:, column], max(len(covariate.typical), 1)
            table = alike(ours, theirs)
            table[np.isnan(ours)] = alike(covariate.typical, theirs).sum(0) / count
            table[:, np.isnan(theirs)] = np.where(np.isnan(ours), 1, alike(ours, covariate.typical).sum(1) / count)[
                :, None
            ]
            return table

        return _by_value(against_right, self.left.covariates[:, column])

    @cached_property
    def _log_price_gap(self) -> np.ndarray:
        return _gap(np.log(self.left.held_price), np.log(self.right.held_price))

    @cached_property
    def _products(self) -> list[tuple[np.ndarray, np.ndarray]]:
        return [np.unique(side.product, return_inverse=True) for side in (self.left, self.right)]

    def _by_pace(self, exponent: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        def against_right(increment_share: np.ndarray, fixed_share: np.ndarray) -> np.ndarray:
            shares = increment_share, self.right.increment_share
            pace_gap = _gap(*(np.log(share + PACE_FLOOR) for share in shares))
            format_gap = _gap(*(np.exp(-share / NO_INCREMENT) for share in shares))
            return _decay(exponent(pace_gap) + format_gap + 2 * _gap(fixed_share, self.right.fixed_share), 1.0)

        return _by_value(against_right, self.left.increment_share, self.left.fixed_share)


class KernelTerm(NamedTuple):
    factors: tuple[Factor, ...]
    covariate: int | None


@dataclass(frozen=True)
class Kernel:
    settings: ForecasterSettings
    covariates: tuple[Covariate, ...]
    terms: tuple[KernelTerm, ...]
    variances: np.ndarray
    """Shape (sites + 1, 2, terms): the level's and the shape's, for each known site and then for any other."""

    @classmethod
    def prior(cls, settings: ForecasterSettings, covariates: tuple[Covariate, ...]) -> Self:
        terms, medians = [], []
        for term in settings.terms:
            columns = range(len(covariates)) if "covariate" in term.factors else [None]
            terms += [KernelTerm(term.factors, column) for column in columns]
            medians += [(term.level, term.shape)] * len(columns)
        return cls(settings, covariates, tuple(terms), np.reshape(medians, (-1, 2)).T[None])

    def only(self, kept: np.ndarray) -> Self:
        """The part of the kernel that the terms in the mask `kept` make up."""
        terms = tuple(term for term, keep in zip(self.terms, kept, strict=True) if keep)
        return replace(self, terms=terms, variances=self.variances[..., kept])

    def __call__(self, left: Features, right: Features) -> np.ndarray:
        """The level's covariances and the shape's: shape (2, left, right)."""
        total = np.empty((2, len(left), len(right)), np.float32)
        deviations, theirs = np.sqrt(self.variances), self._by_site(right)
        for site, own in self._by_site(left):
            for rows in np.array_split(own, max(1, len(own) * len(right) // TILE)):
                stack = self.stack(left.take(rows), right)
                for other, columns in theirs:
                    weights = (deviations[site] * deviations[other]).astype(np.float32)
                    if len(theirs) == 1:
                        total[:, rows] = np.tensordot(weights, stack, 1)
                    else:
                        total[:, rows[:, None], columns] = np.tensordot(weights, stack[..., columns], 1)
        return np.multiply(total, self.correlation(left, right), out=total)

    def correlation(self, left: Features, right: Features) -> np.ndarray:
        """c = ρ + (1 − ρ)·[same site]·exp(−½ (Δ log fee / ℓ)²): a site at quite another fee is another market."""
        shared, length = self.settings.shared_across_sites, self.settings.length_scales.market

        def against_right(fee: np.ndarray, site: np.ndarray) -> np.ndarray:
            alike = _decay(_gap(np.log(fee), np.log(right.fee)) ** 2, 2 * length**2)
            return shared + (1 - shared) * alike * (site[:, None] == right.site)

        return _by_value(against_right, left.fee, left.site)

    def diagonal(self, features: Features) -> np.ndarray:
        return self.variances.sum(2)[self._site_rows(features)].T

    def stack(self, left: Features, right: Features) -> np.ndarray:
        """Each term's matrix at unit variance: shape (terms, left, right)."""
        pairs = Pairs(left, right, self.settings.length_scales)
        covariates = [pairs.covariate(column, covariate) for column, covariate in enumerate(self.covariates)]
        stack = np.empty((len(self.terms), len(left), len(right)), np.float32)
        for matrix, term in zip(stack, self.terms, strict=True):
            factors = [
                covariates[term.covariate or 0] if name == "covariate" else getattr(pairs, name)
                for name in term.factors
            ]
            first, second, *others = factors + [np.float32(1)] * (2 - len(factors))
            np.multiply(first, second, out=matrix)
            for factor in others:
                matrix *= factor
        return stack

    def _site_rows(self, features: Features) -> np.ndarray:
        return features.site.clip(max=len(self.variances) - 1)

    def _by_site(self, features: Features) -> list[tuple[int, np.ndarray]]:
        rows = self._site_rows(features)
        return [(site, np.flatnonzero(rows == site)) for site in np.unique(rows)]


def _gap(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.abs((left[:, None] - right).astype(np.float32))


def _decay(distance: np.ndarray, length: float) -> np.ndarray:
    # Held above the range in which float32 products turn subnormal, and slow.
    return np.exp(np.maximum(distance * np.float32(-1 / length), -20))


def _by_value(rows_of: Callable[..., np.ndarray], *columns: np.ndarray) -> np.ndarray:
    """`rows_of(*columns)`. A history has few distinct rules, so each one's row is worked out once."""
    key = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        key = key * len(column) + np.unique(column, return_inverse=True)[1]
    _, first, row = np.unique(key, return_index=True, return_inverse=True)
    return rows_of(*(column[first] for column in columns))[row]
