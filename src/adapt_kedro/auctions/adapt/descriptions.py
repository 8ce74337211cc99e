"""What a network knows of a listing beside its amounts: the product's embedding, and any covariates."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.preprocessing import OneHotEncoder

from adapt_kedro.auctions.records import covariates_of
from adapt_kedro.learning.projection import principal_components

MOST_CATEGORIES = 8

Describe = Callable[[pd.DataFrame], np.ndarray]


def describer(training: pd.DataFrame, embeddings: pd.DataFrame, components: int) -> Describe:
    """A map from configurations to the embedding's principal components, and then the covariates, as numbers."""
    reduce = principal_components(embeddings.loc[training["product"]].to_numpy(), components)
    covariates = {name: _encoder(training[name]) for name in covariates_of(training)}

    def describe(configurations: pd.DataFrame) -> np.ndarray:
        reduced = reduce(embeddings.loc[configurations["product"]].to_numpy())
        return np.hstack([reduced, *(encode(configurations[name]) for name, encode in covariates.items())])

    return describe


def _encoder(seen: pd.Series) -> Callable[[pd.Series], np.ndarray]:
    """A number becomes its centred rank among those `seen`, and a category indicators. A missing value is 0."""
    if seen.dtype.kind != "f":
        categories = OneHotEncoder(sparse_output=False, handle_unknown="ignore", max_categories=MOST_CATEGORIES)
        categories.fit(seen.dropna().to_numpy(str)[:, None])
        return lambda values: categories.transform(values.to_numpy(str)[:, None])
    ranks = (3 * seen.rank() / (seen.count() + 1) - 1.5).groupby(seen).first()
    return lambda values: np.nan_to_num(np.interp(values.to_numpy(float), ranks.index, ranks))[:, None]
