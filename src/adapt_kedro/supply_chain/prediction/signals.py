"""Further inputs for our predictors, from what the agent sees of the customers and, if known, the suppliers.

A few daily signals are each smoothed at several time scales, and averaged over the products that share a segment, a
CPU or the whole market: shortages travel along parts, and demand along segments. Others say where demand is heading,
and how prices have answered demand so far in this game. Arrays are by day and product; no day depends on a later one.
"""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.market.logs import QUOTES
from adapt_kedro.supply_chain.prediction.demand_grid import expected_demand
from adapt_kedro.supply_chain.prediction.features import HORIZON, SAME_CPU, SAME_SEGMENT, averaging_matrix
from adapt_kedro.supply_chain.prediction.trading_day import TradingDay

SHAPE = (rules.DAYS, rules.PRODUCTS)
POOLS = {
    "own": np.eye(rules.PRODUCTS),
    "segment": SAME_SEGMENT,
    "cpu": SAME_CPU,
    "market": averaging_matrix(np.zeros(rules.PRODUCTS)),
}
_TRADE = ("price", "range", "requests", "sales", "bid_share", "win_share", "own_premium")
SMOOTHED = {
    "own": (*_TRADE, *QUOTES),
    "segment": ("price", "range", "requests"),
    "cpu": ("price", "range", "bid_share", "win_share", "rush_bid_share"),
    "market": (*_TRADE, "rush_bid_share", "quote_mid"),
}
TIME_SCALES = (1, 3, 8, 25)
# The 3-day mean, and how far each mean lies above the next slower one.
VIEWS = ("level", "fast", "medium", "slow")
DEMAND_POOLS = ("segment", "market")
RUSH_DAYS = 5
RECENT_DAYS = 15
# An overbooked supplier can quote any price, and nobody pays it.
HIGHEST_QUOTE = 1.3
# Added to the variance of requests a product, so that a few alike days give a slope near 0.
SLOPE_CAUTION = 0.3

SIGNALS = (
    *(f"{pool}_{signal}_{view}" for pool, signals in SMOOTHED.items() for signal in signals for view in VIEWS),
    *(f"{pool}_expected_{what}" for pool in DEMAND_POOLS for what in ("now", "rise", "surprise")),
    *(
        f"{pool}_{signal}_response_{what}"
        for pool in DEMAND_POOLS
        for signal in ("price", "bid")
        for what in ("slope", "fit", "target", "daily_slope", "daily_shift")
    ),
    *("reserve_skew", "own_sales_skew", "unhurried_skew", "above_cheapest", "below_dearest", "price_dispersion"),
    *("above_own_lowest", "sold", "has_quotes", "has_bids", "cycles", "opening", "early", "late", "closing"),
)


def game_signals(days: Sequence[TradingDay], price: np.ndarray, quotes: np.ndarray) -> np.ndarray:
    """By day, product and name in SIGNALS. `price` is `MarketHistory`'s; `quotes`, by kind too, are NaN if unknown."""
    game = _Game(days, price)
    daily = _daily_signals(game, _carried_forward(np.minimum(quotes, HIGHEST_QUOTE)))
    columns = [*_smoothed(game, daily), *_demand_and_responses(game, daily), *_others(game, daily)]
    signals = np.empty((len(columns), *SHAPE), np.float32)
    for index, column in enumerate(columns):
        signals[index] = column
    return signals.transpose(1, 2, 0)


class _Game:
    """The days seen, joined, and padded to a whole game so that rounding does not depend on how many there are."""

    def __init__(self, days: Sequence[TradingDay], price: np.ndarray) -> None:
        def by_day(field: str, unknown: float) -> np.ndarray:
            known = np.array([getattr(day, field) for day in days], float)
            return np.pad(known, [(0, rules.DAYS - len(days)), (0, 0)], constant_values=unknown)

        self.price, self.requests = price, by_day("request_count", 0)
        self.low, self.high = by_day("low", np.nan), by_day("high", np.nan)
        self.is_open = self.requests.sum(axis=1) > 0
        # By request.
        product, self.quantity, self.lead_days, self.reserve, self.bid, self.won = (
            np.concatenate([getattr(day, field) for day in days])
            for field in ("product", "quantity", "lead_days", "reserve", "bid", "won")
        )
        self.cell = rules.PRODUCTS * np.repeat(np.arange(len(days)), [len(day.product) for day in days]) + product

    def total(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.cell, values, self.price.size).reshape(SHAPE)

    def mean(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The weighted mean of values by request; 0 where nothing has weight."""
        return self.total(np.where(weights > 0, values * weights, 0)) / np.maximum(self.total(weights), 1)

    def smooth(self, values: np.ndarray, time_scale: int, days: np.ndarray | None = None) -> np.ndarray:
        """The exponential moving average over `days`, by default those with a market; 0 before the first."""
        days = self.is_open if days is None else days
        # The first row stands for "no day yet".
        packed = np.zeros((rules.DAYS + 1, values.shape[1]))
        packed[1 : days.sum() + 1] = values[days]
        return (_moving_average(time_scale) @ packed)[days.cumsum()]


@cache
def _moving_average(time_scale: int) -> np.ndarray:
    """A plain mean until there are `time_scale` days."""
    weights = np.zeros((rules.DAYS + 1, rules.DAYS + 1))
    for count in range(1, len(weights)):
        rate = 1 / min(count, time_scale)
        weights[count] = (1 - rate) * weights[count - 1]
        weights[count, count] = rate
    return weights


def _carried_forward(quotes: np.ndarray) -> np.ndarray:
    latest = np.maximum.accumulate(np.where(np.isnan(quotes), 0, np.arange(rules.DAYS)[:, None]), axis=1)
    return np.nan_to_num(np.take_along_axis(quotes, latest, axis=1))


def _daily_signals(game: _Game, quotes: np.ndarray) -> dict[str, np.ndarray]:
    has_bid = game.bid > 0
    return {
        "price": game.price,
        "range": np.fmax(game.high - game.low, 0),
        "requests": game.requests,
        "sales": game.total(game.quantity * game.won),
        "bid_share": game.mean(has_bid, game.quantity),
        "win_share": game.mean(game.won, has_bid),
        "own_premium": game.mean(game.bid - game.price.take(game.cell), has_bid),
        "rush_bid_share": game.mean(has_bid, game.lead_days <= RUSH_DAYS),
        **dict(zip(QUOTES, quotes, strict=True)),
    }


def _smoothed(game: _Game, daily: dict[str, np.ndarray]) -> Iterator[np.ndarray]:
    views = {}
    for signal, values in daily.items():
        means = np.array([game.smooth(values, time_scale) for time_scale in TIME_SCALES])
        views[signal] = np.array([means[1], *-np.diff(means, axis=0)])
    for pool, signals in SMOOTHED.items():
        for signal in signals:
            yield from views[signal] @ POOLS[pool]


def _demand_and_responses(game: _Game, daily: dict[str, np.ndarray]) -> Iterator[np.ndarray]:
    by_segment = expected_demand(game.requests @ np.eye(len(rules.SEGMENT_SIZE))[rules.SEGMENT], (0, HORIZON))
    now, later = (by_segment / rules.SEGMENT_SIZE[:, None])[:, rules.SEGMENT].transpose(2, 0, 1)
    for pool in DEMAND_POOLS:
        yield from (each @ POOLS[pool] for each in (now, later - now, game.requests - now))

    bids, bid_sum = game.total(game.bid > 0), game.total(np.nan_to_num(game.bid))
    for pool in DEMAND_POOLS:
        requests, coming, price, its_bids = (each @ POOLS[pool] for each in (game.requests, later, game.price, bids))
        bid = np.where(its_bids > 0, bid_sum @ POOLS[pool] / np.maximum(its_bids, 1e-9), price)
        yield from _response(game, requests, coming, price, ~np.isnan(game.low).all(axis=1))
        yield from _response(game, requests, coming, bid, bids.sum(axis=1) > 0)


def _response(
    game: _Game, requests: np.ndarray, coming: np.ndarray, price: np.ndarray, days: np.ndarray
) -> Iterator[np.ndarray]:
    """Lines of price on requests: through the whole game so far, and through the latest day-to-day changes."""

    def line(x: np.ndarray, y: np.ndarray, time_scale: int, days: np.ndarray) -> tuple[np.ndarray, ...]:
        mean_x, mean_y, xx, xy, yy = (game.smooth(each, time_scale, days) for each in (x, y, x * x, x * y, y * y))
        covariance, variance = (
            xy - mean_x * mean_y,
            xx - mean_x**2 + SLOPE_CAUTION / (1 + days.cumsum())[:, None] ** 0.5,
        )
        correlation = covariance / np.sqrt(variance * (yy - mean_y**2 + 1e-5))
        return covariance / variance, correlation, mean_x, mean_y

    slope, correlation, mean_requests, mean_price = line(requests, price, rules.DAYS, days)
    target = np.where(days.cumsum()[:, None] > 0, mean_price + slope * (coming - mean_requests) - price, 0)
    more_requests, rise = (np.diff(each, axis=0, prepend=0) for each in (requests, price))
    daily_slope = line(more_requests, rise, RECENT_DAYS, days & np.r_[False, days[:-1]])[0]
    yield from (slope, correlation, target, daily_slope, daily_slope * (coming - requests))


def _others(game: _Game, daily: dict[str, np.ndarray]) -> Iterator[np.ndarray]:
    # The label starts from the mean price; the reserves and its own sales place that within the reported range.
    price, midpoint = game.price, game.price.take(game.cell)
    could_sell = game.quantity * (game.reserve >= game.low.take(game.cell))
    most = np.minimum(game.reserve, game.high.take(game.cell))
    yield game.mean(most - midpoint, could_sell)
    yield game.mean(np.where(game.won, game.bid - midpoint, 0), could_sell)
    yield game.mean(np.fmin(most, game.bid) - midpoint, could_sell * (game.lead_days > RUSH_DAYS))

    yield price - price.min(axis=1, keepdims=True)
    yield price.max(axis=1, keepdims=True) - price
    yield price.std(axis=1, keepdims=True)
    yield price - np.minimum.accumulate(price)
    yield from (~np.isnan(game.low), daily["quote_mid"] > 0)
    yield np.maximum.accumulate(daily["bid_share"].any(axis=1))[:, None]
    yield rules.CYCLES
    day = np.arange(rules.DAYS)[:, None]
    yield from np.exp(-np.array([day / 8, day / 30, (rules.LAST_DAY - day) / 30, (rules.LAST_DAY - day) / 8]))
