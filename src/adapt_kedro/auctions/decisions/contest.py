"""The rules of each listing, set against one another."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import ndtr

from adapt_kedro.auctions.decisions.alternatives import Advice
from adapt_kedro.auctions.decisions.listings import log_share_reached
from adapt_kedro.auctions.forecaster.forecast import Forecast
from adapt_kedro.auctions.revenue import per_bid


@dataclass(frozen=True)
class Contest:
    """Every array has a value for each listing and rule. One of positions gives each row another of its listing."""

    forecast: Forecast
    takings: np.ndarray
    """What the bids of one auction bring in, on average."""
    listed: np.ndarray
    """The position of the listing's own rule."""
    supported: np.ndarray
    side_by_side: np.ndarray

    @classmethod
    def of(cls, options: pd.DataFrame, forecast: Forecast, advice: Advice) -> Self:
        supported = ~forecast.extrapolation & (options["similar_auctions"] >= advice.fewest_auctions).to_numpy()
        takings = (forecast.mean() * per_bid(options)).clip(min=1e-12)
        return cls(forecast, takings, options["listing"].to_numpy() - 1, supported, options["side_by_side"].to_numpy())

    @property
    def as_listed(self) -> np.ndarray:
        return self.is_own(self.listed)

    def is_own(self, positions: np.ndarray) -> np.ndarray:
        return positions == np.arange(len(positions))

    def log_takings(self, level: float) -> np.ndarray:
        """A quantile of the log of the true average takings."""
        return np.log(self.takings) + log_share_reached(self.forecast.log_mean_error, level)

    def any(self, rows: np.ndarray) -> np.ndarray:
        """Whether any rule of the listing is among `rows`."""
        return np.bincount(self.listed, rows)[self.listed] > 0

    def best(self, among: np.ndarray, merit: np.ndarray) -> np.ndarray:
        """The position of the listing's rule of most merit `among` some; or of its own, if it has none of them."""
        return pd.Series(np.where(among, merit, -np.inf)).groupby(self.listed).idxmax().to_numpy(np.int64)[self.listed]

    def score(self, log_takings: np.ndarray, others: np.ndarray, margin: float = 0.0) -> np.ndarray:
        """Each supported rule's lead over another, less a margin, in standard errors. NaN against itself."""
        errors = np.where(others == self.listed, self._errors_to_listed, self._errors(others, others != self.listed))
        return (log_takings - log_takings[others] - margin) / errors

    def chance(self, log_takings: np.ndarray, others: np.ndarray, margin: float = 0.0) -> np.ndarray:
        """The chance that each supported rule truly leads another by the margin."""
        return ndtr(self.score(log_takings, others, margin))

    @cached_property
    def _errors_to_listed(self) -> np.ndarray:
        return self._errors(self.listed, ~self.as_listed)

    def _errors(self, others: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        errors, rows = np.full(len(others), np.nan), np.flatnonzero(wanted & self.supported & ~self.is_own(others))
        errors[rows] = self.forecast.log_ratio_error(rows, others[rows]).clip(min=1e-9)
        return errors
