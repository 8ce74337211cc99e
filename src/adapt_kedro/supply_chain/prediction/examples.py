"""Training examples: what was known about a product on a day, and how its price then changed."""

from itertools import islice

import numpy as np
import pandas as pd

from adapt_kedro.learning.parallel import Compute, parallel_map
from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.market.logs import QUOTES
from adapt_kedro.supply_chain.prediction.features import FEATURES, HORIZON, MarketHistory
from adapt_kedro.supply_chain.prediction.replay import (
    by_day_and_product,
    replay,
    split_games,
    stand_ins,
    with_stand_ins,
    with_unlisted_requests,
)
from adapt_kedro.supply_chain.prediction.signals import SIGNALS, game_signals

INPUTS = [*FEATURES, *SIGNALS]
GAMES_A_BATCH = 50


def game_examples(prices: pd.DataFrame, requests: pd.DataFrame) -> pd.DataFrame:
    """A row for each row of one game's `prices`. `change`, the label, is NaN unless both days had a sale."""
    day, product = prices["day"].to_numpy(np.int64), prices["product"].to_numpy(np.int64)
    requests = with_unlisted_requests(prices, requests)
    chosen = stand_ins(prices, requests)
    prices, requests = with_stand_ins(prices, chosen), with_stand_ins(requests, chosen)
    quoted = prices.reindex(columns=list(QUOTES))
    quotes = np.array([by_day_and_product(prices, quoted[name] / prices["base_price"]) for name in QUOTES])
    history, days = MarketHistory(), list(replay(prices, requests))
    features = np.empty((len(days), rules.PRODUCTS, len(FEATURES)), np.float32)
    for trading_day in days:
        history.observe(trading_day)
        features[history.day] = history.features()
    inputs = np.dstack([features, game_signals(days, history.price, quotes)[: len(days)]])

    mean_price = by_day_and_product(prices, prices["mean_price"] / prices["base_price"])
    later = np.vstack([mean_price[HORIZON:], np.full((HORIZON, rules.PRODUCTS), np.nan)])
    table = pd.DataFrame(inputs[day, product - 1], columns=INPUTS)
    return table.assign(day=day, product=product, change=(later - mean_price)[day, product - 1])


def estimated_price(examples: pd.DataFrame) -> pd.Series:
    """The day's mean price, which lies between the middle of the report and the most that the requests could fetch."""
    return examples["price"] + examples["unhurried_skew"] / 2


def make_examples(prices: pd.DataFrame, requests: pd.DataFrame, compute: Compute) -> pd.DataFrame:
    """`game_examples` for every game, with the columns of `prices` that say which game it is."""
    order = np.argsort(pd.factorize(prices["game"])[0], kind="stable")
    # A batch at a time into one block, so that a full run holds its half gigabyte of inputs only once.
    inputs, others, filled = np.empty((len(INPUTS), len(prices)), np.float32), [], 0
    games = split_games(prices, requests)
    while batch := list(islice(games, GAMES_A_BATCH)):
        for table in parallel_map(game_examples, batch, compute, "Features"):
            inputs[:, filled : filled + len(table)] = table[INPUTS].to_numpy(np.float32).T
            others.append(table[["day", "product", "change"]].copy())
            filled += len(table)
    identity = prices.filter(["group", "game", "data"]).iloc[order].reset_index(drop=True)
    # The first input is the day, which `others` has as a whole number.
    block = pd.DataFrame(inputs[1:].T, columns=INPUTS[1:], copy=False)
    parts = [identity.filter(["group", "game"]), pd.concat(others, ignore_index=True), block, identity.filter(["data"])]
    return pd.concat(parts, axis=1)
