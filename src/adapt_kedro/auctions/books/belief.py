"""Exports that are more likely in another unit than true."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import gammainc, gammaincc

ACCEPT = "train.accept=true (accept=True in Python)"
# Cents are 100 times dollars. A product whose prices span a category may truly move by less than this.
PRICE_FACTOR, FEWEST_REPRICED = 30, 3
# Bids that miss by MISS are asked about, unless a market that halves or doubles has some chance of showing them.
MISS, BELIEVED, FALSE_QUESTION = 4.0, 2.0, 2e-4
# No one auction counts for more than this many times its forecast. So many auctions are enough to tell.
MOST_TIMES, MOST_FORECAST = 30, 1000

MeanBids = Callable[[pd.DataFrame], np.ndarray]


def question_prices(known: pd.DataFrame, rows: pd.DataFrame, source: str) -> str | None:
    """Most of the known products, or a few at exactly a hundredth or 100 times a price of theirs."""
    item = ["site", "product"]
    prices = known[[*item, "retail_price"]].drop_duplicates()
    spans = prices.groupby(item)["retail_price"].agg(["min", "median", "max"])
    rows = rows[[*item, "retail_price"]].join(spans, on=item, how="inner")
    price, in_books = rows["retail_price"], pd.MultiIndex.from_frame(prices.round(6))
    for factor, sign, beyond in ((100, 1, price / rows["max"]), (0.01, -1, rows["min"] / price)):
        far = (price / rows["median"]) ** sign > PRICE_FACTOR
        exact = pd.MultiIndex.from_frame(rows[item].assign(price=(price / factor).round(6))).isin(in_books)
        odd = far if 2 * far.sum() > len(rows) else exact & (beyond > PRICE_FACTOR)
        if odd.sum() >= FEWEST_REPRICED or (odd & exact & (beyond > PRICE_FACTOR)).sum() == len(rows) > 0 < sign:
            example = rows[odd].iloc[0]
            unit = (
                "cents, set reading.price_unit to cents" if sign > 0 else "dollars, set reading.price_unit to dollars"
            )
            return (
                f"{source} has known products at far from their prices in {odd.sum():,} of its rows, such as "
                f"{example['product']!r} at {example['retail_price']:,.2f}, which was {example['median']:,.2f}. If its "
                f"prices are in {unit}. If they are right, set {ACCEPT}."
            )
    return None


def question_bids(rows: pd.DataFrame, mean_bids: MeanBids, source: str) -> str | None:
    if rows.empty:
        return None
    rows = rows.sample(min(len(rows), MOST_FORECAST), random_state=0)
    # With no quantity, each is forecast at its item's usual supply.
    ratio = rows["duration"].to_numpy() / mean_bids(rows.assign(quantity=0))
    ratio = np.where(rows["finished"], ratio, ratio.clip(min=1)).clip(1e-3, MOST_TIMES)
    factor = ratio.mean()
    # The mean of durations that are exponential, or more spread out, is close to gamma distributed.
    shape = len(ratio) / max(ratio.std() / factor, 1) ** 2
    by_chance = (
        gammaincc(shape, shape * factor / BELIEVED) if factor > 1 else gammainc(shape, shape * factor * BELIEVED)
    )
    if 1 / MISS < factor < MISS or by_chance > FALSE_QUESTION:
        return None
    times = f"{factor:,.0f} times" if factor > 1 else f"1/{1 / factor:,.0f} of"
    return (
        f"The auctions in {source} have about {times} the bids that the model expects. Check that the right column "
        f"is read as their bids, and its unit. If the market has truly moved so far, set {ACCEPT}."
    )
