"""What a network knows of a listing beside its amounts: the product's embedding, and any covariates."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from adapt_kedro.auctions.records import covariates_of
from adapt_kedro.learning.projection import Projection, principal_components
from adapt_kedro.learning.states import State

MOST_CATEGORIES = 8


@dataclass(frozen=True)
class Describer:
    """A map from configurations to the embedding's principal components, and then the covariates, as numbers."""

    projection: Projection
    covariates: dict[str, State]
    """For each, the `values` seen in training, and their `codes`: a centred rank, or a row of indicators."""

    @classmethod
    def of(cls, training: pd.DataFrame, embeddings: pd.DataFrame, components: int) -> Self:
        projection = principal_components(embeddings.loc[training["product"]].to_numpy(), components)
        return cls(projection, {name: _learn_codes(training[name]) for name in covariates_of(training)})

    def __call__(self, configurations: pd.DataFrame, embeddings: pd.DataFrame) -> np.ndarray:
        reduced = self.projection(embeddings.loc[configurations["product"]].to_numpy())
        given = configurations.reindex(columns=list(self.covariates))
        return np.hstack([reduced, *(_encode(given[name], **seen) for name, seen in self.covariates.items())])

    @property
    def width(self) -> int:
        return len(self.projection.scales) + sum(seen["codes"][0].size for seen in self.covariates.values())

    def to_state(self) -> State:
        return {"projection": self.projection._asdict(), "covariates": self.covariates}

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(Projection(**state["projection"]), state["covariates"])


def describer(training: pd.DataFrame, embeddings: pd.DataFrame, components: int) -> Callable[..., np.ndarray]:
    """A `Describer` for products that are all among `embeddings`."""
    return partial(Describer.of(training, embeddings, components), embeddings=embeddings)


def _learn_codes(seen: pd.Series) -> State:
    from sklearn.preprocessing import OneHotEncoder

    if seen.dtype.kind == "f":
        ranks = (3 * seen.rank() / (seen.count() + 1) - 1.5).groupby(seen).first()
        return {"values": ranks.index.to_numpy(float), "codes": ranks.to_numpy()}
    names = seen.dropna().to_numpy(str)
    encoder = OneHotEncoder(sparse_output=False, max_categories=MOST_CATEGORIES).fit(names[:, None])
    return {"values": np.unique(names).tolist(), "codes": encoder.transform(np.unique(names)[:, None])}


def _encode(given: pd.Series, values: np.ndarray | list[str], codes: np.ndarray) -> np.ndarray:
    """A missing value, or a category that was never seen, is 0."""
    if codes.ndim == 1:
        numbers = given.to_numpy(float, na_value=np.nan)
        return np.nan_to_num(np.interp(numbers[:, None], np.asarray(values), codes))
    position = pd.Index(values).get_indexer(given.to_numpy(str))
    return codes[position] * (position >= 0)[:, None]
