"""Rule-of-thumb sellers. Each has one way of setting prices, and bids only on what it expects to be able to deliver."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.agents.schedule import PLAN_DAYS, Schedule, claim_in_turn
from adapt_kedro.supply_chain.market.messages import Morning
from adapt_kedro.supply_chain.prediction.features import MarketHistory

LOOK_AHEAD = 5
RUSH_PREMIUM = 0.003
DITHER = 0.015


@dataclass
class Situation:
    """By product, in fractions of the base price, except that `product` and `reserve` are by request."""

    product: np.ndarray
    reserve: np.ndarray
    cost: np.ndarray
    market_price: np.ndarray
    five_day_change: np.ndarray
    reported_price: np.ndarray
    # From −1, with far more to sell than it likes, to 1, sold out.
    scarcity: np.ndarray
    # The rule's own memory: a number per product that it may change.
    offset: np.ndarray


Pricing = Callable[[Situation, float], np.ndarray]


def follow(now: Situation, gain: float) -> np.ndarray:
    """Yesterday's price, undercut when stock is plentiful."""
    return (now.market_price + gain * now.scarcity)[now.product]


def feedback(now: Situation, gain: float) -> np.ndarray:
    """A price of its own that climbs while it is short and falls while it is not, kept in sight of the market."""
    price = np.clip(1 + now.offset + gain / 3 * now.scarcity, now.market_price - 0.12, now.market_price + 0.12)
    now.offset[:] = price - 1
    return (price + gain * now.scarcity)[now.product]


def cost_plus(now: Situation, gain: float) -> np.ndarray:
    """Cost and one slowly adapting markup."""
    now.offset[:] = np.clip(now.offset + gain / 4 * now.scarcity.mean(), -0.3, 0.35)
    return (now.cost + 0.2 + now.offset + 2 * gain * now.scarcity)[now.product]


def shade_reserve(now: Situation, gain: float) -> np.ndarray:
    """A point between cost and the customer's reserve, nearer the reserve when it is short."""
    now.offset[:] = np.clip(now.offset + gain * now.scarcity, -0.5, 0.4)
    share = np.clip(0.6 + now.offset + 3 * gain * now.scarcity, 0, 1)[now.product]
    return (1 - share) * now.cost[now.product] + share * now.reserve


def anchor_on_report(now: Situation, gain: float) -> np.ndarray:
    """Expects prices to return part of the way to the mean of the last 20-day report."""
    return (0.75 * now.market_price + 0.25 * now.reported_price + 2 * gain * now.scarcity)[now.product]


def chase_trend(now: Situation, gain: float) -> np.ndarray:
    """Bets that the last five days' move will go on."""
    return (now.market_price + 0.5 * now.five_day_change + gain * now.scarcity)[now.product]


def wage_price_war(now: Situation, gain: float) -> np.ndarray:
    """Cuts all its prices a little every day until little margin is left, and then starts again from the top."""
    now.offset[:] = now.offset - gain / 5 if (1 + now.offset - now.cost).mean() > 0.05 else 0.05
    return (1 + now.offset)[now.product]


@dataclass(frozen=True)
class Temperament:
    pricing: Pricing
    # How hard prices react to scarcity, and how many days of sales it likes to have free.
    gain: float = 0.05
    cover_days: float = 4
    # The share of the market that it buys parts for when margins are good, and its lowest price over cost.
    ambition: float = 0.19
    floor: float = 1.0
    # The days of sales that it builds before they are ordered.
    stock_days: float = 2


@dataclass
class RuleOfThumbSeller:
    temperament: Temperament
    rng: np.random.Generator
    _offset: np.ndarray = field(default_factory=lambda: np.zeros(rules.PRODUCTS))
    _reported_price: np.ndarray = field(default_factory=lambda: np.ones(rules.PRODUCTS))
    _win_rate: float = 0.7

    def prices(self, morning: Morning, history: MarketHistory, schedule: Schedule, cost: np.ndarray) -> np.ndarray:
        self._learn(morning, history)
        requests, temperament = morning.requests, self.temperament
        product, market_price = requests["product"].copy(), history.recent(history.price, 2).mean(axis=0)
        reserve = requests["reserve"] / rules.BASE_PRICE[product]
        usual_sales = _within_capacity(history.expected_requests(1) * rules.MEAN_QUANTITY / rules.MAKERS)
        scarcity = self._scarcity(morning.day, schedule, usual_sales)
        change = history.change(history.price, 5)
        now = Situation(product, reserve, cost, market_price, change, self._reported_price, scarcity, self._offset)

        urgency = np.mean(rules.LEAD_DAYS) - (requests["due"] - morning.day)
        price = temperament.pricing(now, temperament.gain) + RUSH_PREMIUM * urgency
        # Some randomness, by product and by request, keeps it from being undercut by a dollar every day.
        price += self.rng.normal(0, DITHER, rules.PRODUCTS)[product] + self.rng.normal(0, DITHER, len(product))
        price = np.maximum(price, temperament.floor * cost[product])
        lots = np.flatnonzero((price <= reserve) & schedule.can_fill(requests))
        lots = lots[np.argsort((cost[product] - price)[lots])]
        # It allows for winning more than usual, but the more it asks over the market the less.
        chance = np.clip(self._win_rate + 0.2 - 5 * (price - market_price[product]), 0.2, 1)
        expected, claimed = requests["quantity"] * chance, np.zeros(len(product))
        claim_in_turn(lots, expected[lots], product, schedule.last_plan_day(requests), claimed, *schedule.resources)

        if morning.day < rules.LAST_DAY - PLAN_DAYS:
            schedule.planned[-1] += np.maximum(temperament.stock_days * usual_sales - schedule.computers, 0)
        return np.where(claimed > 0.99 * expected, price, 0)

    def daily_sales(self, history: MarketHistory, cost: np.ndarray) -> np.ndarray:
        margin = history.recent(history.price, 5).mean(axis=0) - cost
        appetite = np.clip(0.4 + margin / 0.3, 0.15, 1)
        demand = history.expected_requests(LOOK_AHEAD) * rules.MEAN_QUANTITY
        return _within_capacity(demand * self.temperament.ambition * appetite)

    def _learn(self, morning: Morning, history: MarketHistory) -> None:
        if bids := np.count_nonzero(history.latest.bid > 0):
            self._win_rate += 0.2 * (morning.won.sum() / bids - self._win_rate)
        if morning.report is not None:
            reported = morning.report.mean_price / rules.BASE_PRICE
            self._reported_price = np.where(np.isnan(reported), self._reported_price, reported)

    def _scarcity(self, day: int, schedule: Schedule, usual_sales: np.ndarray) -> np.ndarray:
        days_of_parts = schedule.parts[LOOK_AHEAD] / (usual_sales @ rules.BILL_OF_MATERIALS)
        days_of_cycles = schedule.cycles[: LOOK_AHEAD + 1].sum() / (usual_sales @ rules.CYCLES)
        buildable = np.minimum(days_of_parts[rules.PRODUCT_PARTS].min(axis=1), days_of_cycles)
        liked = min(self.temperament.cover_days + self.temperament.stock_days, (rules.DAYS - day) / 3)
        return np.clip(1 - (schedule.computers / usual_sales + buildable) / liked, -1, 1)


def _within_capacity(units: np.ndarray) -> np.ndarray:
    return units * min(1, rules.FACTORY_CYCLES / (units @ rules.CYCLES))
