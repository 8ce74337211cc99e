"""The best-looking of several estimates is partly lucky, and the most uncertain is the likeliest to look best.

So the rules that a listing could switch to are marked down for both before they are compared with its own.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from adapt_kedro.auctions.forecaster.forecast import Forecast


def luck(log_mean: np.ndarray, log_median: np.ndarray, score: np.ndarray, leader: np.ndarray) -> np.ndarray:
    """For each rule, how far its listing's `leader` lies above the rules that cannot be told from it, in log takings.

    `score` is a rule's gap to the leader in standard errors, and exp(−score² / 2) its weight in their average.
    """
    weight = np.exp(-(score**2) / 2)
    sums = pd.DataFrame({"weight": weight, "takings": weight * log_median}).groupby(leader).transform("sum")
    return (log_mean[leader] - (sums["takings"] / sums["weight"]).to_numpy()).clip(min=0)


@dataclass(frozen=True)
class MarkedDown:
    """A forecast whose durations are each `factor` times as long. `bids` is its mean before that."""

    forecast: Forecast
    bids: np.ndarray
    factor: np.ndarray

    @property
    def extrapolation(self) -> np.ndarray:
        return self.forecast.extrapolation

    def mean(self) -> np.ndarray:
        return self.factor * self.bids

    def cdf(self, n: ArrayLike) -> np.ndarray:
        return self.forecast.cdf(np.floor(n) / self.factor)

    def quantile(self, level: ArrayLike) -> np.ndarray:
        return np.ceil(self.factor * self.forecast.quantile(level))
