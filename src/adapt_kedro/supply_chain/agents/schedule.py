"""A maker's plan for its factory over the next days: what is promised, and what is still free."""

import numpy as np

from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.compiled import compiled
from adapt_kedro.supply_chain.market.messages import Morning

PLAN_DAYS = 11
# A computer in today's plan is built tomorrow and delivered the day after.
DAYS_TO_DELIVER = 2


class Schedule:
    """Starts with the open orders scheduled. Plan day 0 is the plan sent today."""

    def __init__(self, morning: Morning) -> None:
        self._morning = morning
        day, orders = morning.day, morning.orders
        self.computers = morning.computers.astype(float)
        self.cycles = float(rules.FACTORY_CYCLES) * (day + np.arange(PLAN_DAYS) + DAYS_TO_DELIVER <= rules.LAST_DAY)
        # Free parts on each plan day, given every later use. Overdue parts are not counted on.
        arrivals = np.zeros((PLAN_DAYS, rules.PARTS))
        coming = morning.parts_due[day + 1 : day + PLAN_DAYS]
        arrivals[0], arrivals[1 : 1 + len(coming)] = morning.parts, coming
        self.parts = arrivals.cumsum(axis=0)
        self.planned = np.zeros((PLAN_DAYS, rules.PRODUCTS))

        self.deliveries = np.zeros(len(orders), bool)
        by_due_day = np.argsort(orders["due"], kind="stable")
        product, quantity = orders["product"].copy(), orders["quantity"].copy()
        _fill_orders(by_due_day, product, quantity, self.last_plan_day(orders), self.deliveries, *self.resources)
        self.parts_for_orders = self.planned.sum(axis=0) @ rules.BILL_OF_MATERIALS

    @property
    def resources(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The last four arguments of `claim`."""
        return self.computers, self.cycles, self.parts, self.planned

    def last_plan_day(self, requests: np.ndarray) -> np.ndarray:
        """The last plan day on which each could be built and still be on time."""
        due = np.minimum(requests["due"], rules.LAST_DAY)
        return np.minimum(due - self._morning.day - DAYS_TO_DELIVER, PLAN_DAYS - 1)

    def can_fill(self, requests: np.ndarray) -> np.ndarray:
        """Whether each request, taken alone, could be delivered on time."""
        from_parts = self.parts[:, rules.PRODUCT_PARTS].min(axis=2)
        units = self.computers + np.minimum(from_parts, self.cycles.cumsum()[:, None] / rules.CYCLES)
        last = self.last_plan_day(requests)
        return (last >= 0) & (units[np.maximum(last, 0), requests["product"]] >= requests["quantity"])

    def production(self) -> np.ndarray:
        """Today's plan, with later work pulled forward into any idle cycles."""
        units = np.zeros(rules.PRODUCTS, np.int64)
        _pull_forward(self.planned, self._morning.parts.copy(), units)
        return units


# Inlined, because passing arrays costs more than this work.
@compiled(inline="always", error_model="numpy")
def _build(product: int, units: float, day: int, cycles: np.ndarray, parts: np.ndarray, planned: np.ndarray) -> float:
    units = min(units, cycles[day] / rules.CYCLES[product])
    for part in rules.PRODUCT_PARTS[product]:
        units = min(units, parts[day, part])
    if units <= 0:
        return 0.0
    cycles[day] -= units * rules.CYCLES[product]
    planned[day, product] += units
    for part in rules.PRODUCT_PARTS[product]:
        for later in range(day, PLAN_DAYS):
            parts[later, part] -= units
        for earlier in range(day):
            parts[earlier, part] = min(parts[earlier, part], parts[day, part])
    return units


@compiled(inline="always")
def claim(
    product: int,
    units: float,
    last_day: int,
    computers: np.ndarray,
    cycles: np.ndarray,
    parts: np.ndarray,
    planned: np.ndarray,
) -> float:
    """Sets aside `units` from stock, then from production as late as `last_day` allows. Returns the shortfall."""
    from_stock = min(units, computers[product])
    computers[product] -= from_stock
    units -= from_stock
    for day in range(last_day, -1, -1):
        if units <= 0:
            break
        if cycles[day] > 0:
            units -= _build(product, units, day, cycles, parts, planned)
    return units


@compiled()
def _fill_orders(
    sequence: np.ndarray,
    products: np.ndarray,
    quantities: np.ndarray,
    last_days: np.ndarray,
    deliveries: np.ndarray,
    computers: np.ndarray,
    cycles: np.ndarray,
    parts: np.ndarray,
    planned: np.ndarray,
) -> None:
    for order in sequence:
        product, units = products[order], float(quantities[order])
        deliveries[order] = computers[product] >= units
        missing = claim(product, units, last_days[order], computers, cycles, parts, planned)
        # Late is better than cancelled.
        for day in range(max(last_days[order] + 1, 0), min(last_days[order] + rules.MOST_PENALTIES + 1, PLAN_DAYS)):
            missing -= _build(product, missing, day, cycles, parts, planned)


@compiled()
def _pull_forward(planned: np.ndarray, parts: np.ndarray, production: np.ndarray) -> None:
    cycles = rules.FACTORY_CYCLES
    for day in range(PLAN_DAYS):
        for product in range(rules.PRODUCTS):
            units = min(int(planned[day, product] + 0.999), cycles // rules.CYCLES[product])
            for part in rules.PRODUCT_PARTS[product]:
                units = min(units, parts[part])
            for part in rules.PRODUCT_PARTS[product]:
                parts[part] -= units
            cycles -= units * rules.CYCLES[product]
            production[product] += units


@compiled()
def claim_in_turn(
    lots: np.ndarray,
    units: np.ndarray,
    products: np.ndarray,
    last_days: np.ndarray,
    claimed: np.ndarray,
    computers: np.ndarray,
    cycles: np.ndarray,
    parts: np.ndarray,
    planned: np.ndarray,
) -> None:
    """Claims `units[i]` for lot `lots[i]`, in order, and adds what was had to `claimed`. The rest are by lot."""
    # Resources only shrink, so a product that has run out by some day stays so.
    sold_out_until = np.full(rules.PRODUCTS, -PLAN_DAYS)
    for step in range(len(lots)):
        lot = lots[step]
        product, last_day = products[lot], last_days[lot]
        if last_day > sold_out_until[product]:
            missing = claim(product, units[step], last_day, computers, cycles, parts, planned)
            claimed[lot] += units[step] - missing
            if missing > 0:
                sold_out_until[product] = last_day
