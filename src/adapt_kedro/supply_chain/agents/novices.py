"""First attempts at an agent: the built-in one with another rule for its prices, and no thought for its capacity."""

import numpy as np

from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.agents.built_in import BuiltInAgent
from adapt_kedro.supply_chain.market.messages import Morning

USUAL_REQUESTS = (rules.LEAST_DEMAND + rules.MOST_DEMAND) / 2
LOWEST_PRICE, HIGHEST_PRICE = 0.5, 1.25


class DemandPricer(BuiltInAgent):
    """Asks `level` + `slope` · (requests / usual requests − 1) of the base price, with counts smoothed by `memory`."""

    def __init__(
        self, rng: np.random.Generator, level: float, slope: float, memory: float = 0, by_segment: bool = False
    ) -> None:
        super().__init__(rng)
        self._level, self._slope, self._memory, self._by_segment = level, slope, memory, by_segment
        self._counts = USUAL_REQUESTS

    def prices(self, morning: Morning) -> np.ndarray:
        product = morning.requests["product"]
        memory = self._memory if morning.day > 1 else 0
        self._counts = memory * self._counts + (1 - memory) * np.bincount(rules.SEGMENT[product], minlength=3)
        if self._by_segment:
            demand = (self._counts / USUAL_REQUESTS)[rules.SEGMENT]
        else:
            demand = self._counts.sum() / USUAL_REQUESTS.sum()
        return _in_dollars(self._level + self._slope * (demand - 1), product)


class QuotaPricer(BuiltInAgent):
    """Raises its one price while it sells more than `quota` computers a day, and lowers it while it sells fewer."""

    def __init__(self, rng: np.random.Generator, quota: float, gain: float) -> None:
        super().__init__(rng)
        self._quota, self._gain = quota, gain
        self._price, self._quantities = 1.0, np.zeros(0)

    def prices(self, morning: Morning) -> np.ndarray:
        surplus = self._quantities @ morning.won / self._quota - 1
        self._price = min(max(self._price + self._gain * surplus, LOWEST_PRICE), HIGHEST_PRICE)
        self._quantities = morning.requests["quantity"]
        return _in_dollars(self._price, morning.requests["product"])


class Undercutter(BuiltInAgent):
    """Asks `cut` less than the middle of yesterday's range. At `floor` it stays, or restarts from the base price."""

    def __init__(self, rng: np.random.Generator, cut: float, floor: float, restarts: bool) -> None:
        super().__init__(rng)
        self._cut, self._floor, self._restarts = cut, floor, restarts
        self._price = np.ones(rules.PRODUCTS)

    def prices(self, morning: Morning) -> np.ndarray:
        price = (morning.low + morning.high) / 2 / rules.BASE_PRICE - self._cut
        price = np.where(np.isnan(price), self._price, price)
        self._price = np.where(price < self._floor, 1 if self._restarts else self._floor, price)
        return _in_dollars(self._price, morning.requests["product"])


class Shader(BuiltInAgent):
    """The built-in rule with a floor and a discount of its own."""

    def __init__(self, rng: np.random.Generator, floor: float, discount: float) -> None:
        super().__init__(rng)
        self._floor, self._discount = floor, discount

    def prices(self, morning: Morning) -> np.ndarray:
        return self.shaded_reserves(morning.requests, self._floor, self._discount)


def random_novice(rng: np.random.Generator) -> BuiltInAgent:
    """Half are demand pricers."""
    draw = rng.uniform
    agent: BuiltInAgent
    if draw() < 0.5:
        memory = draw(0.3, 0.9) if draw() < 0.3 else 0
        agent = DemandPricer(rng, draw(0.8, 1.2), draw(0.1, 0.8), memory, by_segment=draw() < 0.2)
    elif (kind := draw()) < 0.45:
        agent = QuotaPricer(rng, quota=draw(250, 700), gain=draw(0.005, 0.08))
    elif kind < 0.75:
        agent = Undercutter(rng, cut=draw(-0.005, 0.03), floor=draw(0.6, 0.95), restarts=draw() < 0.5)
    else:
        agent = Shader(rng, floor=draw(0.6, 1), discount=draw(0.1, 1))
    if draw() < 0.25:
        agent.least_lead = int(rng.integers(3, 9))
    return agent


def _in_dollars(share_of_base: float | np.ndarray, product: np.ndarray) -> np.ndarray:
    return (np.maximum(share_of_base, LOWEST_PRICE) * rules.BASE_PRICE)[product]
