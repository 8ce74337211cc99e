"""Ways of pricing that PriceForecaster's networks never meet. Some set its range, and the others test it.

A habit is a generator: it is sent yesterday's prices by product, and yields today's, as shares of the base price.
"""

from collections.abc import Callable, Generator
from itertools import count

import numpy as np

from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.agents.built_in import BuiltInAgent
from adapt_kedro.supply_chain.agents.manufacturer import Manufacturer
from adapt_kedro.supply_chain.agents.novices import HIGHEST_PRICE, LOWEST_PRICE
from adapt_kedro.supply_chain.agents.rivals import RuleOfThumbSeller, Situation, Temperament
from adapt_kedro.supply_chain.agents.supply_manager import Procurement
from adapt_kedro.supply_chain.market.messages import Morning

Prices = Generator[np.ndarray, np.ndarray, None]
Habit = Callable[[np.random.Generator], Prices]
BASE = np.ones(rules.PRODUCTS)


def wander(rng: np.random.Generator) -> Prices:
    """Drifts at random about a level, partly with all products together."""
    level, shared, own, offset = rng.uniform(0.75, 1), rng.uniform(0, 0.025), rng.uniform(0, 0.015), 0 * BASE
    while True:
        offset = 0.97 * offset + rng.normal(0, shared) + rng.normal(0, own, rules.PRODUCTS)
        yield level + offset


def swing(rng: np.random.Generator) -> Prices:
    """Rises and falls in a wave."""
    level, height, period, phase = rng.uniform(0.75, 1), rng.uniform(0.02, 0.15), rng.uniform(12, 90), rng.random()
    for day in count():
        yield BASE * (level + height * np.sin(2 * np.pi * (day / period + phase)))


def jump(rng: np.random.Generator) -> Prices:
    """Keeps one price for weeks, and then picks another."""
    level, spread, chance = rng.uniform(0.75, 1), rng.uniform(0.03, 0.12), rng.uniform(0.03, 0.15)
    price = BASE * level
    while True:
        if rng.random() < chance:
            price = BASE * rng.normal(level, spread)
        yield price


def hold(rng: np.random.Generator) -> Prices:
    """Never changes its list prices."""
    price = rng.normal(rng.uniform(0.7, 1.05), 0.02, rules.PRODUCTS)
    while True:
        yield price


def oppose(rng: np.random.Generator) -> Prices:
    """Bets that the market's last move will be undone."""
    level, strength, days = rng.uniform(0.8, 1), rng.uniform(0.3, 1.5), rng.integers(2, 15)
    seen = [BASE]
    while True:
        seen.append((yield level - strength * (seen[-1] - seen[-days:][0])))


def hold_sales(rng: np.random.Generator) -> Prices:
    """Now and then puts one segment on sale."""
    level, cut, days = rng.uniform(0.9, 1.1), rng.uniform(0.08, 0.25), rng.integers(3, 20)
    while True:
        price = level - cut * (rng.integers(5) == rules.SEGMENT)
        for _ in range(days):
            yield price


def experiment(rng: np.random.Generator) -> Prices:
    """Tries a new price for each product every few days."""
    level, spread, days = rng.uniform(0.8, 1), rng.uniform(0.02, 0.08), rng.integers(1, 8)
    while True:
        price = rng.normal(level, spread, rules.PRODUCTS)
        for _ in range(days):
            yield price


def mark_down(rng: np.random.Generator) -> Prices:
    """Lowers each CPU's computers a step at a time, and starts again, each CPU on its own calendar."""
    top, depth, period = rng.uniform(1, 1.1), rng.uniform(0.15, 0.35), rng.uniform(25, 70)
    phase = rng.random(rules.PARTS)[rules.PRODUCT_PARTS[:, 0]]
    for day in count():
        yield top - depth * np.floor(5 * ((day / period + phase) % 1)) / 5


def retaliate(rng: np.random.Generator) -> Prices:
    """Keeps prices high until the market falls below them, and then punishes it for some days."""
    peace, war, days = rng.uniform(0.97, 1.08), rng.uniform(0.7, 0.85), rng.integers(5, 20)
    while True:
        market = yield BASE * peace
        if market.mean() < peace - 0.03 and rng.random() < 0.1:
            for _ in range(days):
                yield BASE * war


def echo(rng: np.random.Generator) -> Prices:
    """Asks a little less than the market's price of some weeks ago."""
    cut, days = rng.uniform(0, 0.05), rng.integers(8, 30)
    seen = [BASE]
    while True:
        seen.append((yield seen[-days:][0] - cut))


RANGE_HABITS: tuple[Habit, ...] = (wander, swing, jump, hold, oppose, hold_sales)
TEST_HABITS: tuple[Habit, ...] = (experiment, mark_down, retaliate, echo)


def _pricing(habit: Habit, rng: np.random.Generator) -> Callable[[np.ndarray], np.ndarray]:
    prices = habit(rng)
    next(prices)
    return lambda market: np.clip(prices.send(market), LOWEST_PRICE, HIGHEST_PRICE)


class StrangeNovice(BuiltInAgent):
    """The built-in agent with a habit's prices."""

    def __init__(self, habit: Habit, rng: np.random.Generator) -> None:
        super().__init__(rng)
        self._pricing, self._market = _pricing(habit, rng), BASE

    def prices(self, morning: Morning) -> np.ndarray:
        midpoint = (morning.low + morning.high) / 2 / rules.BASE_PRICE
        self._market = np.where(np.isnan(midpoint), self._market, midpoint)
        return (self._pricing(self._market) * rules.BASE_PRICE)[morning.requests["product"]]


def strange_contender(habit: Habit, rng: np.random.Generator) -> Manufacturer:
    """A maker that plans its supplies and factory, and asks a habit's prices, more when it is short."""
    pricing = _pricing(habit, rng)

    def prices(now: Situation, gain: float) -> np.ndarray:
        return (pricing(now.market_price) + gain * now.scarcity)[now.product]

    return Manufacturer(RuleOfThumbSeller(Temperament(prices), rng), Procurement())
