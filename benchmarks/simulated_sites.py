"""Made-up auction sites whose true means are known. None is drawn from the Forecaster's prior."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import gamma

from adapt_kedro.auctions.embeddings import embed
from adapt_kedro.auctions.revenue import per_bid
from adapt_kedro.auctions.sources.products import make_products

SHAPES = ("Weibull", "lognormal", "gamma", "duds and wars")
DRIFTS = ("none", "none", "weekly swings", "trend")
CHASER = "lists more of whatever did well"
# Each kind of site's elasticity of bids to supply, and the share of an item's demand that lasts into the next week.
OPERATORS, PERSISTENCE = {"no dilution": 0.0, "strong dilution": -0.6, CHASER: -0.3}, 0.8
RANDOM = "at random"
# How a second rule is used. From an auction's time (0 to 1) and whether its item is a good one: the factor on its
# takings, whatever its rule, and its chance of the second rule.
DESIGNS = {
    RANDOM: lambda time, good: (1.0, 0.5),
    "from halfway, as the market rises by half": lambda time, good: (1 + time / 2, time > 0.5),
    "from the day that the market jumps by half": lambda time, good: (1 + (time > 0.5) / 2, time > 0.5),
    "phased in, as the market rises by half": lambda time, good: (1 + time / 2, 0.05 + 0.9 * time),
    "only on items that take half as much again": lambda time, good: (1 + good / 2, good),
    "9 times in 10 on such items, 1 in 10 on others": lambda time, good: (1 + good / 2, np.where(good, 0.9, 0.1)),
}
START = pd.Timestamp("2026-01-05")


@cache
def catalogue() -> tuple[pd.DataFrame, pd.DataFrame]:
    """Products with their prices, and their embeddings."""
    products = make_products(400, np.random.default_rng(0)).drop_duplicates("product", ignore_index=True)
    return products, embed(products["product"])


@dataclass
class Site:
    generator: np.random.Generator
    listings: pd.DataFrame
    """Each product under each rule, with its `popularity` and the `true_bids` of an ordinary week."""
    weekly: np.ndarray
    """Each week's factor on the duration. The last week is the one to forecast."""
    shape: str
    spread: float
    drift: str

    @classmethod
    def drawn(cls, seed: int, rules: int | None = None, rule_effect: float | None = None, drift: str = "") -> Self:
        generator = np.random.default_rng(seed)
        uniform, normal = generator.uniform, generator.standard_normal
        items = catalogue()[0].sample(int(np.exp(uniform(np.log(4), np.log(60)))), random_state=generator)
        price = np.log(items["retail_price"])
        level = uniform(-0.7, 0.9) + uniform(-0.2, 0.2) * (price - price.mean())
        level += uniform(0, 0.3) * generator.standard_t(5, len(items))
        items = items.assign(level=level, popularity=generator.lognormal(0, uniform(0.3, 1.3), len(items)))
        grid = pd.MultiIndex.from_product([[0.3, 0.5, 0.75], [0.01, 0.05, 0.12]], names=["bid_fee", "bid_increment"])
        offered = grid.to_frame(index=False).sample(rules or generator.integers(1, 5), random_state=generator)
        size = uniform(0, 0.2) if rule_effect is None else rule_effect
        offered = offered.assign(effect=size * normal(len(offered)), use=generator.lognormal(0, 1, len(offered)))
        table = items.merge(offered, how="cross")
        ratio = np.exp(table["level"] + table["effect"] + size / 2 * normal(len(table)))
        listings = table[["product", "retail_price", "bid_fee", "bid_increment"]].assign(
            fixed_price=0.0,
            popularity=table["popularity"] * table["use"],
            true_bids=ratio * table["retail_price"] / per_bid(table),
        )
        weeks, drift = np.arange(generator.integers(3, 10)), drift or str(generator.choice(DRIFTS))
        paths = {
            "none": 0.0 * weeks,
            "weekly swings": uniform(0.02, 0.1) * normal(len(weeks)),
            "trend": uniform(-0.03, 0.03) * weeks,
        }
        return cls(generator, listings, np.exp(paths[drift]), str(generator.choice(SHAPES)), uniform(), drift)

    def history(self, auctions: int) -> pd.DataFrame:
        return self._auctions(np.sort(self.generator.integers(7 * (len(self.weekly) - 1), size=auctions)))

    def next_week(self, auctions: int) -> pd.DataFrame:
        return self._auctions(7 * (len(self.weekly) - 1) + self.generator.integers(7, size=auctions))

    def _auctions(self, day: np.ndarray) -> pd.DataFrame:
        rows = self.listings.sample(len(day), replace=True, weights="popularity", random_state=self.generator)
        bids = rows["true_bids"] * self.weekly[day // 7] * self.noise(len(day))
        return rows.drop(columns=["popularity", "true_bids"]).assign(
            date=START + pd.to_timedelta(day, "D"), duration=bids.round().clip(lower=1).astype(int)
        )

    def noise(self, count: int) -> np.ndarray:
        """With a mean of 1."""
        generator, spread = self.generator, self.spread
        if self.shape == "Weibull":
            shape = 1.8 - 1.1 * spread
            return generator.weibull(shape, count) / gamma(1 + 1 / shape)
        if self.shape == "lognormal":
            sigma = 0.5 + 0.6 * spread
            return generator.lognormal(-(sigma**2) / 2, sigma, count)
        if self.shape == "gamma":
            shape = 3 - 2.4 * spread
            return generator.gamma(shape, 1 / shape, count)
        duds = 0.15 + 0.35 * spread
        wars = generator.gamma(3, (1 - 0.08 * duds) / (1 - duds) / 3, count)
        return np.where(generator.random(count) < duds, generator.exponential(0.08, count), wars)


@dataclass
class SuppliedSite:
    """A site whose items are listed a changing number of times a week, which may dilute them."""

    history: pd.DataFrame
    candidates: pd.DataFrame
    counts: np.ndarray
    """Each week's auctions of each item."""
    takings: np.ndarray
    """What one auction of each item is expected to take next week, at its `usual` count."""
    usual: np.ndarray
    elasticity: np.ndarray

    @classmethod
    def drawn(cls, seed: int, operator: str, costs_follow_takings: bool = False) -> Self:
        """Costs are shares of the retail price. Shares of next week's true takings are harder: an item that looks
        good by luck then has no better margin at all, and the model cannot know that."""
        site = Site.drawn(seed, rules=1, drift="none")
        generator, listings = site.generator, site.listings.reset_index(drop=True)
        items, weeks, normal = len(listings), generator.integers(8, 17), generator.standard_normal
        usual = listings["popularity"] / listings["popularity"].sum() * items * generator.uniform(10, 30)
        usual, swing = usual.to_numpy().clip(min=2), generator.uniform(0.2, 0.5)
        elasticity = OPERATORS[operator] * (1 + 0.2 * normal(items))
        candidates = listings.drop(columns=["popularity", "true_bids"])
        demand, shown, counts, rows = np.zeros(items), np.zeros(items), [], []
        for week in range(weeks):
            if operator == CHASER:
                # Demand for each item wanders, and the operator lists more of whatever has just beaten its average.
                demand = PERSISTENCE * demand + 0.1 * normal(items)
            count = np.maximum(generator.poisson(usual * np.exp(swing * normal(items) - swing**2 / 2 + shown)), 1)
            item = generator.permutation(np.arange(items).repeat(count))
            relative = (np.exp(demand + 0.03 * normal()) * (count / usual) ** elasticity)[item] * site.noise(len(item))
            if operator == CHASER:
                shown = np.log((np.bincount(item, relative) + 3) / (count + 3)).clip(-0.7, 0.7)
            bids = (listings["true_bids"].to_numpy()[item] * relative).round().clip(min=1).astype(int)
            date = START + pd.to_timedelta(7 * week + np.arange(len(item)) * 7 // len(item), "D")
            rows.append(candidates.iloc[item].assign(date=date, duration=bids))
            counts.append(count)
        takings = listings["true_bids"].to_numpy() * per_bid(listings) * np.exp(PERSISTENCE * demand)
        # Margins differ, and some items lose money.
        price = listings["retail_price"].to_numpy()
        basis = takings if costs_follow_takings else price * np.exp(np.log(takings / price).mean())
        cost = (basis * generator.uniform(0.4, 1.15, items)).round(2)
        history = pd.concat(rows, ignore_index=True)
        return cls(history, candidates.assign(cost=cost), np.array(counts), takings, usual, elasticity)

    def profits(self, quantity: np.ndarray) -> np.ndarray:
        """Each item's true expected profit next week."""
        each = self.takings * (np.maximum(quantity, 1) / self.usual) ** self.elasticity
        return quantity * (each - self.candidates["cost"].to_numpy())


def two_rules(seed: int, design: str, column: str, gain: float = 1.0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A history in which a second value of `column` truly takes `gain` times as much, and its items under the first."""
    site = Site.drawn(seed, rules=1, drift="none")
    generator, items = site.generator, site.listings.reset_index(drop=True)
    count = int(np.exp(generator.uniform(np.log(1000), np.log(6000))))
    rows = items.sample(count, replace=True, weights="popularity", random_state=generator)
    time, good = np.arange(count) / count, (generator.permutation(len(items)) % 2 == 0)[rows.index]
    level, chance = DESIGNS[design](time, good)
    changed, takings = generator.random(count) < chance, rows["true_bids"] * per_bid(rows)
    rows = rows.assign(**{column: rows[column] * np.where(changed, 1.5, 1)})
    bids = takings * level * np.where(changed, gain, 1) * site.noise(count) / per_bid(rows)
    history = rows.assign(date=START + pd.to_timedelta((84 * time).astype(int), "D"), duration=bids.round().clip(1))
    hidden = ["popularity", "true_bids"]
    return history.drop(columns=hidden), items.drop(columns=hidden).assign(cost=0.0)
