"""A forecast of a stated period, in the form in which it is kept until the period's auctions are known."""

from typing import Any

import numpy as np
import pandas as pd

from adapt_kedro.auctions.decisions.batch import Batch
from adapt_kedro.auctions.decisions.recent_average import recent_average
from adapt_kedro.auctions.records import local_times, sites_of
from adapt_kedro.auctions.revenue import kept_share, mean_revenue, revenue_of

ITEM = ["site", "product", "retail_price"]


def to_keep(batch: Batch, total: dict[str, Any]) -> pd.DataFrame:
    """A row for each item: its auctions, and their revenue by the forecast and by the simple average.

    Every row repeats what holds for the whole forecast. `kept_share` is the part of a fee that counted as income, and
    is missing where none was stated. `already_closed` counts the auctions since its `start` that the model had seen.
    """
    listings, forecast, history = batch.merged, batch.forecast, batch.model.auctions
    history = history.assign(site=sites_of(history))
    sites = history["site"].unique()
    listings = listings.assign(site=sites_of(listings).replace("", sites[0] if len(sites) == 1 else ""))
    quantity, start = listings["quantity"].to_numpy(), pd.Timestamp(total["start"])
    each = listings[ITEM].assign(
        auctions=quantity,
        revenue_forecast=quantity * mean_revenue(listings, forecast.mean(), 1 - forecast.no_bid_probability),
        revenue_simple=quantity * revenue_of(listings, _simple_bids(history, listings)),
        kept_share=quantity * kept_share(listings) if "income_per_bid" in listings else np.nan,
    )
    items = each[quantity > 0].groupby(ITEM, observed=True).sum(min_count=1).reset_index()
    closed = history[history["finished"] & history["site"].isin(items["site"])]
    return items.assign(
        kept_share=items["kept_share"] / items["auctions"],
        start=start,
        days=batch.days,
        made=pd.Timestamp.now("UTC"),
        total_p10=total["revenue_p10"],
        total_p90=total["revenue_p90"],
        already_closed=int((local_times(closed) >= start).sum()) if "date" in closed else 0,
    )


def _simple_bids(history: pd.DataFrame, listings: pd.DataFrame) -> np.ndarray:
    # An export may list the newest first, and an update may fill in an earlier week.
    order = [name for name in ("date", "batch", "sequence") if name in history]
    past = history.sort_values(order, kind="stable", na_position="first")
    return np.maximum(recent_average(past, listings)["mean"], listings["bids_so_far"]).to_numpy()
