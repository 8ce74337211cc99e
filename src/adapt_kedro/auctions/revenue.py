"""What a duration is worth: the auctioneer takes the fee on every bid, and the winner's final price."""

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


def per_bid(listings: pd.DataFrame) -> np.ndarray:
    """What each bid brings in."""
    return listings["bid_fee"].to_numpy(float) + listings["bid_increment"].to_numpy(float)


def revenue_of(listings: pd.DataFrame, bids: ArrayLike) -> np.ndarray:
    """The revenue of one auction of each listing. The last axis of `bids` runs over the listings."""
    return np.asarray(bids, dtype=float) * per_bid(listings) + listings["fixed_price"].to_numpy(float)


def outlook(listings: pd.DataFrame, durations: Durations) -> pd.DataFrame:
    """Checked `listings`, with the mean and quantiles of their duration, final price and revenue, and their risk."""
    fee, increment, fixed, cost = (
        listings[name].to_numpy() for name in ("bid_fee", "bid_increment", "fixed_price", "cost")
    )
    rounds = {"mean": durations.mean(), **{name: durations.quantile(level) for name, level in LEVELS.items()}}
    lines = {"duration": (1, 0), "final_price": (increment, fixed), "revenue": (fee + increment, fixed)}
    columns = {
        f"{quantity}_{statistic}": slope * value + start
        for quantity, (slope, start) in lines.items()
        for statistic, value in rounds.items()
    }
    # Rounded first, so that revenue equal to the cost to the cent is not a shortfall.
    break_even = np.ceil(((cost - fixed) / (fee + increment)).round(6))
    return listings.assign(
        **columns,
        remaining_bids_mean=rounds["mean"] - listings["bids_so_far"],
        expected_profit=columns["revenue_mean"] - cost,
        shortfall_probability=durations.cdf(break_even - 1),
        extrapolation=durations.extrapolation,
    )
