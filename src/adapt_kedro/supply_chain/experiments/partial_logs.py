"""What users' logs leave out. Each function turns one game's two whole tables into a partial log of that kind."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.market.logs import QUOTES

Log = tuple[pd.DataFrame, pd.DataFrame]
CELL = ["day", "product"]


def whole(prices: pd.DataFrame, requests: pd.DataFrame, rng: np.random.Generator) -> Log:
    return prices, requests


def no_bids(prices: pd.DataFrame, requests: pd.DataFrame, rng: np.random.Generator) -> Log:
    return prices.drop(columns=list(QUOTES), errors="ignore"), requests.assign(own_bid=np.nan, own_won=np.nan)


def one_product(prices: pd.DataFrame, requests: pd.DataFrame, rng: np.random.Generator) -> Log:
    return _only(prices, requests, "product", _products(1, rng))


def some_products(prices: pd.DataFrame, requests: pd.DataFrame, rng: np.random.Generator) -> Log:
    return _only(prices, requests, "product", _products(int(rng.integers(2, 9)), rng))


def prices_of_one_product(prices: pd.DataFrame, requests: pd.DataFrame, rng: np.random.Generator) -> Log:
    return prices[prices["product"].isin(_products(1, rng))], requests


def requests_of_one_product(prices: pd.DataFrame, requests: pd.DataFrame, rng: np.random.Generator) -> Log:
    return prices, requests[requests["product"].isin(_products(1, rng))]


def requests_bid_on(prices: pd.DataFrame, requests: pd.DataFrame, rng: np.random.Generator) -> Log:
    return prices, requests[requests["own_bid"].notna()]


def requests_won(prices: pd.DataFrame, requests: pd.DataFrame, rng: np.random.Generator) -> Log:
    return prices, requests[requests["own_won"] == 1]


def demand_counted_from_bids(prices: pd.DataFrame, requests: pd.DataFrame, rng: np.random.Generator) -> Log:
    requests = requests[requests["own_bid"].notna()]
    counts = requests.groupby(CELL)["quantity"].agg(["size", "sum"]).reindex(pd.MultiIndex.from_frame(prices[CELL]))
    size, units = counts.fillna(0).to_numpy(int).T
    return prices.assign(requests=size, units_requested=units), requests


def days_with_a_sale(prices: pd.DataFrame, requests: pd.DataFrame, rng: np.random.Generator) -> Log:
    return prices.dropna(subset="low"), requests


def late_start(prices: pd.DataFrame, requests: pd.DataFrame, rng: np.random.Generator) -> Log:
    return _only(prices, requests, "day", np.arange(rng.integers(30, 150), rules.DAYS))


def outages(prices: pd.DataFrame, requests: pd.DataFrame, rng: np.random.Generator) -> Log:
    return _only(prices, requests, "day", np.setdiff1d(np.arange(rules.DAYS), _stretches(rng)))


def every_few_days(prices: pd.DataFrame, requests: pd.DataFrame, rng: np.random.Generator) -> Log:
    return _only(prices, requests, "day", np.arange(0, rules.DAYS, rng.choice([2, 5, 10])))


def lost_reports(prices: pd.DataFrame, requests: pd.DataFrame, rng: np.random.Generator) -> Log:
    return _without_reports(prices, _stretches(rng)), requests


def reports_stop(prices: pd.DataFrame, requests: pd.DataFrame, rng: np.random.Generator) -> Log:
    return _without_reports(prices, np.arange(rng.integers(5, 180), rules.DAYS)), requests


def mean_for_low_and_high(prices: pd.DataFrame, requests: pd.DataFrame, rng: np.random.Generator) -> Log:
    return prices.assign(low=prices["mean_price"], high=prices["mean_price"]), requests


PARTIAL_LOGS: tuple[Callable[[pd.DataFrame, pd.DataFrame, np.random.Generator], Log], ...] = (
    *(no_bids, one_product, some_products, prices_of_one_product, requests_of_one_product),
    *(requests_bid_on, requests_won, demand_counted_from_bids),
    *(days_with_a_sale, late_start, outages, every_few_days),
    *(lost_reports, reports_stop, mean_for_low_and_high),
)


def _only(prices: pd.DataFrame, requests: pd.DataFrame, column: str, values: np.ndarray) -> Log:
    return prices[prices[column].isin(values)], requests[requests[column].isin(values)]


def _without_reports(prices: pd.DataFrame, days: np.ndarray) -> pd.DataFrame:
    is_lost = prices["day"].isin(days)
    return prices.assign(low=prices["low"].mask(is_lost), high=prices["high"].mask(is_lost))


def _products(count: int, rng: np.random.Generator) -> np.ndarray:
    return 1 + rng.choice(rules.PRODUCTS, count, replace=False)


def _stretches(rng: np.random.Generator) -> np.ndarray:
    return np.concatenate([rng.integers(10, 200) + np.arange(rng.integers(2, 40)) for _ in range(3)])
