"""Further inputs for our predictor, from the same observations as the 31 features.

A few daily signals are each smoothed at several time scales, and averaged over the products that share a segment, a
CPU or the whole market: shortages travel along parts, and demand along segments.
"""

import numpy as np

from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.prediction.features import SAME_CPU, SAME_SEGMENT, MarketHistory, averaging_matrix

DAILY = ("price", "range", "units", "demand", "sales", "bid_share", "win_share", "own_premium")
TIME_SCALES = np.array([1, 3, 8, 25])
POOLS = {
    "own": np.eye(rules.PRODUCTS),
    "segment": SAME_SEGMENT,
    "cpu": SAME_CPU,
    "market": averaging_matrix(np.zeros(rules.PRODUCTS)),
}
SIGNALS = (
    *(f"{pool}_{signal}_over_{days}" for pool in POOLS for signal in DAILY for days in TIME_SCALES),
    *("reserve_skew", "own_sales_skew", "cycles", "opening", "early", "late", "closing"),
)


class Signals:
    """Give it the history after every day, in order."""

    def __init__(self) -> None:
        # By product, daily signal and time scale.
        self._smoothed = np.zeros((rules.PRODUCTS, len(DAILY), len(TIME_SCALES)))
        self._trading_days = 0

    def advance(self, history: MarketHistory) -> np.ndarray:
        """A row per product and a column per name in SIGNALS."""
        day, price = history.latest, history.price[history.day]

        def total(values: np.ndarray) -> np.ndarray:
            return np.bincount(day.product, values, rules.PRODUCTS)

        def mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
            return total(np.where(weights > 0, values * weights, 0)) / np.maximum(total(weights), 1)

        low, high, midpoint = day.low[day.product], day.high[day.product], price[day.product]
        has_bid, units_won = day.bid > 0, day.quantity * day.won
        daily = (
            price,
            np.fmax(day.high - day.low, 0),
            day.units_requested,
            history.demand[history.day],
            total(units_won),
            mean(has_bid, day.quantity),
            mean(day.won, has_bid),
            mean(day.bid - midpoint, has_bid),
        )
        if day.request_count.any():
            self._trading_days += 1
            # A plain mean until a time scale has that many days behind it.
            rate = 1 / np.minimum(TIME_SCALES, self._trading_days)
            self._smoothed += rate * (np.column_stack(daily)[:, :, None] - self._smoothed)

        # The label starts from the mean price, which these two place within the reported range.
        reserve_skew = mean(np.minimum(day.reserve, high) - midpoint, day.quantity * (day.reserve >= low))
        own_sales_skew = total(np.where(day.won, day.quantity * (day.bid - midpoint), 0)) / np.maximum(
            total(day.quantity * (day.reserve >= low)), 1
        )
        days_left = rules.LAST_DAY - history.day
        phases = np.exp(-np.array([history.day / 8, history.day / 30, days_left / 30, days_left / 8]))
        smoothed = self._smoothed.reshape(rules.PRODUCTS, -1)
        columns = [
            *(pool @ smoothed for pool in POOLS.values()),
            *(reserve_skew, own_sales_skew, rules.CYCLES, np.tile(phases, (rules.PRODUCTS, 1))),
        ]
        return np.column_stack(columns).astype(np.float32)
