"""The server's built-in agent, which fills empty seats. It holds no stock: it bids first and buys for what it wins."""

import numpy as np

from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.compiled import compiled
from adapt_kedro.supply_chain.market.messages import ACCEPT, ACCEPT_LATER, INQUIRY, Decisions, Morning

LEAST_LEAD = 6
FLOOR = 0.9
# It gives an order up this many days after its due day, when one built today would arrive as it is cancelled.
PATIENCE = rules.MOST_PENALTIES - 2
FIRST_LINE, LINE_COUNT = rules.LINES_OF_PART.argmax(axis=1), rules.LINES_OF_PART.sum(axis=1)


class BuiltInAgent:
    """Bids F + (reserve − F)(1 − k U), with F nine tenths of the base price, U uniform, and k less when it is busy."""

    least_lead = LEAST_LEAD

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.discount = 0.3
        self._missing_parts = np.zeros(rules.PARTS, np.int64)

    def prices(self, morning: Morning) -> np.ndarray:
        """Dollars by request. It bids those that are positive and within the reserve."""
        return self.shaded_reserves(morning.requests, FLOOR, self.discount)

    def shaded_reserves(self, requests: np.ndarray, floor: float, discount: float) -> np.ndarray:
        least = np.floor(floor * rules.BASE_PRICE)[requests["product"]]
        room = requests["reserve"] - least
        return np.where(room > 0, least + room * (1 - discount * self.rng.random(len(room))), 0)

    def act(self, morning: Morning) -> Decisions:
        requests, prices = morning.requests, self.prices(morning).astype(np.int64)
        in_time = (requests["due"] >= morning.day + self.least_lead) & (requests["due"] < rules.LAST_DAY)
        bids = prices * (in_time & (prices <= requests["reserve"]))

        orders = morning.orders
        deliveries, production = np.zeros(len(orders), bool), np.zeros(rules.PRODUCTS, np.int64)
        stock = morning.computers.copy(), morning.parts.copy(), self._missing_parts
        free_cycles = _plan(morning.day, orders, np.count_nonzero(morning.won), *stock, deliveries, production)
        free_share = free_cycles / rules.FACTORY_CYCLES
        self.discount = 0.05 if free_share < 0.2 else 0.3 if free_share >= 0.9 else 0.2

        replies = np.where(morning.offers["full_quantity"] > 0, ACCEPT_LATER, ACCEPT)
        return Decisions(bids, deliveries, production, replies, self._inquiries(morning.day))

    def _inquiries(self, day: int) -> np.ndarray:
        """Exactly the missing units, as soon as possible, from one of each part's suppliers."""
        inquiries = np.zeros((rules.LINES, rules.INQUIRIES_PER_LINE), INQUIRY)
        lines = FIRST_LINE + (LINE_COUNT * self.rng.random(rules.PARTS)).astype(np.int64)
        units = np.maximum(self._missing_parts, 0)
        inquiries["quantity"][lines, 0] = units
        inquiries["due"][lines, 0] = (day + rules.LEAST_SUPPLY_LEAD) * (units > 0)
        self._missing_parts -= units
        return inquiries


@compiled()
def _plan(
    day: int,
    orders: np.ndarray,
    new_orders: int,
    computers: np.ndarray,
    parts: np.ndarray,
    missing_parts: np.ndarray,
    deliveries: np.ndarray,
    production: np.ndarray,
) -> int:
    """Fills the last three arrays, taking whole orders by due day. Returns the cycles left free."""
    for order in orders[len(orders) - new_orders :]:
        for part in rules.PRODUCT_PARTS[order["product"]]:
            missing_parts[part] += order["quantity"]
    cycles = rules.FACTORY_CYCLES
    due = np.array([order["due"] for order in orders])
    for index in np.argsort(due, kind="mergesort"):
        product, quantity, days_late = orders[index]["product"], orders[index]["quantity"], day - due[index]
        if days_late > PATIENCE:
            continue
        if computers[product] >= quantity:
            computers[product] -= quantity
            deliveries[index] = days_late >= -1
            continue
        units, its_parts = quantity - computers[product], rules.PRODUCT_PARTS[product]
        if days_late == PATIENCE:
            for part in its_parts:
                missing_parts[part] -= quantity
            continue
        possible = cycles // rules.CYCLES[product]
        for part in its_parts:
            possible = min(possible, parts[part])
        if units <= possible:
            for part in its_parts:
                parts[part] -= units
            cycles -= units * rules.CYCLES[product]
            computers[product] = 0
            production[product] += units
    return cycles
