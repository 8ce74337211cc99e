"""Listings and their forecast, made once, from which each listing's figures and the total are read."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from adapt_kedro.auctions.decisions.terms import terms_and_own_columns
from adapt_kedro.auctions.forecaster.forecast import Forecast
from adapt_kedro.auctions.forecaster.model import Forecaster


@dataclass(frozen=True)
class Batch:
    model: Forecaster
    terms: pd.DataFrame
    """The checked listings, in the user's order."""
    own: pd.DataFrame
    """The user's own columns, on the listings' index."""
    dated: pd.DataFrame
    """The same, with the day on which each is taken to run."""
    merged: pd.DataFrame
    """Equal listings as one, sorted, so that neither their order nor how a quantity is split changes any draw."""
    row: np.ndarray
    """Each listing's position in `merged`."""
    forecast: Forecast
    """Of `merged`."""
    days: float | None
    """If the listings are all that the site runs in so many days."""

    @classmethod
    def of(
        cls,
        model: Forecaster,
        listings: pd.DataFrame,
        embeddings: pd.DataFrame | None = None,
        *,
        days: float | None = None,
        day: pd.Timestamp | None = None,
    ) -> Self:
        """`day` is when the listings run that have no date of their own."""
        terms, own = terms_and_own_columns(model, listings)
        dated = terms if day is None else terms.assign(date=terms["date"].fillna(day) if "date" in terms else day)
        merged, row = _merge(dated)
        # The rows themselves are predicted, as their merged quantity may be past the limit of a listing's.
        order = np.argsort(row, kind="stable")
        forecast = model.predict(dated.iloc[order], embeddings, days=days)
        first = np.searchsorted(row[order], np.arange(len(merged)))
        return cls(model, terms, own, dated, merged, row, forecast.take(first), days)


def _merge(terms: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    if "date" in terms:
        terms = terms.assign(date=terms["date"].dt.floor("D"))
    # Neighbours in this order are alike, which the members of a group in a large total should be.
    first = [name for name in ("site", "retail_price") if name in terms]
    equal = terms.groupby([*first, *terms.columns.drop([*first, "quantity"])], dropna=False, observed=True)
    return equal["quantity"].sum().reset_index(), equal.ngroup().to_numpy()
