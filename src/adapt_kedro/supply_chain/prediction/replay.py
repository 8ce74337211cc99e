"""One game's two tables, replayed as the days that its agent saw."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.prediction.trading_day import TradingDay

# More requests than the rules bring for one product on one day.
MOST_UNLISTED = 60


def split_games(prices: pd.DataFrame, requests: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """The two tables of each game, in the order of `prices`."""
    rows = requests.groupby("game", observed=True).indices
    for game, its_prices in prices.groupby("game", sort=False, observed=True):
        yield its_prices, requests.iloc[rows[game]]


def by_day_and_product(prices: pd.DataFrame, values: pd.Series) -> np.ndarray:
    """`values`, one for each row of `prices`, as a matrix over the whole game with NaN where there is no row."""
    matrix = np.full((rules.DAYS, rules.PRODUCTS), np.nan)
    matrix[prices["day"], prices["product"] - 1] = values
    return matrix


def base_prices(prices: pd.DataFrame) -> np.ndarray:
    """By product: the game's own, or the rules' for a product without a row."""
    base_price = rules.BASE_PRICE.astype(float)
    base_price[prices["product"] - 1] = prices["base_price"]
    return base_price


def stand_ins(prices: pd.DataFrame, requests: pd.DataFrame) -> np.ndarray:
    """For each product, itself, or if the log leaves it out altogether, a logged one: of its segment where possible.

    Demand and the market's averages would otherwise look as if customers had stopped asking for it.
    """
    every_product = np.arange(rules.PRODUCTS)
    is_logged = np.isin(every_product + 1, prices["product"]) | np.isin(every_product + 1, requests["product"])
    chosen = every_product.copy()
    for turn, product in enumerate(every_product[~is_logged]):
        alike = is_logged & (rules.SEGMENT[product] == rules.SEGMENT)
        candidates = every_product[alike if alike.any() else is_logged]
        chosen[product] = candidates[turn % len(candidates)]
    return chosen


def with_stand_ins(table: pd.DataFrame, chosen: np.ndarray) -> pd.DataFrame:
    """`table`, and for each product that is left out a copy of its stand-in's rows."""
    left_out = np.flatnonzero(chosen != np.arange(rules.PRODUCTS))
    copies = [table[table["product"] == chosen[product] + 1].assign(product=product + 1) for product in left_out]
    return pd.concat([table, *copies], ignore_index=True) if copies else table


def with_unlisted_requests(prices: pd.DataFrame, requests: pd.DataFrame) -> pd.DataFrame:
    """`requests`, and without a bid those that `prices` counts but it does not list, spread as in the rules.

    A log of the agent's bids alone would otherwise look as if it bid on everything.
    """
    cell = (requests["day"].to_numpy(np.int64), requests["product"].to_numpy(np.int64) - 1)
    count, units = (by_day_and_product(prices, prices[name]) for name in ("requests", "units_requested"))
    np.subtract.at(count, cell, 1.0)
    np.subtract.at(units, cell, requests["quantity"].to_numpy(float))
    day, product, turn = np.nonzero(count[..., None] > np.arange(MOST_UNLISTED))
    if not len(day):
        return requests
    # Multiples of these two numbers fill a square evenly, and depend on no other row of the log.
    lead, reserve = np.outer([0.7548776662, 0.5698402910], (day * rules.PRODUCTS + product) * MOST_UNLISTED + turn) % 1
    unlisted = {
        "day": day,
        "product": product + 1,
        "quantity": np.clip(units[day, product] / count[day, product], *rules.QUANTITY).round(),
        "due_day": day + np.interp(lead, [0, 1], np.add(rules.LEAD_DAYS, [0, 1])).astype(int),
        "reserve_price": np.interp(reserve, [0, 1], rules.RESERVE_PERCENT) / 100 * base_prices(prices)[product],
    }
    return pd.concat([requests, pd.DataFrame(unlisted)], ignore_index=True)


def replay(prices: pd.DataFrame, requests: pd.DataFrame) -> Iterator[TradingDay]:
    """Every day from 0 to the last in `prices`. Reads no label column."""
    low, high = (by_day_and_product(prices, prices[end] / prices["base_price"]) for end in ("low", "high"))
    count, units = (by_day_and_product(prices, prices[name]) for name in ("requests", "units_requested"))
    base_price = base_prices(prices)

    requests = requests.sort_values("day", kind="stable")
    product, quantity = requests["product"].to_numpy(np.int64) - 1, requests["quantity"].to_numpy(np.int64)
    reserve, bid = (requests[name].to_numpy(float) / base_price[product] for name in ("reserve_price", "own_bid"))
    won = np.array(requests["own_won"] == 1)
    lead_days = (requests["due_day"] - requests["day"]).to_numpy(np.int64)
    starts = np.searchsorted(requests["day"], np.arange(rules.DAYS + 1))
    for day in range(prices["day"].max() + 1):
        its = slice(starts[day], starts[day + 1])
        by_request = (column[its] for column in (product, quantity, lead_days, reserve, bid, won))
        # A product that `prices` leaves out, as a log of sales would, was still asked for.
        its_count = np.where(np.isnan(count[day]), np.bincount(product[its], None, rules.PRODUCTS), count[day])
        its_units = np.where(np.isnan(units[day]), np.bincount(product[its], quantity[its], rules.PRODUCTS), units[day])
        yield TradingDay(its_count, its_units, low[day], high[day], *by_request)
