"""TacTex's Demand Manager: chooses today's bids together with the sales that it plans for the next ten days.

A lot is one of today's requests, or the requests expected for one product on one later day. Lowering a lot's price
raises the units that it is expected to sell. Steps down in price are taken greedily, best extra profit per factory
cycle first, for as long as computers, parts and cycles last. A predicted rise thus holds stock back from today.
"""

from collections.abc import Callable

import numpy as np

from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.agents.schedule import DAYS_TO_DELIVER, PLAN_DAYS, Schedule, claim_in_turn
from adapt_kedro.supply_chain.compiled import compiled
from adapt_kedro.supply_chain.market.messages import Morning
from adapt_kedro.supply_chain.prediction.acceptance import PRICE_GRID, AcceptancePredictor, win_chance
from adapt_kedro.supply_chain.prediction.features import HORIZON, MarketHistory
from adapt_kedro.supply_chain.prediction.trading_day import TradingDay

PriceChange = Callable[[MarketHistory], np.ndarray]

# The prices considered for a product are those that win with these chances.
RUNGS = np.array([0.02, 0.06, 0.12, 0.2, 0.3, 0.4, 0.5, 0.62, 0.75, 0.88, 0.97])
EVERY_PRODUCT = np.arange(rules.PRODUCTS)
TYPICAL_SLACK = int(np.mean(rules.LEAD_DAYS)) - DAYS_TO_DELIVER
DAILY_HOLDING_COST = 0.001
# Rivals react to the same news, so bids win less often than the filter says. A correction learns by how much.
CORRECTION_GAIN, CORRECTION_MEMORY = 0.002, 0.97


class DemandManager:
    def __init__(self, price_change: PriceChange, rng: np.random.Generator, buys_on_prediction: bool = True) -> None:
        self._price_change, self._buys_on_prediction = price_change, buys_on_prediction
        self._acceptance = AcceptancePredictor(rng)
        self._ladder = np.ones((rules.PRODUCTS, len(RUNGS)))
        self._change, self._correction = np.zeros((2, rules.PRODUCTS))
        self._expected_wins: np.ndarray = np.zeros(rules.PRODUCTS)

    def prices(self, morning: Morning, history: MarketHistory, schedule: Schedule, cost: np.ndarray) -> np.ndarray:
        self._acceptance.observe(history.latest)
        curves = self._acceptance.curves()
        self._correct(history.latest)
        self._ladder = np.array([np.interp(-RUNGS, -curve, PRICE_GRID) for curve in curves]) + self._correction[:, None]
        self._change = self._price_change(history)

        # The filter has seen yesterday, so today is already one day into the predicted change.
        requests = morning.requests
        product = requests["product"]
        shift = self._change[product, None] / HORIZON
        price = np.minimum(self._ladder[product] + shift, (requests["reserve"] / rules.BASE_PRICE[product])[:, None])
        offered = requests["quantity"] * schedule.can_fill(requests)
        chance = win_chance(curves, product[:, None], price - shift - self._correction[product, None])
        units = offered[:, None] * chance

        ahead = np.arange(1, min(PLAN_DAYS, rules.LAST_DAY - DAYS_TO_DELIVER - morning.day))
        later_price, later_units = self._later_lots(history, ahead, self._change)
        later_price = later_price - DAILY_HOLDING_COST * np.repeat(ahead, rules.PRODUCTS)[:, None]
        products = np.r_[product, np.tile(EVERY_PRODUCT, len(ahead))]
        later_days = np.repeat(np.minimum(ahead + TYPICAL_SLACK, PLAN_DAYS - 1), rules.PRODUCTS)

        margins = np.vstack([price, later_price]) - cost[products, None]
        lots, extra_units = _steps(products, margins, np.vstack([units, later_units]))
        sold = np.zeros(len(products))
        last_days = np.r_[schedule.last_plan_day(requests), later_days]
        claim_in_turn(lots, extra_units, products, last_days, sold, *schedule.resources)

        # Each request gets the lowest price whose expected units were set aside.
        covered = (units > 0) & (units <= sold[: len(requests), None] + 1e-6)
        self._expected_wins = np.bincount(product, (chance * covered).max(axis=1), rules.PRODUCTS)
        return np.where(covered.any(axis=1), np.where(covered, price, np.inf).min(axis=1), 0)

    def daily_sales(self, history: MarketHistory, cost: np.ndarray) -> np.ndarray:
        """The best use of one day's cycles at the prices and demand expected ten days on."""
        price, units = self._later_lots(history, np.array([HORIZON]), self._change * self._buys_on_prediction)
        lots, extra_units = _steps(EVERY_PRODUCT, price - cost[:, None], units)
        fits = np.cumsum(extra_units * rules.CYCLES[lots]) <= rules.FACTORY_CYCLES
        return np.bincount(lots, extra_units * fits, rules.PRODUCTS)

    def _correct(self, yesterday: TradingDay) -> None:
        surprise = np.bincount(yesterday.product, yesterday.won, rules.PRODUCTS) - self._expected_wins
        self._correction = CORRECTION_MEMORY * self._correction + CORRECTION_GAIN * (surprise + surprise.mean()) / 2

    def _later_lots(
        self, history: MarketHistory, ahead: np.ndarray, change: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Price and expected units by lot (day, then product) and rung."""
        shift = np.outer(np.minimum((ahead + 1) / HORIZON, 1), change)
        price = self._ladder + shift[:, :, None]
        least, most = np.array(rules.RESERVE_PERCENT) / 100
        within_reserve = np.clip((most - price) / (most - least), 0, 1)
        units = rules.MEAN_QUANTITY * history.expected_requests(ahead + 1)[:, :, None] * within_reserve * RUNGS
        return price.reshape(-1, len(RUNGS)), units.reshape(-1, len(RUNGS))


def _steps(products: np.ndarray, margins: np.ndarray, units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lot and the extra units of every profitable step, best first."""
    profit_per_unit, extra_units = np.zeros((2, *units.shape))
    _concave_steps(margins * units, units, profit_per_unit, extra_units)
    lots, _ = steps = np.nonzero(extra_units)
    per_cycle = profit_per_unit[steps] * (rules.BASE_PRICE / rules.CYCLES)[products[lots]]
    order = np.argsort(-per_cycle)
    return lots[order], extra_units[steps][order]


@compiled()
def _concave_steps(profit: np.ndarray, units: np.ndarray, slopes: np.ndarray, extra_units: np.ndarray) -> None:
    """Marks the rising part of each lot's upper hull of profit against units, on which greedy steps are optimal."""
    for lot in range(len(units)):
        rung, earned, sold = -1, 0.0, 0.0
        while True:
            best, steepest = -1, 0.0
            for lower in range(rung + 1, units.shape[1]):
                more = units[lot, lower] - sold
                if more > 1e-9 and profit[lot, lower] - earned > steepest * more:
                    best, steepest = lower, (profit[lot, lower] - earned) / more
            if best < 0:
                break
            slopes[lot, best], extra_units[lot, best] = steepest, units[lot, best] - sold
            rung, earned, sold = best, profit[lot, best], units[lot, best]
