"""What a duration is worth: the site keeps its income from every bid, and the winner's final price.

Every figure in money comes from here. An auction that closes with no bid earns nothing and costs nothing.
"""

from typing import Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from adapt_kedro.auctions.records import income_per_bid

# The intervals in every table are 80% ones.
LEVELS = {"p10": 0.1, "p50": 0.5, "p90": 0.9}
ORDINARY, FIXED_PRICE, ALL_OFF = "ordinary", "fixed price", "100% off"


class Durations(Protocol):
    @property
    def extrapolation(self) -> np.ndarray: ...
    def mean(self) -> np.ndarray: ...
    def cdf(self, n: ArrayLike) -> np.ndarray: ...
    def quantile(self, level: ArrayLike) -> np.ndarray: ...


def auction_format(listings: pd.DataFrame) -> np.ndarray:
    """What the winner pays: the price that the bids reached, a fixed one, or nothing."""
    return np.select([listings["fixed_price"] > 0, listings["bid_increment"] == 0], [FIXED_PRICE, ALL_OFF], ORDINARY)


def kept_share(listings: pd.DataFrame) -> np.ndarray:
    return income_per_bid(listings) / listings["bid_fee"].to_numpy(float)


def with_fee(listings: pd.DataFrame, fee: ArrayLike) -> pd.DataFrame:
    """Under another fee, of which the site keeps the same share."""
    fee = np.asarray(fee, float)
    income = {"income_per_bid": fee * kept_share(listings)} if "income_per_bid" in listings else {}
    return listings.assign(bid_fee=fee, **income)


def per_bid(listings: pd.DataFrame) -> np.ndarray:
    """What each bid brings in."""
    return income_per_bid(listings) + listings["bid_increment"].to_numpy(float)


def revenue_of(listings: pd.DataFrame, bids: ArrayLike) -> np.ndarray:
    """The revenue of one auction of each listing. The last axis of `bids` runs over the listings."""
    bids = np.asarray(bids, dtype=float)
    return mean_revenue(listings, bids, bids > 0)


def mean_revenue(listings: pd.DataFrame, bids: np.ndarray, sold: np.ndarray) -> np.ndarray:
    """From the mean of the bids and of the items sold, as an auction with no bid has no winner to pay a fixed price."""
    return bids * per_bid(listings) + sold * listings["fixed_price"].to_numpy(float)


def outlook(listings: pd.DataFrame, durations: Durations) -> pd.DataFrame:
    """Checked `listings`, with the mean and quantiles of their duration, final price and revenue, and their risk."""
    increment, fixed, cost = (listings[name].to_numpy() for name in ("bid_increment", "fixed_price", "cost"))
    unsold = durations.cdf(0)
    bids = {"mean": durations.mean(), **{name: durations.quantile(level) for name, level in LEVELS.items()}}
    sold = {"mean": 1 - unsold, **{name: bids[name] > 0 for name in LEVELS}}
    columns = {
        **{f"duration_{name}": bids[name] for name in bids},
        **{f"final_price_{name}": bids[name] * increment + sold[name] * fixed for name in bids},
        **{f"revenue_{name}": mean_revenue(listings, bids[name], sold[name]) for name in bids},
    }
    # Rounded first, so that revenue equal to the cost to the cent is not a shortfall. A bid may bring in nothing.
    break_even = np.ceil(((cost - fixed) / per_bid(listings).clip(min=1e-12)).round(6))
    return listings.assign(
        **columns,
        remaining_bids_mean=bids["mean"] - listings["bids_so_far"],
        expected_profit=columns["revenue_mean"] - sold["mean"] * cost,
        shortfall_probability=(durations.cdf(break_even - 1) - unsold).clip(min=0),
        extrapolation=durations.extrapolation,
    )
