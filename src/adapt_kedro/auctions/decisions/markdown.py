"""The best-looking of several estimates is partly lucky, and the most uncertain is the likeliest to look best.

So a rule that a listing could switch to is promised no more than the average of the rules that cannot be told from it.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from adapt_kedro.auctions.forecaster.forecast import Forecast

# The most rules that are averaged. More, each a little worse, would together outweigh the few that are close.
MOST_POOLED = 10


def pooled(log_mean: np.ndarray, log_median: np.ndarray, score: np.ndarray, leader: np.ndarray) -> np.ndarray:
    """For each rule, the log takings of its listing's `leader`, lowered to those of the rules that are as good.

    `score` is a rule's gap to the leader in standard errors, and exp(−score² / 2) its weight in their average.
    """
    closest = pd.Series(np.abs(score)).groupby(leader).rank(method="first").to_numpy() <= MOST_POOLED
    weight = closest * np.exp(-(score**2) / 2)
    sums = pd.DataFrame({"weight": weight, "takings": weight * log_median}).groupby(leader).transform("sum")
    return np.minimum(log_mean[leader], (sums["takings"] / sums["weight"]).to_numpy())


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
