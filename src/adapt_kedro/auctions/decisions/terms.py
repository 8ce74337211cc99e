"""The terms of a listing, which a forecast depends on, apart from the user's own columns."""

import pandas as pd

from adapt_kedro.auctions.forecaster.model import Forecaster
from adapt_kedro.auctions.reader import LISTING_COLUMNS
from adapt_kedro.auctions.records import CONFIGURATION


def covariates_of(model: Forecaster) -> list[str]:
    return [name for name in model.configurations if name not in (*CONFIGURATION, "site", "auctions")]


def terms_and_own_columns(model: Forecaster, listings: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The checked terms, numbered from 0 and with a `quantity`; and the other columns, on the listings' index."""
    checked = model.check_listings(listings)
    ours = checked.columns.isin([*LISTING_COLUMNS, *covariates_of(model)])
    terms = checked.loc[:, ours].reset_index(drop=True)
    if "quantity" not in terms:
        terms.insert(terms.columns.get_loc("bids_so_far") + 1, "quantity", 1)
    return terms, checked.loc[:, ~ours]


def apart(terms: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Our columns, and the covariates, whose names are the user's and may be those of results too."""
    ours = terms.columns.isin(LISTING_COLUMNS)
    return terms.loc[:, ours], terms.loc[:, ~ours]
