"""Supply as the peers read it: log((an item's auctions in a period + 1) / its usual such number)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from adapt_kedro.auctions.experiments.timing import clock_of
from adapt_kedro.auctions.records import sites_of

PERIOD_DAYS = 7
# Without dates, a period is this many successive auctions, or a tenth of a short history.
PERIOD_AUCTIONS = 1000


def items_of(listings: pd.DataFrame) -> np.ndarray:
    parts = sites_of(listings), listings["product"], listings["retail_price"].astype(float)
    return (parts[0].astype(str) + "\0" + parts[1].astype(str) + "\0" + parts[2].astype(str)).to_numpy(object)


def ages_of(history: pd.DataFrame) -> np.ndarray:
    """How many periods before the latest each auction ended. All are 0 in a history with no order."""
    clock = clock_of(history)
    if clock == "date":
        ages = (history[clock].max() - history[clock]) / pd.Timedelta(days=PERIOD_DAYS)
    elif clock:
        ages = (history[clock].rank(ascending=False) - 1) / _period_auctions(history)
    else:
        return np.zeros(len(history))
    return np.floor(ages.fillna(ages.median()).to_numpy(float))


@dataclass(frozen=True)
class Supply:
    usual: pd.Series
    """Each known item's mean of log(auctions + 1) over the periods."""
    past: np.ndarray
    """The supply at each auction of the history."""
    period_auctions: int | None
    """None where periods are weeks."""

    @classmethod
    def of(cls, history: pd.DataFrame) -> Self:
        item, items = pd.factorize(items_of(history))
        period, _ = pd.factorize(ages_of(history))
        counts = pd.crosstab(item, period).to_numpy(float)
        size = None if clock_of(history) == "date" else _period_auctions(history)
        logs = np.log1p(counts * size / counts.sum(0) if size else counts)
        usual = logs.mean(1)
        return cls(pd.Series(usual, items), logs[item, period] - usual[item], size)

    def of_schedule(self, listings: pd.DataFrame, days: float) -> np.ndarray:
        """`listings` are all that the site runs in `days`. Without dates, only their shares count."""
        items, quantity = items_of(listings), listings.get("quantity", pd.Series(1, listings.index)).astype(float)
        periods = quantity.sum() / self.period_auctions if self.period_auctions else days / PERIOD_DAYS
        counts = quantity.groupby(items).transform("sum").to_numpy() / periods
        return np.log1p(counts) - self.usual.reindex(items, fill_value=0.0).to_numpy()


def _period_auctions(history: pd.DataFrame) -> int:
    return min(PERIOD_AUCTIONS, max(1, len(history) // 10))
