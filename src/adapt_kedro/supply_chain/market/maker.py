"""One maker's factory, warehouse, order book and bank account, as the game keeps them."""

from dataclasses import dataclass

import numpy as np

from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.compiled import compiled
from adapt_kedro.supply_chain.market.messages import REQUEST, copy_of

ACCOUNTS = ("revenue", "parts", "penalties", "storage", "interest")


@dataclass(frozen=True)
class Rates:
    """Daily rates, the same for all makers."""

    debt: float
    deposit: float
    storage: float

    @classmethod
    def draw(cls, rng: np.random.Generator) -> "Rates":
        debt, storage = round(rng.uniform(6, 12)), round(rng.uniform(25, 50))
        return cls(debt / 100 / rules.DAYS, debt // 2 / 100 / rules.DAYS, (1 + storage / 100) ** (1 / rules.DAYS) - 1)


class Maker:
    def __init__(self, rates: Rates) -> None:
        self.rates = rates
        self.balance = 0.0
        # Signed totals: costs are negative.
        self.ledger = dict.fromkeys(ACCOUNTS, 0.0)
        self.parts = np.zeros(rules.PARTS, np.int64)
        self.computers, self.built, self.delivered = np.zeros((3, rules.PRODUCTS), np.int64)
        self.orders = np.zeros(0, REQUEST)
        self.cancelled_value = 0
        self._receivable = np.zeros(rules.DAYS)

    def book(self, account: str, amount: float) -> None:
        self.ledger[account] += float(amount)
        self.balance += float(amount)

    def take_orders(self, orders: np.ndarray) -> None:
        self.orders = copy_of(self.orders, orders)

    def receive(self, parts: np.ndarray, bill: float) -> None:
        self.parts += parts
        self.book("parts", -bill)

    def run_factory(self, day: int, deliveries: np.ndarray, production: np.ndarray) -> None:
        """Yesterday's plan: deliveries, then production. A line that lacks anything does not run."""
        is_open = ~deliveries
        _deliver(day, self.orders, is_open, self.computers, self.delivered, self._receivable)
        self._fine_late_orders(day, is_open)
        _produce(production, self.parts, self.computers, self.built)

    def _fine_late_orders(self, day: int, is_open: np.ndarray) -> None:
        days_late = day - self.orders["due"]
        self.book("penalties", -(self.orders["penalty"] @ (days_late > 0)))
        cancelled = is_open & (days_late >= rules.MOST_PENALTIES)
        self.cancelled_value += (self.orders["quantity"] * self.orders["price"]) @ cancelled
        self.orders = self.orders.compress(is_open & ~cancelled)

    def settle(self, day: int) -> None:
        """The day's interest, storage and payments from customers."""
        self.book("interest", self.balance * (self.rates.deposit if self.balance > 0 else self.rates.debt))
        stock_value = self.parts @ rules.PART_BASE_PRICE + self.computers @ rules.BASE_PRICE
        self.book("storage", -stock_value * self.rates.storage)
        self.book("revenue", self._receivable[day])

    def close(self) -> None:
        """At the end, an undelivered order pays what is left of its penalties."""
        paid = np.maximum(rules.LAST_DAY - self.orders["due"], 0)
        self.book("penalties", -(self.orders["penalty"] @ (rules.MOST_PENALTIES - paid)))


@compiled()
def _deliver(
    day: int,
    orders: np.ndarray,
    is_open: np.ndarray,
    computers: np.ndarray,
    delivered: np.ndarray,
    receivable: np.ndarray,
) -> None:
    """Ships each order that is not `is_open`, or marks it open again if the computers are not there."""
    for index in np.flatnonzero(~is_open):
        order = orders[index]
        product, quantity = order["product"], order["quantity"]
        is_open[index] = quantity > computers[product]
        if not is_open[index]:
            computers[product] -= quantity
            delivered[product] += quantity
            receivable[min(max(order["due"], day), rules.LAST_DAY)] += quantity * order["price"]


@compiled()
def _produce(production: np.ndarray, parts: np.ndarray, computers: np.ndarray, built: np.ndarray) -> None:
    cycles = rules.FACTORY_CYCLES
    for product, units in enumerate(production):
        possible = cycles // rules.CYCLES[product]
        for part in rules.PRODUCT_PARTS[product]:
            possible = min(possible, parts[part])
        if 0 < units <= possible:
            cycles -= units * rules.CYCLES[product]
            for part in rules.PRODUCT_PARTS[product]:
                parts[part] -= units
            computers[product] += units
            built[product] += units
