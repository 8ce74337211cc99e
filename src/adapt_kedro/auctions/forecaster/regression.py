"""Gaussian regression for many outputs that share their inputs, their noise and, up to a factor, their covariance.

Output k has the prior covariance sₖ·K, and each input is observed with the precision W. K is ΦΦᵀ + R: Φ, from inducing
points, is what all inputs share, and R is the exact remainder within each neighbourhood (the PIC approximation of
Snelson and Ghahramani, 2007). With one neighbourhood and no inducing points, it is exact. With √W·R·√W = U·Λ·Uᵀ,

    Bₖ = I + sₖ·√W·K·√W = U·(Dₖ⁻¹ + sₖ·ΨΨᵀ)·Uᵀ,    Dₖ = (I + sₖΛ)⁻¹,    Ψ = Uᵀ·√W·Φ

so one eigendecomposition serves every output.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, eigh, solve_triangular

Rows = np.ndarray | slice
ALL = slice(None)


class Neighbourhood(NamedTuple):
    """The inputs at `rows`, with their √W, Λ, U and Ψ."""

    rows: np.ndarray
    root_precision: np.ndarray
    eigenvalues: np.ndarray
    eigenvectors: np.ndarray
    loadings: np.ndarray

    @classmethod
    def of(
        cls, rows: np.ndarray, covariance: np.ndarray, loadings: np.ndarray, precision: np.ndarray
    ) -> "Neighbourhood":
        """The dtype of `loadings`, Φ, is that of the work."""
        root = np.sqrt(precision).astype(loadings.dtype)
        remainder = covariance - loadings @ loadings.T if loadings.size else covariance
        values, vectors = eigh(root[:, None] * remainder * root, driver="evd", overwrite_a=True, check_finite=False)
        return cls(rows, root, values.clip(min=0), vectors, vectors.T @ (root[:, None] * loadings))

    def damping(self, scales: np.ndarray) -> np.ndarray:
        """D, with a column for each of `scales`."""
        return (1 / (1 + self.eigenvalues[:, None] * scales)).astype(self.eigenvalues.dtype)


class Projection(NamedTuple):
    """New inputs of one neighbourhood: their Φ, and their part of R with it, as Uᵀ·√W·r."""

    neighbourhood: int
    loadings: np.ndarray
    local: np.ndarray


class Regression:
    def __init__(self, neighbourhoods: list[Neighbourhood], scales: np.ndarray) -> None:
        self.neighbourhoods, self.scales = neighbourhoods, scales
        self.tiers, self.tier_of = np.unique(scales, return_inverse=True)
        self._whitening = [self._inverse_root(scale) for scale in self.tiers]

    def solve(self, values: np.ndarray) -> np.ndarray:
        """Bₖ⁻¹ times column k of `values`. With one output, `values` may have any number of columns."""
        damped = [
            part.damping(self.scales) * (part.eigenvectors.T @ values[part.rows].astype(part.eigenvalues.dtype))
            for part in self.neighbourhoods
        ]
        shared = np.sum([part.loadings.T @ own for part, own in zip(self.neighbourhoods, damped, strict=True)], axis=0)
        for tier, whitening in enumerate(self._whitening):
            columns = np.broadcast_to(self.tier_of == tier, values.shape[1])
            shared[:, columns] = self.tiers[tier] * (whitening.T @ (whitening @ shared[:, columns]))
        solved = np.empty_like(values)
        for part, own in zip(self.neighbourhoods, damped, strict=True):
            solved[part.rows] = part.eigenvectors @ (own - part.damping(self.scales) * (part.loadings @ shared))
        return solved

    def own_variances(self) -> np.ndarray:
        """The posterior variance of each output at the inputs themselves: (1 − diag Bₖ⁻¹) / W."""
        variances = np.empty((sum(len(part.rows) for part in self.neighbourhoods), len(self.tiers)))
        for part in self.neighbourhoods:
            damping = part.damping(self.tiers)
            explained = part.eigenvectors**2 @ (1 - damping)
            for tier, whitening in enumerate(self._whitening):
                shared = part.eigenvectors @ (damping[:, [tier]] * part.loadings) @ whitening.T
                explained[:, tier] += self.tiers[tier] * (shared**2).sum(1)
            variances[part.rows] = explained / part.root_precision[:, None] ** 2
        return variances[:, self.tier_of]

    def shared_weights(self, weights: np.ndarray) -> list[np.ndarray]:
        """For each neighbourhood, Φᵀ·α over all the others. A posterior mean is s·(φ·this + k·α), with k within it."""
        own = [
            part.loadings.T @ (part.eigenvectors.T @ (weights[part.rows] / part.root_precision[:, None]))
            for part in self.neighbourhoods
        ]
        total = np.sum(own, axis=0)
        return [total - part for part in own]

    def project(self, neighbourhood: int, covariance: np.ndarray, loadings: np.ndarray) -> Projection:
        """`covariance` is between the new inputs and the neighbourhood's."""
        part = self.neighbourhoods[neighbourhood]
        # Single precision serves for variances, and this product is most of a large forecast's time.
        local = (covariance * part.root_precision.astype(np.float32)) @ part.eigenvectors.astype(
            np.float32, order="C", copy=False
        )
        return Projection(neighbourhood, loadings, local - loadings @ part.loadings.T if loadings.size else local)

    def covariances(self, new: Projection, prior: np.ndarray, left: Rows = ALL, right: Rows = ALL) -> np.ndarray:
        """Each output's posterior covariance between pairs of new inputs, given their K. By default, its variance."""
        damping = self.neighbourhoods[new.neighbourhood].damping(self.tiers)
        explained = (new.local[left] * new.local[right]) @ damping.astype(new.local.dtype) * self.tiers
        roots = (self.shared_root(new, tier) for tier in range(len(self.tiers)))
        shared = np.column_stack([(root[left] * root[right]).sum(1) for root in roots])
        remainder = prior - (new.loadings[left] * new.loadings[right]).sum(1)
        return (self.tiers * (remainder[:, None] - explained) + shared)[:, self.tier_of]

    def shared_root(self, new: Projection, tier: int) -> np.ndarray:
        """Rows whose inner products are the posterior covariance through the inducing points."""
        part, scale = self.neighbourhoods[new.neighbourhood], self.tiers[tier]
        if not new.loadings.size:
            return new.loadings
        loadings = new.loadings - scale * (new.local * part.damping(scale).T) @ part.loadings
        return np.sqrt(scale) * loadings @ self._whitening[tier].T

    def local_covariance(self, left: Projection, right: Projection, prior: np.ndarray, tier: int) -> np.ndarray:
        """The rest of the posterior covariance, between new inputs of one neighbourhood, given their K."""
        scale = self.tiers[tier]
        damping = (scale * self.neighbourhoods[left.neighbourhood].damping(scale).T).astype(left.local.dtype)
        explained = (left.local * damping) @ right.local.T
        return scale * (prior - left.loadings @ right.loadings.T - explained)

    def _inverse_root(self, scale: float) -> np.ndarray:
        """L⁻¹, where L·Lᵀ = I + s·ΨᵀDΨ."""
        identity = np.eye(self.neighbourhoods[0].loadings.shape[1])
        roots = (part.loadings * np.sqrt(scale * part.damping(np.array(scale))) for part in self.neighbourhoods)
        precision = sum((root.T @ root for root in roots), identity)
        return solve_triangular(cholesky(precision, lower=True), identity, lower=True)
