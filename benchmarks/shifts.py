"""ADAPT+ where the market changes: new kinds of product, dearer prizes, an item that falls, and a trend."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from common import load, show

from adapt_kedro import Forecaster, forecast_total
from adapt_kedro.auctions.experiments.categories import categories_of
from adapt_kedro.auctions.records import CONFIGURATION
from adapt_kedro.auctions.revenue import per_bid, revenue_of

SITES, WEEKS, WEEKLY = 20, 12, 30
ITEMS = pd.DataFrame(
    {"product": [f"Item{n}" for n in range(12)], "retail_price": np.geomspace(30, 600, 12).round(2)}
).assign(bid_fee=0.6, bid_increment=0.02)
VECTORS = pd.DataFrame(np.eye(len(ITEMS)), ITEMS["product"])


def total(source: str, known: pd.DataFrame, tested: pd.DataFrame) -> dict[str, float]:
    """The forecast of the `tested` auctions' revenue and its 80% range, over what they took."""
    embeddings, listings = load(source).embeddings, tested[CONFIGURATION].value_counts().reset_index(name="quantity")
    forecast = forecast_total(Forecaster().fit(known, embeddings), listings, embeddings).iloc[0]
    actual = revenue_of(tested, tested["duration"]).sum()
    ratios = {name: forecast[f"revenue_{name}"] / actual for name in ("mean", "p10", "p90")}
    return {"auctions": len(tested), **ratios, "covered": ratios["p10"] <= 1 <= ratios["p90"]}


def new_kinds(kinds: int) -> pd.DataFrame:
    """Each cluster of the embeddings in turn, under its commonest product. `unseen_category` has five."""
    history, rows = load("swoopo").history(), {}
    product, names = pd.factorize(history["product"])
    for _, held in history.groupby(categories_of(load("swoopo").embeddings.loc[names].to_numpy(), kinds)[product]):
        rows[held["product"].mode()[0][:40]] = total("swoopo", history.drop(held.index), held)
    return pd.DataFrame.from_dict(rows, "index")


def dearer_prizes() -> pd.DataFrame:
    """Prizes at 7 to 15 times the dearest that the model knows."""
    rows = {}
    for source, limits in {"swoopo": (30, 60, 150), "bidoo": (20, 50, 150, 400)}.items():
        history = load(source).history()
        for limit in limits:
            known = history[history["retail_price"] <= limit]
            times = history["retail_price"] / known["retail_price"].max()
            rows[f"{source}, known up to {limit}"] = total(source, known, history[times.between(7, 15)])
    return pd.DataFrame.from_dict(rows, "index")


def simulate(seed: int, change: Callable[[pd.DataFrame], pd.DataFrame]) -> tuple[pd.DataFrame, np.ndarray]:
    """Exponential auctions, and each item's true bids. `change` gives them a `factor` on revenue, from their `week`."""
    generator = np.random.default_rng(seed)
    takings, item = (
        generator.lognormal(0.4, 0.3, len(ITEMS)) * ITEMS["retail_price"],
        np.tile(ITEMS.index, WEEKS * WEEKLY),
    )
    week = np.linspace(0, WEEKS, len(item), endpoint=False)
    auctions = change(ITEMS.iloc[item].assign(week=week, date=pd.Timestamp("2026") + pd.to_timedelta(7 * week, "D")))
    bids = takings.to_numpy()[item] * auctions["factor"] / per_bid(auctions) * generator.exponential(size=len(item))
    return auctions.assign(duration=np.ceil(bids)), takings.to_numpy() / per_bid(ITEMS)


def falling_item(seed: int) -> dict[str, float]:
    history, bids = simulate(
        seed, lambda rows: rows.assign(factor=np.where((rows.week >= 10) & (rows.index == 0), 1 / 3, 1))
    )
    model = Forecaster().fit(history.query("week < 10"), VECTORS)
    before = model.predict(ITEMS).mean()
    after = model.update(history.query("10 <= week < 11")).update(history.query("week >= 11")).predict(ITEMS).mean()
    ratio = after[0] / (bids[0] / 3)
    return {
        "forecast over truth": ratio,
        "within 25%": abs(ratio - 1) < 0.25,
        "others' move": (after / before)[1:].mean(),
    }


def rising_market(seed: int) -> dict[str, float]:
    """It rises steadily by half, and a fee that changes nothing is raised half way."""
    history, _ = simulate(
        seed, lambda rows: rows.assign(factor=1.5 ** (rows.week / WEEKS), bid_fee=np.where(rows.week < 6, 0.6, 0.75))
    )
    model, dearer = Forecaster().fit(history, VECTORS), ITEMS.assign(bid_fee=0.75)
    gain = np.log(model.predict(dearer).mean() * per_bid(dearer) / (model.predict(ITEMS).mean() * per_bid(ITEMS)))
    error = model.log_ratio_error(ITEMS, dearer)
    return {
        "gain credited to the fee": gain.mean(),
        "its error": error.mean(),
        "90% sure": (gain > 1.28 * error).mean(),
    }


def main() -> None:
    for kinds in (5, 10):
        show(f"One of {kinds} kinds of product held out: revenue over actual. Data: Swoopo", new_kinds(kinds), 2)
    show("Far dearer prizes: revenue over actual. Data: Swoopo and Bidoo", dearer_prizes(), 2)
    for title, trial in (("An item falls to a third", falling_item), ("A trend and a new fee", rising_market)):
        show(f"{title}. Data: {SITES} simulated sites", pd.DataFrame(map(trial, range(SITES))).mean(), 2)


if __name__ == "__main__":
    main()
