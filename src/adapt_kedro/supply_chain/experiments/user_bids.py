"""The Offer Acceptance Predictor on a user's games: the chance of each bid, and curves for the days ahead."""

import numpy as np
import pandas as pd

from adapt_kedro.learning.parallel import Compute, parallel_map
from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.experiments.user_games import FORECASTER, KEYS, Forecasting
from adapt_kedro.supply_chain.prediction.acceptance import AcceptancePredictor, win_chance
from adapt_kedro.supply_chain.prediction.features import HORIZON, LAST_FORECAST_DAY
from adapt_kedro.supply_chain.prediction.replay import base_prices, replay, split_games

CURVE_PRICES = np.arange(30, rules.RESERVE_PERCENT[1] + 1) / 100
FILTER, CONSTANT = "particle filter", "constant"


def predict_acceptance(
    prices: pd.DataFrame, requests: pd.DataFrame, predictions: pd.DataFrame, settings: Forecasting, compute: Compute
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each own bid's chance as judged the day before its result, and each game's curves for the ten days ahead."""
    changes = dict(iter(predictions.groupby("game")))
    tasks = [(*tables, changes[tables[0]["game"].iloc[0]], settings) for tables in split_games(prices, requests)]
    bids, curves = zip(*parallel_map(_filter_game, tasks, compute, "Offer acceptance"), strict=True)
    data = prices["data"].iloc[0]
    return pd.concat(bids, ignore_index=True).assign(data=data), pd.concat(curves, ignore_index=True).assign(data=data)


def _filter_game(
    prices: pd.DataFrame, requests: pd.DataFrame, predictions: pd.DataFrame, settings: Forecasting
) -> tuple[pd.DataFrame, pd.DataFrame]:
    # `replay` yields requests in this order.
    requests = requests[requests["day"] <= prices["day"].max()].sort_values("day", kind="stable")
    days = prices["day"][prices["day"] <= (settings.curve_day or LAST_FORECAST_DAY)]
    curve_day = days.max() if len(days) else prices["day"].min()

    predictor, chances = AcceptancePredictor(np.random.default_rng(settings.seed)), []
    curves = curves_then = predictor.curves()
    for day, seen in enumerate(replay(prices, requests)):
        chances.append(win_chance(curves, seen.product, np.nan_to_num(seen.bid)) * (seen.bid <= seen.reserve))
        predictor.observe(seen)
        curves = predictor.curves()
        if day == curve_day:
            curves_then = curves
    bids = requests[[*KEYS, "own_bid", "own_won"]].assign(win_chance=np.concatenate(chances)).dropna()
    return bids, _shifted_curves(curves_then, predictions[predictions["day"] == curve_day], base_prices(prices))


def _shifted_curves(curves: np.ndarray, predictions: pd.DataFrame, base_price: np.ndarray) -> pd.DataFrame:
    grid = pd.MultiIndex.from_product([range(1, HORIZON + 1), CURVE_PRICES], names=["days_ahead", "share_of_base"])
    table = predictions[[*KEYS, FORECASTER]].merge(grid.to_frame(index=False), how="cross")
    product, price = table["product"].to_numpy() - 1, table["share_of_base"].to_numpy()
    shift = (table.pop(FORECASTER) * table["days_ahead"] / HORIZON).to_numpy()
    return table.assign(
        bid=(price * base_price[product]).round(2), win_chance=win_chance(curves, product, price - shift)
    )


def score_acceptance(bids: pd.DataFrame) -> pd.DataFrame:
    """Brier scores. The constant is the share of these very bids that won, which flatters it."""
    won = bids["own_won"]
    rows = [
        (method, ((chance - won) ** 2).mean(), len(bids), bids["data"].iloc[0])
        for method, chance in ((CONSTANT, won.mean()), (FILTER, bids["win_chance"]))
        if len(bids)
    ]
    return pd.DataFrame(rows, columns=["method", "brier", "bids", "data"])
