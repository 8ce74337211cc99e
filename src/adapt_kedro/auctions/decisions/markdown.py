"""The best-looking of several estimates is partly lucky, and the most uncertain is the likeliest to look best.

So a rule that a listing could switch to is promised no more than the average of the rules that cannot be told from it.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from adapt_kedro.auctions.decisions.contest import Contest
from adapt_kedro.auctions.decisions.listings import SURE
from adapt_kedro.auctions.forecaster.forecast import Forecast

# The most rules that are averaged. More, each a little worse, would together outweigh the few that are close.
MOST_POOLED = 10


def log_markdowns(contest: Contest, favourite: np.ndarray) -> np.ndarray:
    """What is taken off each rule's log takings. Nothing is taken off a listed rule, or off an extrapolation."""
    log_mean, merit = np.log(contest.takings), contest.log_takings(1 - SURE)
    promised = log_mean[favourite]
    promised = np.where(favourite == contest.listed, promised, np.minimum(promised, _pooled(contest, favourite)))
    # No rival is promised as much as the favourite. The hair's breadth keeps those at that ceiling in order of merit.
    ceiling = promised - 1e-6 * np.abs(merit[favourite] - merit)
    return np.where(contest.supported & ~contest.as_listed, (log_mean - ceiling).clip(min=0), 0)


def _pooled(contest: Contest, favourite: np.ndarray) -> np.ndarray:
    """The rules' log takings, averaged with weights exp(−z² / 2), where z is the gap to the favourite in errors."""
    log_median = contest.log_takings(0.5)
    z = np.where(contest.is_own(favourite), 0, contest.score(log_median, favourite))
    closest = pd.Series(np.abs(z)).groupby(favourite).rank(method="first").to_numpy() <= MOST_POOLED
    weight = np.where(closest, np.exp(-(z**2) / 2), 0)
    return np.bincount(favourite, weight * log_median)[favourite] / np.bincount(favourite, weight)[favourite]


@dataclass(frozen=True)
class MarkedDown:
    """A forecast whose durations are each `factor` times as long."""

    forecast: Forecast
    factor: np.ndarray

    @property
    def extrapolation(self) -> np.ndarray:
        return self.forecast.extrapolation

    def mean(self) -> np.ndarray:
        return self.factor * self.forecast.mean()

    def cdf(self, n: ArrayLike) -> np.ndarray:
        return self.forecast.cdf(np.floor(n) / self.factor)

    def quantile(self, level: ArrayLike) -> np.ndarray:
        return np.ceil(self.factor * self.forecast.quantile(level))
