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
        bids = rows["true_bids"] * self.weekly[day // 7] * self._noise(len(day))
        return rows.drop(columns=["popularity", "true_bids"]).assign(
            date=START + pd.to_timedelta(day, "D"), duration=bids.round().clip(lower=1).astype(int)
        )

    def _noise(self, count: int) -> np.ndarray:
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
