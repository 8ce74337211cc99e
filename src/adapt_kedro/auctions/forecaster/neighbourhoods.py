"""A tree that sorts listings into neighbourhoods of like ones: by site, then by meaning, then by amounts."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np

from adapt_kedro.auctions.forecaster.features import Features

# Products from which a split's direction is estimated.
SAMPLE = 512

Coordinate = Callable[[Features], np.ndarray]


class Split(NamedTuple):
    coordinate: Coordinate
    threshold: float
    below: "Split | int"
    above: "Split | int"


def grow(features: Features, most: int, numbers: Iterator[int] | None = None) -> Split | int:
    """A tree whose leaves are numbered from 0, and hold at most `most` of `features` each."""
    numbers = numbers or count()
    if len(features) > most:
        for coordinate in _coordinates(features):
            values = coordinate(features)
            ordered = np.sort(values)
            gaps = np.diff(ordered)
            if gaps.max() > 1e-6:
                # A wide gap near the middle, so that close neighbours stay together and the tree stays shallow.
                balance = np.minimum(np.arange(1, len(values)), np.arange(len(values) - 1, 0, -1)) / len(values)
                cut = np.argmax(np.where(gaps > 1e-6, np.sqrt(gaps) * balance**4, 0))
                threshold = float(ordered[cut] + gaps[cut] / 2)
                sides = (grow(features.take(side), most, numbers) for side in (values < threshold, values >= threshold))
                return Split(coordinate, threshold, *sides)
    return next(numbers)


def members(tree: Split | int, features: Features, rows: np.ndarray | None = None) -> Iterator[tuple[int, np.ndarray]]:
    """Each leaf that holds any of `features`, with their positions."""
    rows = np.arange(len(features)) if rows is None else rows
    if not len(rows):
        return
    if isinstance(tree, int):
        yield tree, rows
        return
    below = tree.coordinate(features.take(rows)) < tree.threshold
    for branch, side in ((tree.below, below), (tree.above, ~below)):
        yield from members(branch, features, rows[side])


def _coordinates(features: Features) -> Iterator[Coordinate]:
    yield partial(_plain, 0)
    products = np.unique(features.product)
    sample = features.products.embedding[products[:: -(-len(products) // SAMPLE)]].astype(float)
    if len(sample) > 1 and sample.shape[1]:
        centred = sample - sample.mean(0)
        direction = centred[np.argmax((centred**2).sum(1))]
        for _ in range(8):
            direction = centred.T @ (centred @ direction)
            direction /= np.linalg.norm(direction) or 1
        yield partial(_along, direction)
    for column in range(1, 6 + features.covariates.shape[1]):
        yield partial(_plain, column)


def _along(direction: np.ndarray, features: Features) -> np.ndarray:
    products, row = np.unique(features.product, return_inverse=True)
    return (features.products.embedding[products] @ direction)[row]


def _plain(column: int, features: Features) -> np.ndarray:
    name = features.products.identity[features.product] / 2**64
    amounts = np.log(features.price), features.fee, features.increment_share, features.fixed_share
    return np.nan_to_num([features.site, name, *amounts, *features.covariates.T][column], nan=-1)
