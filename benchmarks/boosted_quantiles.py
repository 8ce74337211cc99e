"""Gradient boosting as a peer in the money backtest: LightGBM's quantile and Poisson losses, in theory's time."""

from itertools import product
from typing import NamedTuple

import lightgbm
import numpy as np
import pandas as pd

from adapt_kedro.auctions.records import theory_bids
from adapt_kedro.auctions.revenue import LEVELS

MOST_ROUNDS = 300
LEAVES, FEWEST_IN_A_LEAF = (8, 24, 64), (20, 100)
# An auction's weight is its price to this power, and halves with this many later auctions.
PRICE_POWERS, HALF_LIVES = (0.0, 0.5, 1.0), (np.inf, 10_000)
ITEM = ["product", "retail_price"]
# Supply is counted over this many successive auctions.
BLOCK = 1000


def crowding(past: pd.DataFrame, rows: pd.DataFrame) -> np.ndarray:
    """log((supply + 1) / (usual supply + 1)) of each row's item, as a count in a block of auctions."""

    def supply(table: pd.DataFrame) -> pd.Series:
        block = np.arange(len(table)) * max(len(table) // BLOCK, 1) // len(table)
        count = table.groupby([*(table[key] for key in ITEM), block])["retail_price"].transform("size")
        return np.log1p(count * BLOCK / np.bincount(block)[block])

    usual = supply(past).groupby([past[key] for key in ITEM]).mean().rename("usual")
    return (supply(rows) - rows[ITEM].join(usual, on=ITEM)["usual"]).to_numpy()


class Boosting(NamedTuple):
    covariates: list[str]
    leaves: int
    fewest_in_a_leaf: int
    price_power: float
    half_life: float
    rounds: tuple[int, ...] = (MOST_ROUNDS,) * len(LEVELS)

    def __call__(self, past: pd.DataFrame, listings: pd.DataFrame) -> dict[str, np.ndarray]:
        inputs = self.inputs(past, listings)
        quantiles = np.sort([model.predict(inputs) for model in self.quantile_models(past)], axis=0)
        mean = self.fit(past, {"objective": "poisson"}, self.rounds[1]).predict(inputs)
        times = {"mean": mean, **dict(zip(LEVELS, quantiles, strict=True))}
        return {name: time * theory_bids(listings) for name, time in times.items()}

    def quantile_models(self, past: pd.DataFrame) -> list[lightgbm.Booster]:
        return [
            self.fit(past, {"objective": "quantile", "alpha": level}, rounds)
            for level, rounds in zip(LEVELS.values(), self.rounds, strict=True)
        ]

    def fit(self, past: pd.DataFrame, objective: dict[str, object], rounds: int) -> lightgbm.Booster:
        weight = past["retail_price"] ** self.price_power * 0.5 ** (np.arange(len(past))[::-1] / self.half_life)
        data = lightgbm.Dataset(
            self.inputs(past, past), past["duration"] / theory_bids(past), weight=weight / weight.mean()
        )
        settings = {"num_leaves": self.leaves, "min_data_in_leaf": self.fewest_in_a_leaf, "learning_rate": 0.07}
        return lightgbm.train({**objective, **settings, "max_bin": 1023, "num_threads": 1, "verbose": -1}, data, rounds)

    def inputs(self, past: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
        products = pd.Index(past["product"].unique())
        category = pd.Categorical.from_codes(products.get_indexer(rows["product"]), products)
        terms = rows[["retail_price", "bid_fee", "bid_increment", *self.covariates]]
        return terms.assign(product=category, crowding=crowding(past, rows))


def tuned(known: pd.DataFrame, covariates: list[str]) -> dict[str, Boosting]:
    """The settings with the least pinball loss on the last fifth of `known`: in money, and over the retail price."""
    cut = int(0.8 * len(known))
    past, held = known[:cut], known[cut:]
    time, steps = (held["duration"] / theory_bids(held)).to_numpy(), np.array([10, 20, 40, 70, 100, 150, 200, 300])
    weights = {"money": held["retail_price"].to_numpy(), "relative": np.ones(len(held))}
    results = {aim: [] for aim in weights}
    for settings in product(LEAVES, FEWEST_IN_A_LEAF, PRICE_POWERS, HALF_LIVES):
        peer = Boosting(covariates, *settings)
        inputs, losses = peer.inputs(past, held), []
        for level, model in zip(LEVELS.values(), peer.quantile_models(past), strict=True):
            parts = [model.predict(inputs, start, end - start) for start, end in zip([0, *steps], steps, strict=False)]
            miss = time - np.cumsum(parts, axis=0)
            losses.append(np.maximum(level * miss, (level - 1) * miss))
        for aim, weight in weights.items():
            by_step = np.array(losses) @ weight
            results[aim].append((by_step.min(1).sum(), peer._replace(rounds=tuple(steps[by_step.argmin(1)].tolist()))))
    return {f"boosting, tuned for {aim} loss": min(found)[1] for aim, found in results.items()}
