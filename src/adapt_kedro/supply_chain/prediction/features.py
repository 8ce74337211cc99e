"""The 31 features, computed one day at a time from the days seen so far, so that none can use a later day."""

import numpy as np

from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.prediction.demand import DemandModel
from adapt_kedro.supply_chain.prediction.trading_day import TradingDay

HORIZON = 10
LAST_FORECAST_DAY = rules.LAST_DAY - HORIZON
TREND_DAYS = 10

FEATURES = (
    "day",
    *("segment_demand", "segment_demand_trend", "segment_demand_outlook", "segment_demand_change_10"),
    *("total_demand", "total_demand_outlook", "total_demand_change_5", "total_demand_change_10"),
    *("total_demand_change_20", "request_surplus"),
    *("price", "price_range", "price_trend"),
    *(f"price_change_{days}" for days in (1, 2, 5, 10, 20)),
    *(f"price_above_mean_{days}" for days in (5, 10, 20)),
    *("market_price", "market_above_mean_5"),
    *(f"market_change_{days}" for days in (1, 5, 10)),
    *("price_above_market", "price_above_segment", "price_above_same_cpu"),
    "own_win_share",
)


def averaging_matrix(group: np.ndarray) -> np.ndarray:
    """Multiplying by this replaces each product's value with its group's mean."""
    same = group[:, None] == group
    return same / same.sum(axis=1, keepdims=True)


SAME_SEGMENT = averaging_matrix(rules.SEGMENT)
SAME_CPU = averaging_matrix(rules.PRODUCT_PARTS[:, 0])


class MarketHistory:
    """What an agent believes about each day so far. Give it every day from day 0, in order."""

    def __init__(self) -> None:
        self.day = -1
        self.demand_model = DemandModel()
        # By day and product: the midpoint of the reported range, and the mean requests a day.
        self.price = np.ones((rules.DAYS, rules.PRODUCTS))
        self.demand = np.zeros_like(self.price)
        self._first_sale = rules.DAYS
        self.latest: TradingDay

    def observe(self, day: TradingDay) -> None:
        before = self.price[max(self.day, 0)]
        self.day, self.latest = self.day + 1, day
        midpoint = (day.low + day.high) / 2
        sold = ~np.isnan(midpoint)
        if sold.any():
            self._first_sale = min(self._first_sale, self.day)
            # An unsold product is taken to have moved with the others.
            self.price[self.day] = np.where(sold, midpoint, before + (midpoint - before)[sold].mean())
        else:
            self.price[self.day] = before
        self.demand_model.observe(day.request_count)
        self.demand[self.day] = self.expected_requests(0)

    def expected_requests(self, days_ahead: int | np.ndarray) -> np.ndarray:
        """By product, counting from the last day observed."""
        return (self.demand_model.forecast(days_ahead) / rules.SEGMENT_SIZE)[..., rules.SEGMENT]

    def recent(self, series: np.ndarray, days: int) -> np.ndarray:
        """The last `days` rows of a series by day, oldest first, from the first sale on."""
        return series[max(self.day + 1 - days, min(self._first_sale, self.day)) : self.day + 1]

    def change(self, series: np.ndarray, days: int) -> np.ndarray:
        return series[self.day] - self.recent(series, days + 1)[0]

    def price_trend(self) -> np.ndarray:
        """The paper's heuristic: the least-squares slope of the last ten days' prices, continued for ten more."""
        prices = self.recent(self.price, TREND_DAYS)
        time = np.arange(len(prices)) - (len(prices) - 1) / 2
        return HORIZON * (time @ prices) / (time @ time or 1)

    def features(self) -> np.ndarray:
        """A row per product and a column per name in FEATURES."""
        latest, price, demand = self.latest, self.price[self.day], self.demand[self.day]
        outlook = self.expected_requests(HORIZON) - demand
        price_change = {days: self.change(self.price, days) for days in (1, 2, 5, 10, 20)}
        above_mean = {days: price - self.recent(self.price, days).mean(axis=0) for days in (5, 10, 20)}
        columns = (
            self.day,
            *(demand, self.demand_model.trend[rules.SEGMENT], outlook, self.change(self.demand, 10)),
            *(demand.sum(), outlook.sum(), *(self.change(self.demand, days).sum() for days in (5, 10, 20))),
            latest.request_count - demand,
            *(price, np.fmax(latest.high - latest.low, 0), self.price_trend()),
            *price_change.values(),
            *above_mean.values(),
            *(price.mean(), above_mean[5].mean(), *(price_change[days].mean() for days in (1, 5, 10))),
            *(price - price.mean(), price - SAME_SEGMENT @ price, price - SAME_CPU @ price),
            latest.won.sum() / max(len(latest.won), 1),
        )
        return by_product(columns)


def by_product(columns: tuple) -> np.ndarray:
    """A matrix from columns that are each one number or one number a product."""
    matrix = np.empty((rules.PRODUCTS, len(columns)), np.float32)
    for index, column in enumerate(columns):
        matrix[:, index] = column
    return matrix
