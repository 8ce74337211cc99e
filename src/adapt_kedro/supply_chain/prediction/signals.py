"""Further inputs for our predictor, from what the agent sees of the customers and, if known, the suppliers.

A few daily signals are each smoothed at several time scales, and averaged over the products that share a segment, a
CPU or the whole market: shortages travel along parts, and demand along segments.
"""

import numpy as np

from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.market.logs import QUOTES
from adapt_kedro.supply_chain.prediction.features import (
    SAME_CPU,
    SAME_SEGMENT,
    MarketHistory,
    averaging_matrix,
    by_product,
)
from adapt_kedro.supply_chain.prediction.trading_day import TradingDay

DAILY = (
    *("price", "range", "units", "demand", "sales", "bid_share", "win_share", "own_premium", "rush_bid_share"),
    *QUOTES,
    "margin",
)
TIME_SCALES = np.array([1, 3, 8, 25])
# The 3-day mean, and how far each mean lies above the next slower one.
VIEWS = ("level", "fast", "medium", "slow")
POOLS = {
    "own": np.eye(rules.PRODUCTS),
    "segment": SAME_SEGMENT,
    "cpu": SAME_CPU,
    "market": averaging_matrix(np.zeros(rules.PRODUCTS)),
}
RUSH_DAYS = 5
# An overbooked supplier can quote any price, and nobody pays it.
HIGHEST_QUOTE = 1.3
SIGNALS = (
    *(f"{pool}_{signal}_{view}" for pool in POOLS for signal in DAILY for view in VIEWS),
    *("reserve_skew", "own_sales_skew", "above_cheapest", "below_dearest", "price_dispersion", "above_own_lowest"),
    *("cycles", "opening", "early", "late", "closing"),
)


class Signals:
    """Give it the history after every day, in order."""

    def __init__(self) -> None:
        # By product, daily signal and time scale.
        self._smoothed = np.zeros((rules.PRODUCTS, len(DAILY), len(TIME_SCALES)))
        self._trading_days = 0
        self._quotes = np.full((len(QUOTES), rules.PRODUCTS), np.nan)

    def advance(self, history: MarketHistory, quotes: np.ndarray) -> np.ndarray:
        """A row per product and a column per name in SIGNALS. `quotes`, by kind and product, are NaN if unknown."""
        self._quotes = np.where(np.isnan(quotes), self._quotes, np.minimum(quotes, HIGHEST_QUOTE))
        if history.latest.request_count.any():
            self._trading_days += 1
            # A plain mean until a time scale has that many days behind it.
            rate = 1 / np.minimum(TIME_SCALES, self._trading_days)
            self._smoothed += rate * (_daily_signals(history, self._quotes)[:, :, None] - self._smoothed)
        views = np.dstack([self._smoothed[:, :, 1], -np.diff(self._smoothed)]).reshape(rules.PRODUCTS, -1)

        price, days_left = history.price[history.day], rules.LAST_DAY - history.day
        others = (
            *_skews(history.latest, price),
            *(price - price.min(), price.max() - price, price.std()),
            price - history.recent(history.price, rules.DAYS).min(axis=0),
            rules.CYCLES,
            *np.exp(-np.array([history.day / 8, history.day / 30, days_left / 30, days_left / 8])),
        )
        return np.hstack([*(pool @ views for pool in POOLS.values()), by_product(others)], dtype=np.float32)


def _daily_signals(history: MarketHistory, quotes: np.ndarray) -> np.ndarray:
    day, price = history.latest, history.price[history.day]
    has_bid = day.bid > 0
    columns = (
        price,
        np.fmax(day.high - day.low, 0),
        day.units_requested,
        history.demand[history.day],
        np.bincount(day.product, day.quantity * day.won, rules.PRODUCTS),
        _mean(day, has_bid, day.quantity),
        _mean(day, day.won, has_bid),
        _mean(day, day.bid - price[day.product], has_bid),
        _mean(day, has_bid, day.lead_days <= RUSH_DAYS),
        *np.nan_to_num(quotes),
        np.nan_to_num(price - quotes[1]),
    )
    return by_product(columns)


def _skews(day: TradingDay, price: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The label starts from the mean price; the reserves and its own sales place that within the reported range."""
    midpoint, could_sell = price[day.product], day.quantity * (day.reserve >= day.low[day.product])
    return (
        _mean(day, np.minimum(day.reserve, day.high[day.product]) - midpoint, could_sell),
        _mean(day, np.where(day.won, day.bid - midpoint, 0), could_sell),
    )


def _mean(day: TradingDay, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """By product, the weighted mean of values by request; 0 where nothing has weight."""
    totals = np.bincount(day.product, np.where(weights > 0, values * weights, 0), rules.PRODUCTS)
    return totals / np.maximum(np.bincount(day.product, weights, rules.PRODUCTS), 1)
