"""A finished game as tables, in the same form as a user's games. Products count from 1 here, as in the rules."""

import numpy as np
import pandas as pd

from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.market.game import Game, mean_price

# The cheapest price quoted for a product's four parts, by how many days ahead they were asked for.
QUOTES = {"quote_soon": (2, 5), "quote_mid": (6, 14), "quote_late": (15, 30)}


def price_table(game: Game, seat: int = 0) -> pd.DataFrame:
    """A row per day and product, with the quotes that the maker in `seat` got for that day's inquiries."""
    day, product = np.indices((rules.DAYS, rules.PRODUCTS), dtype=np.int16)
    offers = np.stack([each[:, seat] for each in game.offers])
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
        **{name: _cheapest_parts(offers, *leads) for name, leads in QUOTES.items()},
    }
    return pd.DataFrame({name: values.ravel() for name, values in columns.items()})


def _cheapest_parts(offers: np.ndarray, least_lead: int, most_lead: int) -> np.ndarray:
    lead = offers["due"] - np.arange(rules.DAYS)[:, None, None]
    by_line = np.fmin.reduce(np.where((lead >= least_lead) & (lead <= most_lead), offers["price"], np.nan), axis=2)
    by_part = np.fmin.reduce(np.where(rules.LINES_OF_PART, by_line[:, None, :], np.nan), axis=2)
    return by_part[:, rules.PRODUCT_PARTS].sum(axis=2)


def request_table(game: Game, seat: int = 0) -> pd.DataFrame:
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
    """A row per maker. `profit` is the final balance, the sum of the accounts from `revenue` on."""
    rows = [
        {"seat": seat, "agent": agent, "units_sold": maker.delivered.sum(), **maker.ledger, "profit": maker.balance}
        for seat, (agent, maker) in enumerate(zip(agents, game.makers, strict=True))
    ]
    return pd.DataFrame(rows)
