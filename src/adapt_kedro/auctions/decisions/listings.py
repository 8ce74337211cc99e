"""What each listing will earn, and which to run more of or drop."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtri

from adapt_kedro.auctions.decisions.batch import Batch
from adapt_kedro.auctions.decisions.terms import apart
from adapt_kedro.auctions.forecaster.model import Forecaster
from adapt_kedro.auctions.revenue import outlook, per_bid
from adapt_kedro.errors import InputError
from adapt_kedro.files import beside

LIST_MORE, DROP, KEEP, UNCLEAR, RUNNING = "list more", "drop", "keep", "unclear", "running"
# How sure the model must be of what an auction adds before it advises anything.
SURE = 0.8


def forecast_revenue(
    model: Forecaster,
    listings: pd.DataFrame,
    embeddings: pd.DataFrame | None = None,
    *,
    days: float | None = None,
    next_bids: int = 10,
) -> pd.DataFrame:
    """A row for each listing: the duration, final price, revenue and risk of one auction of it, and what to do.

    With `days`, the listings are all that the site runs in that time. Their index and own columns are kept. A live
    auction also gets its chance of ending within `next_bids`.
    """
    return each_listing(Batch.of(model, listings, embeddings, days=days), next_bids)


def each_listing(batch: Batch, next_bids: int = 10) -> pd.DataFrame:
    if not (next_bids >= 0 and float(next_bids).is_integer()):
        raise InputError(f"next_bids must be a whole number of at least 0, not {next_bids}.")
    merged, so_far = apart(batch.merged)[0], batch.merged["bids_so_far"].to_numpy()
    figures = outlook(merged, batch.forecast)
    figures["ending_soon_probability"] = np.where(so_far > 0, batch.forecast.cdf(so_far + next_bids), np.nan)
    figures["profit_of_one_more"], figures["advice"] = _advise(figures, batch)
    ours, covariates = apart(batch.terms)
    table = ours.join(figures.drop(columns=merged.columns).iloc[batch.row].reset_index(drop=True))
    table["total_revenue"] = table["quantity"] * table["revenue_mean"]
    table["total_profit"] = table["quantity"] * table["expected_profit"]
    # Rounded, so that equal listings share a rank whatever the order of the sums behind them.
    table["profit_rank"] = table["total_profit"].round(6).rank(method="min", ascending=False).astype(np.int64)
    return beside(beside(table, covariates), batch.own)


def true_profit(table: pd.DataFrame, log_error: np.ndarray, level: float) -> np.ndarray:
    """A quantile of the profit that each row of an `outlook` would average over very many auctions."""
    takings = table["duration_mean"] * per_bid(table)
    return (table["expected_profit"] + takings * np.expm1(log_share_reached(log_error, level))).to_numpy()


def log_share_reached(log_error: np.ndarray, level: float) -> np.ndarray:
    """The log of a quantile of the true takings over the forecast. They are lognormal, with that as their mean."""
    return log_error * (ndtri(level) - log_error / 2)


def _advise(figures: pd.DataFrame, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    """What one more auction adds to the batch's profit; and the advice, from that and from what the last one adds."""
    supply, live = batch.forecast.supply, figures["bids_so_far"].to_numpy() > 0
    # Listings that are not the whole schedule come on top of, or in place of, an item's usual auctions.
    count = supply.quantity if batch.days else np.maximum(supply.quantity, supply.usual)
    one_more, more_error = _added_profit(figures, batch, count)
    last, last_error = _added_profit(figures, batch, (count - 1).clip(min=0))
    margin = ndtri(SURE)
    advice = {
        RUNNING: live,
        UNCLEAR: figures["extrapolation"].to_numpy(),
        LIST_MORE: one_more > margin * more_error,
        DROP: last < -margin * last_error,
        KEEP: (one_more < -margin * more_error) & (last > margin * last_error),
    }
    return np.where(live, np.nan, one_more), np.select(list(advice.values()), list(advice), UNCLEAR)


def _added_profit(figures: pd.DataFrame, batch: Batch, count: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What an auction adds to `count` others of its item, and the standard error of that.

    added = takings · f(count + 1) − count · the others' takings · (f(count) − f(count + 1)) + fixed price − cost

    f is the factor that the item's number of auctions puts on the bids of each.
    """
    supply, quantity = batch.forecast.supply, figures["quantity"].to_numpy()
    takings = figures["duration_mean"].to_numpy() * per_bid(figures)
    of_item = np.bincount(supply.item, quantity * takings)[supply.item]
    others = np.where(supply.quantity > 0, of_item / supply.quantity.clip(min=1), takings)
    # As in a whole schedule, where a further auction dilutes the others even if the item is scarce.
    whole = replace(supply, whole=True)
    step, before = whole.crowding(count + 1) - whole.crowding(count), supply.factor(count)
    after = before * np.exp(supply.elasticity * step)
    gained = takings * after - count * others * (before - after)
    error = np.hypot(gained * batch.forecast.log_mean_error, count * others * after * step * supply.elasticity_error)
    return figures["expected_profit"].to_numpy() - takings + gained, error
