"""What one auction of each listing will earn, and which listings to run more of or drop."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from adapt_kedro.auctions.decisions.terms import apart, terms_and_own_columns
from adapt_kedro.auctions.forecaster.model import Forecaster
from adapt_kedro.auctions.revenue import outlook, per_bid
from adapt_kedro.errors import InputError
from adapt_kedro.files import beside

LIST_MORE, DROP, UNCLEAR, RUNNING = "list more", "drop", "unclear", "running"
# How sure the model must be of a listing's true average profit before it advises anything.
SURE = 0.8


def forecast_revenue(
    model: Forecaster, listings: pd.DataFrame, embeddings: pd.DataFrame | None = None, *, next_bids: int = 10
) -> pd.DataFrame:
    """A row for each listing: the duration, final price, revenue and risk of one auction of it, and what to do.

    The listings' index and own columns are kept. A live auction also gets its chance of ending within `next_bids`.
    """
    if not (next_bids >= 0 and float(next_bids).is_integer()):
        raise InputError(f"next_bids must be a whole number of at least 0, not {next_bids}.")
    terms, own = terms_and_own_columns(model, listings)
    forecast = model.predict(terms, embeddings)
    ours, covariates = apart(terms)
    table, so_far = outlook(ours, forecast), terms["bids_so_far"].to_numpy()
    low, high = (true_profit(table, forecast.log_mean_error, level) for level in (1 - SURE, SURE))
    table["ending_soon_probability"] = np.where(so_far > 0, forecast.cdf(so_far + next_bids), np.nan)
    # Rounded, so that equal listings share a rank whatever the order of the sums behind them.
    table["profit_rank"] = table["expected_profit"].round(6).rank(method="min", ascending=False).astype(np.int64)
    table["advice"] = np.select(
        [so_far > 0, table["extrapolation"], low > 0, high < 0], [RUNNING, UNCLEAR, LIST_MORE, DROP], UNCLEAR
    )
    return beside(beside(table, covariates), own)


def true_profit(table: pd.DataFrame, log_error: np.ndarray, level: float) -> np.ndarray:
    """A quantile of the profit that each row of an `outlook` would average over very many auctions."""
    takings = table["duration_mean"] * per_bid(table)
    return (table["expected_profit"] + takings * np.expm1(log_share_reached(log_error, level))).to_numpy()


def log_share_reached(log_error: np.ndarray, level: float) -> np.ndarray:
    """The log of a quantile of the true takings over the forecast. They are lognormal, with that as their mean."""
    return log_error * (ndtri(level) - log_error / 2)
