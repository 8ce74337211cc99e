"""What every agent shares: a Supply Manager, a production schedule, and a seller that makes it who it is."""

from typing import Protocol

import numpy as np

from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.agents.schedule import Schedule
from adapt_kedro.supply_chain.agents.supply_manager import Procurement, SupplyManager
from adapt_kedro.supply_chain.market.messages import Decisions, Morning
from adapt_kedro.supply_chain.prediction.features import MarketHistory
from adapt_kedro.supply_chain.prediction.trading_day import TradingDay

USE_MEMORY = 0.8
# Storage, interest and penalties add this much to the cost of parts.
OVERHEAD = 1.07
# Over the last days parts will not be replaced, so what they once cost stops mattering.
WRITE_OFF_DAYS = 20


class Seller(Protocol):
    """Prices and costs are fractions of the base price."""

    def prices(self, morning: Morning, history: MarketHistory, schedule: Schedule, cost: np.ndarray) -> np.ndarray:
        """A price per request, 0 for no bid. Adds the production that it expects to need to `schedule`."""

    def daily_sales(self, history: MarketHistory, cost: np.ndarray) -> np.ndarray:
        """Units of each product that it would like to sell a day in the coming weeks, given parts at `cost`."""


class Manufacturer:
    def __init__(self, seller: Seller, procurement: Procurement) -> None:
        self._seller = seller
        self._supply = SupplyManager(procurement)
        self._history = MarketHistory()
        self._daily_sales = np.full(rules.PRODUCTS, 0.6 * rules.FACTORY_CYCLES / rules.CYCLES.sum())
        self._requests = self._bids = np.zeros(0, np.int64)

    def act(self, morning: Morning) -> Decisions:
        replies = self._supply.read_offers(morning)
        schedule = Schedule(morning)
        spoken_for = schedule.parts_for_orders - schedule.computers @ rules.BILL_OF_MATERIALS
        if morning.day > 0:
            self._history.observe(TradingDay.from_play(self._requests, self._bids, morning))
            self._bid(morning, schedule)
        self._requests = morning.requests
        inquiries = self._supply.inquiries(morning, self._daily_sales @ rules.BILL_OF_MATERIALS, spoken_for)
        return Decisions(self._bids, schedule.deliveries, schedule.production(), replies, inquiries)

    def _bid(self, morning: Morning, schedule: Schedule) -> None:
        requests, cost = morning.requests, OVERHEAD * self._supply.replacement_cost()
        still_worth = min(1, 0.2 + 0.8 * (rules.LAST_DAY - morning.day) / WRITE_OFF_DAYS)
        prices = self._seller.prices(morning, self._history, schedule, cost * still_worth)
        bids = np.rint(prices * rules.BASE_PRICE[requests["product"]]).astype(np.int64)
        self._bids = np.minimum(bids, requests["reserve"])
        wanted = self._seller.daily_sales(self._history, cost)
        self._daily_sales = USE_MEMORY * self._daily_sales + (1 - USE_MEMORY) * wanted
