"""Principal components, learned from training rows only."""

from typing import NamedTuple

import numpy as np


class Projection(NamedTuple):
    """Its components are scaled together, so that the first has unit variance. It gives zeros where there are none."""

    mean: np.ndarray
    components: np.ndarray
    scales: np.ndarray

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        return (vectors @ self.components.T - self.mean @ self.components.T) * self.scales


def principal_components(vectors: np.ndarray, count: int) -> Projection:
    # Here, because a saved model projects without scikit-learn, which is slow to import.
    from sklearn.decomposition import PCA

    mean, components, scales = np.zeros(vectors.shape[1]), np.zeros((count, vectors.shape[1])), np.zeros(count)
    if np.ptp(vectors, axis=0).any():
        found = min(count, *vectors.shape)
        fitted = PCA(found, svd_solver="covariance_eigh").fit(vectors.astype(float))
        mean, components[:found], variances = fitted.mean_, fitted.components_, fitted.explained_variance_
        scales[:found] = (variances > 1e-10) / np.sqrt(variances[0])
    return Projection(mean, components, scales)
