"""Principal components, learned from training rows only."""

from collections.abc import Callable

import numpy as np
from sklearn.decomposition import PCA


def principal_components(vectors: np.ndarray, count: int) -> Callable[[np.ndarray], np.ndarray]:
    """A map to `count` components, scaled together so that the first has unit variance; zeros where there are none."""
    if not np.ptp(vectors, axis=0).any():
        return lambda values: np.zeros((len(values), count))
    fitted = PCA(min(count, *vectors.shape), svd_solver="covariance_eigh").fit(vectors.astype(float))
    variances = fitted.explained_variance_
    scales = (variances > 1e-10) / np.sqrt(variances[0])
    return lambda values: np.pad(fitted.transform(values) * scales, ((0, 0), (0, count - len(scales))))
