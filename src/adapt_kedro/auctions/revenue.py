"""What a duration is worth: the auctioneer takes the fee on every bid, and the winner's final price."""

from typing import Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

# The intervals in every table are 80% ones.
LEVELS = {"p10": 0.1, "p50": 0.5, "p90": 0.9}


class Durations(Protocol):
    @property
    def extrapolation(self) -> np.ndarray: ...
    def mean(self) -> np.ndarray: ...
    def cdf(self, n: ArrayLike) -> np.ndarray: ...
    def quantile(self, level: ArrayLike) -> np.ndarray: ...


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
