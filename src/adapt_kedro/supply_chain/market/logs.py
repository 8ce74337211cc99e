"""A finished game as tables, in the same form as a user's games. Products count from 1 here, as in the rules."""

import numpy as np
import pandas as pd

from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.market.game import Game, mean_price


def price_table(game: Game) -> pd.DataFrame:
    """A row per day and product."""
    day, product = np.indices((rules.DAYS, rules.PRODUCTS), dtype=np.int16)
    columns = {
        "day": day,
        "product": product + 1,
        "base_price": rules.BASE_PRICE[product],
        "requests": np.array([np.bincount(each["product"], minlength=rules.PRODUCTS) for each in game.requests]),
        "units_requested": game.units_requested,
        "low": game.low,
        "high": game.high,
        "units_ordered": game.units_ordered,
        "mean_price": mean_price(game.value_ordered, game.units_ordered),
    }
    return pd.DataFrame({name: values.ravel() for name, values in columns.items()})


def request_table(game: Game, seat: int) -> pd.DataFrame:
    """A row per customer request, with the bid of the maker in `seat`. Small types: a full run has ten million."""
    requests, bids = np.concatenate(game.requests), np.concatenate(game.bids, axis=1)[seat]
    whole_numbers = {
        "day": np.repeat(np.arange(rules.DAYS), [len(each) for each in game.requests]),
        "product": requests["product"] + 1,
        "quantity": requests["quantity"],
        "due_day": requests["due"],
        "reserve_price": requests["reserve"],
        "penalty": requests["penalty"],
    }
    return pd.DataFrame(whole_numbers, dtype=np.int16).assign(
        own_bid=np.where(bids > 0, bids, np.nan).astype(np.float32),
        own_won=np.where(bids > 0, np.concatenate(game.winners) == seat, np.nan).astype(np.float32),
    )


def account_table(game: Game, agents: list[str]) -> pd.DataFrame:
    """A row per maker. `profit` is the final balance, the sum of the columns before it."""
    rows = [
        {"seat": seat, "agent": agent, **maker.ledger, "profit": maker.balance}
        for seat, (agent, maker) in enumerate(zip(agents, game.makers, strict=True))
    ]
    return pd.DataFrame(rows)
