"""What a duration is worth: the site keeps its income from every bid, and the winner's final price.

Every figure in money comes from here. An auction that closes with no bid earns nothing and costs nothing.
"""

from typing import Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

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


def income_per_bid(listings: pd.DataFrame) -> np.ndarray:
    """What the site keeps of a bid's fee after free bids, discounts and tax. All of it, unless the table says less."""
    fee = listings["bid_fee"].to_numpy(float)
    if "income_per_bid" not in listings:
        return fee
    given = listings["income_per_bid"].to_numpy(float)
    return np.where(np.isnan(given), fee, given)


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
    return bids * per_bid(listings) + (bids > 0) * listings["fixed_price"].to_numpy(float)


def outlook(listings: pd.DataFrame, durations: Durations, no_bid: ArrayLike = 0.0) -> pd.DataFrame:
    """Checked `listings`, with the mean and quantiles of their duration, final price and revenue, and their risk.

    `durations` are those of auctions that get a bid, and `no_bid` is the chance that one gets none.
    """
    increment, fixed, cost = (listings[name].to_numpy() for name in ("bid_increment", "fixed_price", "cost"))
    sold = np.broadcast_to(1 - np.asarray(no_bid, float), len(listings))
    # For each statistic: the bids, and whether there is a winner to pay.
    outcomes = {"mean": (sold * durations.mean(), sold)}
    for name, level in LEVELS.items():
        among_sold = (level - (1 - sold)) / sold
        outcomes[name] = (np.where(among_sold > 0, durations.quantile(among_sold.clip(min=0)), 0), among_sold > 0)
    lines = {"duration": (1, 0), "final_price": (increment, fixed), "revenue": (per_bid(listings), fixed)}
    columns = {
        f"{quantity}_{statistic}": slope * bids + start * won
        for quantity, (slope, start) in lines.items()
        for statistic, (bids, won) in outcomes.items()
    }
    # Rounded first, so that revenue equal to the cost to the cent is not a shortfall. A bid may bring in nothing.
    break_even = np.ceil(((cost - fixed) / per_bid(listings).clip(min=1e-12)).round(6))
    return listings.assign(
        **columns,
        remaining_bids_mean=columns["duration_mean"] - listings["bids_so_far"],
        expected_profit=columns["revenue_mean"] - sold * cost,
        shortfall_probability=sold * durations.cdf(break_even - 1),
        extrapolation=durations.extrapolation,
    )
