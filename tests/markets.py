"""Small markets, and embeddings that need no encoder."""

from functools import cache

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import HashingVectorizer

from adapt_kedro.auctions.reader import Reading
from adapt_kedro.auctions.records import CONFIGURATION
from adapt_kedro.auctions.sources.ingest import ingest
from adapt_kedro.auctions.sources.swoopo import Download
from adapt_kedro.auctions.sources.synthetic import Market

# Parameters that make an auction pipeline take seconds.
SMALL = {"synthetic.configurations": 100, "seeds": 2, "infernet.epochs": 6, "mdn.epochs": 10, "annealing.steps": 20}


@cache
def synthetic(configurations, noise=0.2):
    return ingest("synthetic", None, None, Reading(), Market(configurations=configurations, noise=noise), Download())


def history_of(records):
    return records.auctions.merge(records.configurations)[[*CONFIGURATION, "duration"]]


def word_vectors(products):
    names = pd.Index(pd.Series(products).unique(), name="product")
    hashed = HashingVectorizer(n_features=96, token_pattern=r"[A-Za-z]+").transform(names)
    return pd.DataFrame(hashed.toarray().astype(np.float32), names)


def listing(**changes):
    terms = {"product": "Kettle", "retail_price": 100.0, "bid_fee": 0.6, "bid_increment": 0.12, "fixed_price": 0.0}
    return pd.DataFrame(
        {name: np.atleast_1d(value) if np.ndim(value) else value for name, value in (terms | changes).items()},
        range(max(np.size(value) for value in [1, *changes.values()])),
    )


GOODS = [f"{make} {thing}" for make in ("Red", "Steel", "Mini") for thing in ("kettle", "drill", "lamp", "console")]
VECTORS = word_vectors([*GOODS, "Kettle", "Teapot"])


def site(seed, auctions=600, market=0, level=1.5, shape=1.0, fee=0.6):
    """Weibull auctions of twelve items. `market` fixes the items' prices and levels, and `seed` the auctions."""
    fixed, drawn = np.random.default_rng([market, 0]), np.random.default_rng([seed, 1])
    prices, levels = np.exp(fixed.uniform(3, 6.5, len(GOODS))).round(2), level * fixed.lognormal(0, 0.3, len(GOODS))
    item = drawn.integers(len(GOODS), size=auctions)
    bids = levels[item] * prices[item] / (fee + 0.02) * drawn.weibull(shape, auctions)
    return listing(
        product=np.array(GOODS)[item],
        retail_price=prices[item],
        bid_fee=fee,
        bid_increment=0.02,
        duration=np.ceil(bids),
    )


def items_of(auctions):
    return auctions.drop_duplicates(CONFIGURATION).drop(columns="duration").sort_values("product", ignore_index=True)


def weeks(seed, counts, effect=lambda day, item, count: 1.0, dated=True):
    """Exponential auctions, `counts[week, item]` of each, whose mean bids are `effect` times 2.5 times the price."""
    counts, drawn = np.asarray(counts), np.random.default_rng([seed, 2])
    week, item = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), counts.shape[1])
    day, prices = 7 * week + drawn.uniform(0, 7, len(week)), 40.0 + 30 * item
    bids = 2.5 * prices * effect(day, item, counts[week, item]) * drawn.exponential(size=len(week))
    auctions = listing(product=np.array(GOODS)[item], retail_price=prices, duration=np.ceil(bids), day=day)
    if dated:
        auctions["date"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D")
    return auctions.sort_values("day", ignore_index=True)


WEEKLY_ITEMS = listing(product=GOODS, retail_price=40.0 + 30 * np.arange(len(GOODS)))
