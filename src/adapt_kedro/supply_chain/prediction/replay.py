"""One game's two tables, replayed as the days that its agent saw."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.prediction.trading_day import TradingDay


def by_day_and_product(prices: pd.DataFrame, values: pd.Series, absent: float = np.nan) -> np.ndarray:
    """`values`, one for each row of `prices`, as a matrix over the whole game."""
    matrix = np.full((rules.DAYS, rules.PRODUCTS), absent)
    matrix[prices["day"], prices["product"] - 1] = values
    return matrix


def replay(prices: pd.DataFrame, requests: pd.DataFrame) -> Iterator[TradingDay]:
    """Every day from 0 to the last in `prices`. Reads no label column."""
    low, high = (by_day_and_product(prices, prices[end] / prices["base_price"]) for end in ("low", "high"))
    count, units = (by_day_and_product(prices, prices[name], absent=0) for name in ("requests", "units_requested"))
    base_price = rules.BASE_PRICE.astype(float)
    base_price[prices["product"] - 1] = prices["base_price"]

    requests = requests.sort_values("day", kind="stable")
    product, quantity = requests["product"].to_numpy(np.int64) - 1, requests["quantity"].to_numpy(np.int64)
    reserve, bid = (requests[name].to_numpy(float) / base_price[product] for name in ("reserve_price", "own_bid"))
    won = np.array(requests["own_won"] == 1)
    starts = np.searchsorted(requests["day"], np.arange(rules.DAYS + 1))
    for day in range(prices["day"].max() + 1):
        its = slice(starts[day], starts[day + 1])
        yield TradingDay(
            count[day], units[day], low[day], high[day], product[its], quantity[its], reserve[its], bid[its], won[its]
        )
