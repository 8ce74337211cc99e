"""The Gaussian process over listings: the level's regression and the shape's, asked about new listings together."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh, solve_triangular
from scipy.linalg.lapack import dpstrf

from adapt_kedro.auctions.forecaster.basis import Basis
from adapt_kedro.auctions.forecaster.features import Features
from adapt_kedro.auctions.forecaster.kernels import Kernel
from adapt_kedro.auctions.forecaster.neighbourhoods import grow, members
from adapt_kedro.auctions.forecaster.poisson import PARTS
from adapt_kedro.auctions.forecaster.regression import Neighbourhood, Projection, Regression

SMALLEST_NEIGHBOURHOOD = 256
# Inducing points are picked from this many times as many listings.
CANDIDATES = 3
# Joint draws are exact among this many listings. In a larger batch, half as many carry what the listings share.
EXACT_DRAWS = 512


# Λ and U of an exact process, for the level and then the shape. They are saved, as finding them takes half a second.
Spectra = Sequence[tuple[np.ndarray, np.ndarray]]


class Inducing(NamedTuple):
    """Positions among the process's inducing listings, and the matrix that turns covariances with them into Φ."""

    columns: np.ndarray
    whitening: np.ndarray


class Located(NamedTuple):
    """New listings of one neighbourhood, as the level's regression and the shape's see them."""

    features: Features
    projections: list[Projection]


class Process:
    def __init__(
        self, kernel: Kernel, features: Features, precision: np.ndarray, basis: Basis, spectra: Spectra = ()
    ) -> None:
        self.kernel, self.features = kernel, features
        exact = kernel.settings.exact_listings
        # Neighbourhoods shrink as the history grows, so that factorising them takes no longer than at `exact`.
        most = max(min(SMALLEST_NEIGHBOURHOOD, exact), int((exact**3 / max(len(features), 1)) ** 0.5))
        self._tree = grow(features, most)
        self._choose_inducing(precision if len(features) > exact else precision[:0])
        scales = [scale for part in PARTS if len(scale := basis.variances[part])]
        everyone, no_loadings = np.arange(len(features)), np.zeros((len(features), 0))
        parts = [[Neighbourhood(everyone, np.sqrt(precision), *spectrum, no_loadings)] for spectrum in spectra]
        parts = parts or self._factorise(precision, len(scales))
        self.regressions = [Regression(part, scale) for part, scale in zip(parts, scales, strict=True)]

    @property
    def spectra(self) -> Spectra:
        if len(self._inducing_listings):
            return ()
        wholes = (regression.neighbourhoods[0] for regression in self.regressions)
        return [(whole.eigenvalues, whole.eigenvectors.astype(np.float32)) for whole in wholes]

    def condition(self, weights: np.ndarray) -> None:
        """Take α, from which the posterior means follow."""
        self._weights = [weights[:, part] for part in PARTS]
        self._shared = [one.shared_weights(own) for one, own in zip(self.regressions, self._weights, strict=False)]

    def chunks(self, new: Features, size: int) -> Iterator[tuple[int, np.ndarray]]:
        """Positions in `new`, a few of one neighbourhood at a time."""
        for leaf, rows in members(self._tree, new):
            for start in range(0, len(rows), size):
                yield leaf, rows[start : start + size]

    def means(self, leaf: int, new: Features, terms: np.ndarray) -> np.ndarray:
        """The part of θ's posterior mean that comes from the kernel's `terms`."""
        return self._means(leaf, *self._covariances(self.kernel.only(terms), leaf, new))

    def moments(self, leaf: int, new: Features) -> tuple[np.ndarray, np.ndarray, Located]:
        """θ's posterior means and variances, each of shape (listings, K)."""
        local, loadings = self._covariances(self.kernel, leaf, new)
        projections = [one.project(leaf, *own) for one, *own in zip(self.regressions, local, loadings, strict=False)]
        sides = zip(self.regressions, projections, self.kernel.diagonal(new), strict=False)
        variances = np.hstack(
            [regression.covariances(projection, prior) for regression, projection, prior in sides]
        ).clip(min=0)
        return self._means(leaf, local, loadings), variances, Located(new, projections)

    def paired_covariances(self, located: Located, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """θ's posterior covariances between pairs of positions in `located`: shape (pairs, K)."""
        priors = self.kernel(located.features, located.features)[:, left, right]
        sides = zip(self.regressions, located.projections, priors, strict=False)
        return np.hstack([regression.covariances(new, prior, left, right) for regression, new, prior in sides])

    def draws(
        self, new: Features, size: int, chunk: int, generator: np.random.Generator
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Joint draws of θ, as positions in `new` and an array of shape (listings, K, size), `chunk` at a time."""
        chosen = new if len(new) <= EXACT_DRAWS else new.take(generator.permutation(len(new))[: EXACT_DRAWS // 2])
        anchors = [self.moments(leaf, chosen.take(rows))[2] for leaf, rows in self.chunks(chosen, len(chosen))]
        tiers = [
            (side, tier, np.flatnonzero(regression.tier_of == tier) + side)
            for side, regression in enumerate(self.regressions)
            for tier in range(len(regression.tiers))
        ]
        roots = [
            [self.regressions[side].shared_root(anchor.projections[side], tier) for anchor in anchors]
            for side, tier, _ in tiers
        ]

        def with_anchors(located: Located) -> Iterator[np.ndarray]:
            leaf = located.projections[0].neighbourhood
            near = [at for at, anchor in enumerate(anchors) if anchor.projections[0].neighbourhood == leaf]
            priors = {at: self.kernel(located.features, anchors[at].features) for at in near}
            for (side, tier, _), theirs in zip(tiers, roots, strict=True):
                regression, own = self.regressions[side], located.projections[side]
                root = regression.shared_root(own, tier)
                blocks = [root @ other.T for other in theirs]
                for at, prior in priors.items():
                    blocks[at] += regression.local_covariance(own, anchors[at].projections[side], prior[side], tier)
                yield np.hstack(blocks)

        whitenings = [_pseudo_inverse_root(np.vstack(rows)) for rows in zip(*map(with_anchors, anchors), strict=True)]
        shocks = [
            generator.standard_normal((whitening.shape[1], len(outputs) * size), np.float32)
            for whitening, (_, _, outputs) in zip(whitenings, tiers, strict=True)
        ]
        for leaf, rows in self.chunks(new, chunk):
            means, variances, located = self.moments(leaf, new.take(rows))
            drawn = np.repeat(means[..., None].astype(np.float32), size, axis=2)
            for (_, _, outputs), covariance, whitening, shock in zip(
                tiers, with_anchors(located), whitenings, shocks, strict=True
            ):
                loadings = (covariance @ whitening).astype(np.float32)
                drawn[:, outputs] += (loadings @ shock).reshape(len(rows), len(outputs), size)
                if len(chosen) < len(new):
                    own = np.sqrt((variances[:, outputs[0]] - (loadings**2).sum(1)).clip(min=0))[:, None, None]
                    drawn[:, outputs] += own * generator.standard_normal((len(rows), len(outputs), size), np.float32)
            yield rows, drawn

    def _factorise(self, precision: np.ndarray, sides: int) -> list[list[Neighbourhood]]:
        parts: list[list[Neighbourhood]] = [[] for _ in range(sides)]
        for _, rows in members(self._tree, self.features):
            own = self.features.take(rows)
            for part, covariance, loadings in zip(
                parts, self.kernel(own, own), self._loadings(self.kernel, own), strict=False
            ):
                part.append(Neighbourhood.of(rows, covariance, loadings, precision[rows]))
        return parts

    def _choose_inducing(self, precision: np.ndarray) -> None:
        """By pivoted Cholesky, among listings spread evenly over the history's evidence."""
        most = self.kernel.settings.inducing_points
        evidence = np.cumsum(np.sqrt(precision))
        marks = np.linspace(0, evidence.max(initial=0), CANDIDATES * most if len(evidence) else 0, endpoint=False)
        candidates = self.features.take(np.unique(np.searchsorted(evidence, marks)))
        picks = []
        for covariance, count in zip(self.kernel(candidates, candidates), (most, -(-most // 3)), strict=True):
            if not len(candidates):
                picks.append((np.zeros(0, int), np.zeros((0, 0))))
                continue
            root, pivots, rank, _ = dpstrf(covariance.astype(float), lower=True, tol=1e-4 * covariance.max())
            count = min(count, rank)
            picks.append((pivots[:count] - 1, solve_triangular(root[:count, :count], np.eye(count), lower=True).T))
        used = np.unique(np.concatenate([pivots for pivots, _ in picks]))
        self._inducing_listings = candidates.take(used)
        self._inducing = [Inducing(np.searchsorted(used, pivots), whitening) for pivots, whitening in picks]

    def _loadings(self, kernel: Kernel, new: Features) -> list[np.ndarray]:
        if not len(self._inducing_listings):
            return [np.zeros((len(new), 0))] * 2
        covariances = kernel(new, self._inducing_listings)
        return [
            own[:, columns] @ whitening for own, (columns, whitening) in zip(covariances, self._inducing, strict=True)
        ]

    def _covariances(self, kernel: Kernel, leaf: int, new: Features) -> tuple[np.ndarray, list[np.ndarray]]:
        neighbours = self.features.take(self.regressions[0].neighbourhoods[leaf].rows)
        return kernel(new, neighbours), self._loadings(kernel, new)

    def _means(self, leaf: int, local: np.ndarray, loadings: list[np.ndarray]) -> np.ndarray:
        rows = self.regressions[0].neighbourhoods[leaf].rows
        return np.hstack(
            [
                regression.scales
                * (local[side] @ self._weights[side][rows] + loadings[side] @ self._shared[side][leaf])
                for side, regression in enumerate(self.regressions)
            ]
        )


def _pseudo_inverse_root(covariance: np.ndarray) -> np.ndarray:
    values, vectors = eigh(covariance, driver="evd")
    kept = values > 1e-6 * values.max()
    return vectors[:, kept] / np.sqrt(values[kept])
