"""The regression of `regression.py` for very many inputs, by the PIC approximation of Snelson and Ghahramani (2007).

K is taken as ΦΦᵀ + R. Φ, from inducing points, is what all inputs share, and R is the exact remainder within each
neighbourhood. With √W·R·√W = U·Λ·Uᵀ, which is block diagonal, and Dₖ = (I + sₖΛ)⁻¹, Woodbury's identity gives

    Bₖ⁻¹ = U·(Dₖ − sₖ·Dₖ·Ψ·Aₖ⁻¹·Ψᵀ·Dₖ)·Uᵀ,    Ψ = Uᵀ·√W·Φ,    Aₖ = I + sₖ·Ψᵀ·Dₖ·Ψ
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from adapt_kedro.auctions.forecaster.regression import ExactRegression


class Neighbourhood(NamedTuple):
    """The inputs at `rows`, the regression on their R alone, and their Ψ."""

    rows: np.ndarray
    local: ExactRegression
    loadings: np.ndarray

    @classmethod
    def of(
        cls, rows: np.ndarray, covariance: np.ndarray, loadings: np.ndarray, precision: np.ndarray, scales: np.ndarray
    ) -> Self:
        """From their K and Φ."""
        local = ExactRegression.by_eigenvectors(covariance - loadings @ loadings.T, precision, scales)
        return cls(rows, local, local.rotation.T @ (local.root_precision[:, None] * loadings))


class ApproximateRegression:
    def __init__(self, neighbourhoods: list[Neighbourhood], scales: np.ndarray) -> None:
        self.neighbourhoods, self.scales = neighbourhoods, scales
        self._whitening = {scale: self._inverse_root(scale) for scale in np.unique(scales)}

    def solve(self, values: np.ndarray) -> np.ndarray:
        damped = [
            local.damping(self.scales) * (local.rotation.T @ values[rows]) for rows, local, _ in self.neighbourhoods
        ]
        shared = np.sum([part.loadings.T @ own for part, own in zip(self.neighbourhoods, damped, strict=True)], axis=0)
        for scale, whitening in self._whitening.items():
            columns = np.broadcast_to(self.scales == scale, values.shape[1])
            shared[:, columns] = scale * (whitening.T @ (whitening @ shared[:, columns]))
        solved = np.empty_like(values)
        for (rows, local, loadings), own in zip(self.neighbourhoods, damped, strict=True):
            solved[rows] = local.rotation @ (own - local.damping(self.scales) * (loadings @ shared))
        return solved

    def own_variances(self) -> np.ndarray:
        variances = np.empty((sum(len(part.rows) for part in self.neighbourhoods), len(self.scales)))
        for rows, local, loadings in self.neighbourhoods:
            own = local.own_variances()
            for scale, whitening in self._whitening.items():
                shared = local.rotation @ (local.damping(scale) * loadings) @ whitening.T
                own[:, self.scales == scale] += (scale * (shared**2).sum(1) / local.root_precision**2)[:, None]
            variances[rows] = own
        return variances

    def shared_weights(self, weights: np.ndarray) -> list[np.ndarray]:
        """For each neighbourhood, Φᵀ·α over all the others. A posterior mean is s·(φ·this + k·α), with k within it."""
        own = [
            loadings.T @ (local.rotation.T @ (weights[rows] / local.root_precision[:, None]))
            for rows, local, loadings in self.neighbourhoods
        ]
        total = np.sum(own, axis=0)
        return [total - part for part in own]

    def project(self, leaf: int, covariance: np.ndarray, loadings: np.ndarray) -> np.ndarray:
        """Rows v = Uᵀ·√W·r, for new inputs with these `loadings` φ and this `covariance` with their neighbourhood."""
        part = self.neighbourhoods[leaf]
        return (part.local.project(covariance) - loadings @ part.loadings.T).astype(np.float32)

    def shared_root(self, leaf: int, projected: np.ndarray, loadings: np.ndarray, scale: float) -> np.ndarray:
        """Rows √s·L⁻¹·(φ − s·Ψᵀ·D·v), whose inner products are the posterior covariance through the inducing points."""
        part = self.neighbourhoods[leaf]
        unexplained = loadings - scale * (projected * part.local.damping(scale).T) @ part.loadings
        return np.sqrt(scale) * unexplained @ self._whitening[scale].T

    def _inverse_root(self, scale: float) -> np.ndarray:
        """L⁻¹, where L·Lᵀ = A."""
        identity = np.eye(self.neighbourhoods[0].loadings.shape[1])
        roots = (loadings * np.sqrt(scale * local.damping(scale)) for _, local, loadings in self.neighbourhoods)
        precision = sum((root.T @ root for root in roots), identity)
        return solve_triangular(cholesky(precision, lower=True), identity, lower=True)
