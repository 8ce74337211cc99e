"""Gaussian regression for many outputs that share their inputs, their noise and, up to a factor, their covariance.

Output k has the prior covariance sₖ·K, and each input is observed with the precision W. As in Rasmussen and Williams
(2006), section 3.4.3, everything goes through

    Bₖ = I + sₖ·√W·K·√W,    Bₖ⁻¹ = U·Dₖ·Uᵀ

For several outputs √W·K·√W = U·Λ·Uᵀ and Dₖ = (I + sₖΛ)⁻¹, so one eigendecomposition serves them all. For one, the
cheaper Cholesky factor B = L·Lᵀ gives U = L⁻ᵀ and Λ = 0.
"""

from typing import NamedTuple, Protocol, Self

import numpy as np
from scipy.linalg import cholesky, eigh
from scipy.linalg.lapack import dtrtri

# K has single precision. This share of its diagonal keeps B positive definite under millions of auctions.
JITTER = 1e-5


class Regression(Protocol):
    def solve(self, values: np.ndarray) -> np.ndarray:
        """Bₖ⁻¹ times column k of `values`. With one output, `values` may have any number of columns."""

    def own_variances(self) -> np.ndarray:
        """The posterior variance of each output at the inputs themselves: (1 − diag Bₖ⁻¹) / W."""


class ExactRegression(NamedTuple):
    """√W, s, Λ and U. The dtype of U is that of the work."""

    root_precision: np.ndarray
    scales: np.ndarray
    eigenvalues: np.ndarray
    rotation: np.ndarray

    @classmethod
    def of(cls, covariance: np.ndarray, precision: np.ndarray, scales: np.ndarray, dtype: type = np.float64) -> Self:
        if len(scales) > 1 or not len(precision):
            return cls.by_eigenvectors(covariance, precision, scales, dtype)
        root = np.sqrt(precision)
        system = scales[0] * root[:, None] * covariance * root
        np.fill_diagonal(system, 1 + system.diagonal() * (1 + JITTER))
        inverse = dtrtri(cholesky(system.T, overwrite_a=True, check_finite=False), overwrite_c=True)[0]
        return cls(root, scales, np.zeros(len(root), dtype), inverse.astype(dtype, copy=False))

    @classmethod
    def by_eigenvectors(
        cls, covariance: np.ndarray, precision: np.ndarray, scales: np.ndarray, dtype: type = np.float64
    ) -> Self:
        root = np.sqrt(precision).astype(dtype)
        values, vectors = eigh(root[:, None] * covariance * root, driver="evd", overwrite_a=True, check_finite=False)
        return cls(root, scales, values.clip(min=0), vectors)

    def damping(self, scales: np.ndarray | float) -> np.ndarray:
        """D, with a column for each of `scales`."""
        return (1 / (1 + self.eigenvalues[:, None] * scales)).astype(self.rotation.dtype)

    def solve(self, values: np.ndarray) -> np.ndarray:
        rotated = self.rotation.T @ values.astype(self.rotation.dtype)
        return self.rotation @ (self.damping(self.scales) * rotated)

    def own_variances(self) -> np.ndarray:
        return (1 - self.rotation**2 @ self.damping(self.scales)).clip(min=0) / self.root_precision[:, None] ** 2

    def project(self, covariance: np.ndarray) -> np.ndarray:
        """Rows v = Uᵀ·√W·k, from the `covariance` k of new inputs with these."""
        # Single precision serves for variances, and this product is most of a large forecast's time.
        return (covariance * self.root_precision.astype(np.float32)) @ self.rotation.astype(np.float32, copy=False)

    def variances(self, new: np.ndarray, prior: np.ndarray) -> np.ndarray:
        """sₖ·k(x, x) − sₖ²·vᵀ·Dₖ·v, for each projection v in `new` and each output."""
        return self.scales * (prior[:, None] - self.scales * (new**2 @ self.damping(self.scales).astype(np.float32)))

    def covariance(self, left: np.ndarray, right: np.ndarray, prior: np.ndarray, scale: float) -> np.ndarray:
        """s·k(x, x′) − s²·vᵀ·D·v′, between two sets of projections, for an output with this `scale`."""
        damped = left * (scale * self.damping(scale).T).astype(np.float32)
        return np.float32(scale) * (prior - damped @ right.T)
