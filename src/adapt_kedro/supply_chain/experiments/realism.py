"""Holds the simulator against real games that were played with five built-in agents."""

import numpy as np
import pandas as pd

from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.agents.built_in import BuiltInAgent
from adapt_kedro.supply_chain.market.game import Game
from adapt_kedro.supply_chain.market.logs import price_table
from adapt_kedro.supply_chain.market.messages import REQUEST, Morning
from adapt_kedro.supply_chain.prediction.features import HORIZON

# Penalties are left out, as no built-in agent looks at them.
LOGGED_FIELDS = {"quantity": "quantity", "due": "due_day", "reserve": "reserve_price"}


class LoggedBidder(BuiltInAgent):
    """Repeats the bids of a log, and buys and builds as the built-in agent does."""

    least_lead = 0

    def __init__(self, rng: np.random.Generator, bids: list[np.ndarray]) -> None:
        super().__init__(rng)
        self._bids = bids

    def prices(self, morning: Morning) -> np.ndarray:
        return self._bids[morning.day]


def replay_against_built_ins(requests: pd.DataFrame, seed: int) -> pd.DataFrame:
    """The prices that one logged game's requests and bids make with our five built-in agents as the rivals."""
    requests = requests.sort_values("day", kind="stable")
    records = np.zeros(len(requests), REQUEST)
    records["product"] = requests["product"] - 1
    for field, column in LOGGED_FIELDS.items():
        records[field] = requests[column]
    starts, rng = np.searchsorted(requests["day"], np.arange(1, rules.DAYS)), np.random.default_rng(seed)
    logged = LoggedBidder(rng, np.split(requests["own_bid"].fillna(0).to_numpy(), starts))
    agents = [logged, *(BuiltInAgent(rng) for _ in range(rules.MAKERS - 1))]
    return price_table(Game(agents, np.random.SeedSequence([seed, 1]), np.split(records, starts)).play())


def market_statistics(prices: pd.DataFrame) -> pd.Series:
    """Of any number of games. Prices are shares of the base price."""
    price = prices.assign(price=prices["mean_price"] / prices["base_price"])
    by_day = price.pivot(index="day", columns=["game", "product"], values="price").reindex(range(rules.DAYS))
    return pd.Series(
        {
            "mean price": price["price"].mean(),
            "sd of price": price["price"].std(),
            "high − low": ((prices["high"] - prices["low"]) / prices["base_price"]).mean(),
            "RMS ten-day change": np.sqrt(np.nanmean(by_day.diff(HORIZON) ** 2)),
        }
    )
