"""The schedule that a site would run without a plan."""

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from adapt_kedro.auctions.decisions.side_by_side import moments
from adapt_kedro.auctions.decisions.terms import covariates_of
from adapt_kedro.auctions.forecaster.model import Forecaster
from adapt_kedro.auctions.records import CONFIGURATION

# How an item is usually split among its rules is read from this many of its latest auctions.
LATEST = 100


def recent_auctions(model: Forecaster, terms: pd.DataFrame, item: np.ndarray) -> np.ndarray:
    """How many of its item's latest auctions were of each candidate. Equal candidates share theirs."""
    auctions = model.auctions
    if auctions.empty:
        return np.zeros(len(terms))
    stated = [name for name in covariates_of(model) if name in terms and terms[name].notna().any()]
    keys = [*CONFIGURATION, *stated]
    if "site" in auctions and "site" in terms and (terms["site"] != "").all():
        keys.append("site")
    kind = terms.groupby(keys, dropna=False, observed=True).ngroup().to_numpy()
    kinds = terms[keys].assign(_kind=kind, _item=item).drop_duplicates("_kind")
    latest = auctions[keys].iloc[np.argsort(moments(auctions), kind="stable")].merge(kinds)
    # With no order in time, these are the last rows, which is as good a guess as any.
    latest = latest.groupby("_item").tail(LATEST)
    return np.bincount(latest["_kind"], minlength=len(terms))[kind] / np.bincount(kind)[kind]


def shares(weights: np.ndarray, item: np.ndarray) -> np.ndarray:
    """Each candidate's share of its item; even shares where an item has no weight."""
    weights = np.where(np.bincount(item, weights)[item] > 0, weights, 1)
    return weights / np.bincount(item, weights)[item]


def scaled_to_fit(
    usual: np.ndarray, least: np.ndarray, most: np.ndarray, uses: np.ndarray, limits: np.ndarray
) -> np.ndarray:
    """The usual quantities, within each one's least and most, and cut in proportion until `uses @ q ≤ limits`."""

    def excess(scale: float) -> float:
        return float((uses @ (scale * usual).clip(least, most) - limits).max()) - 1e-6

    scale = 1.0 if excess(1) <= 0 else brentq(excess, 0, 1)
    return (scale * usual).clip(least, most)
