"""Kinds of product, found from their descriptions alone."""

import numpy as np
from threadpoolctl import threadpool_limits

CATEGORIES = 5


def categories_of(vectors: np.ndarray, most: int = CATEGORIES) -> np.ndarray:
    """Each embedding's cluster, by k-means on their directions. The largest cluster is 0."""
    from sklearn.cluster import KMeans
    from sklearn.preprocessing import normalize

    distinct, row = np.unique(normalize(vectors.astype(float)), axis=0, return_inverse=True)
    with threadpool_limits(1):
        cluster = KMeans(min(most, len(distinct)), n_init=10, random_state=0).fit_predict(distinct)[row]
    return np.argsort(np.argsort(-np.bincount(cluster), kind="stable"))[cluster]
