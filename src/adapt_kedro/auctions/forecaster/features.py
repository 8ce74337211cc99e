"""What the kernels read of a listing. Every amount enters as a ratio to another, so the currency changes nothing."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from adapt_kedro.auctions.records import CONFIGURATION

WORD_COLUMNS = 2**16
# Prices are in the site's usual fees, so that an item stays itself when the fee moves; but only within this factor.
FEE_BAND = 2.0
# How many of a covariate's values stand for all of them, where a listing's own is missing.
TYPICAL_VALUES = 32


class Products(NamedTuple):
    """Each distinct description's hash, its embedding, and the words in it; the last two have unit length."""

    identity: np.ndarray
    embedding: np.ndarray
    words: sparse.csr_array

    @classmethod
    def of(cls, embeddings: pd.DataFrame) -> Self:
        names, vectors = embeddings.index.to_numpy(object), embeddings.to_numpy(np.float32)
        vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-30)
        tokens = pd.Series(names, dtype=object).str.lower().str.findall(r"\w+").explode().dropna()
        column = (pd.util.hash_array(tokens.to_numpy(object)) % WORD_COLUMNS).astype(np.int64)
        row, column = np.divmod(np.unique(tokens.index.to_numpy(np.int64) * WORD_COLUMNS + column), WORD_COLUMNS)
        weight = (np.bincount(row)[row] ** -0.5).astype(np.float32)
        return cls(
            pd.util.hash_array(names), vectors, sparse.csr_array((weight, (row, column)), (len(names), WORD_COLUMNS))
        )


@dataclass(frozen=True)
class Features:
    """One entry a listing."""

    products: Products
    product: np.ndarray
    """A position in `products`."""
    site: np.ndarray
    """A position among the known sites, or beyond them for an unseen one."""
    price: np.ndarray
    """The retail price, in the site's usual fees."""
    held_price: np.ndarray
    """The same, held within the prices that the site has had, so that what was learned at their edge carries on."""
    fee: np.ndarray
    """The fee, in the site's usual fees."""
    increment_share: np.ndarray
    """d / (b + d)."""
    fixed_share: np.ndarray
    """The fixed price over the retail price."""
    covariates: np.ndarray
    """A column each: a number's rank from 0 to 1, or a category's code; NaN where it is missing."""

    def __len__(self) -> int:
        return len(self.product)

    def take(self, rows: np.ndarray | slice) -> Self:
        return type(self)(self.products, *(column[rows] for column in list(vars(self).values())[1:]))


class Covariate(NamedTuple):
    """A column's sorted distinct `values` in the history, and coordinates that are `typical` of its listings.

    Those stand in for a missing value. Where the history itself has missing ones there are none, and missing is a
    category of its own.
    """

    name: str
    values: pd.Index
    typical: np.ndarray

    @classmethod
    def of(cls, column: pd.Series) -> Self:
        known = column.dropna()
        coded = cls(str(column.name), pd.Index(known.unique()).sort_values(), np.zeros(0))
        picks = (np.arange(TYPICAL_VALUES if 0 < len(known) == len(column) else 0) + 0.5) / TYPICAL_VALUES * len(known)
        return coded._replace(typical=np.sort(coded.coordinates(known))[picks.astype(int)])

    @property
    def numeric(self) -> bool:
        return pd.api.types.is_float_dtype(self.values)

    @property
    def ordered(self) -> bool:
        """0 and 1 alone stand for no and yes, which are categories."""
        return self.numeric and not self.values.isin([0, 1]).all()

    @property
    def kind(self) -> Literal["number", "text"] | None:
        return None if self.values.empty else "number" if self.numeric else "text"

    def coordinates(self, column: pd.Series) -> np.ndarray:
        if self.values.empty:
            return np.full(len(column), np.nan)
        if self.ordered:
            ranks = np.interp(column.to_numpy(float), self.values, np.linspace(0, 1, len(self.values)))
            return np.where(column.isna(), np.nan, ranks)
        return np.where(column.isna(), np.nan, _codes(self.values, column))

    def is_unseen(self, column: pd.Series) -> np.ndarray:
        if self.values.empty:
            return column.notna().to_numpy()
        seen = column.between(self.values.min(), self.values.max()) if self.ordered else column.isin(self.values)
        return (column.notna() & ~seen).to_numpy()


@dataclass(frozen=True)
class Encoding:
    """How one history turns listings into features."""

    usual_fees: pd.Series
    """The geometric mean of each site's fees."""
    price_ranges: pd.DataFrame
    """Each site's `min` and `max` retail price."""
    covariates: tuple[Covariate, ...]

    @classmethod
    def of(cls, listings: pd.DataFrame) -> Self:
        """Each column of `listings` beyond the site and the configuration is a covariate."""
        covariates = listings.columns.drop(["site", *CONFIGURATION])
        usual = np.exp(np.log(listings["bid_fee"]).groupby(listings["site"], sort=False).mean())
        ranges = listings.groupby("site")["retail_price"].agg(["min", "max"])
        return cls(usual, ranges, tuple(Covariate.of(listings[name]) for name in covariates))

    def features(self, listings: pd.DataFrame, embeddings: pd.DataFrame) -> Features:
        product, names = pd.factorize(listings["product"])
        retail, fee, increment, fixed = (
            listings[name].to_numpy(float) for name in ("retail_price", "bid_fee", "bid_increment", "fixed_price")
        )
        usual = self.usual_fees.reindex(listings["site"]).to_numpy(float)
        unit = np.where(np.isnan(usual), fee, usual.clip(fee / FEE_BAND, fee * FEE_BAND))
        usual = np.where(np.isnan(usual), fee, usual)
        coordinates = [covariate.coordinates(listings[covariate.name]) for covariate in self.covariates]
        lowest, highest = self.price_ranges.reindex(listings["site"]).to_numpy(float).T
        amounts = retail / unit, np.fmin(np.fmax(retail, lowest), highest) / unit, fee / usual
        # Rounded, so that amounts in another currency give the very same numbers.
        price, held_price, relative_fee = np.round(amounts, 9).clip(min=1e-9)
        increment_share, fixed_share = np.round([increment / (fee + increment), fixed / retail], 9)
        return Features(
            Products.of(embeddings.loc[names]),
            product,
            _codes(self.usual_fees.index, listings["site"]),
            price,
            held_price,
            relative_fee,
            increment_share,
            fixed_share,
            np.column_stack(coordinates) if coordinates else np.zeros((len(listings), 0)),
        )


def _codes(known: pd.Index, column: pd.Series) -> np.ndarray:
    """Positions in `known`, with a further one for each value that it lacks."""
    return known.append(pd.Index(column.dropna().unique()).difference(known)).get_indexer(column)
