"""The same predictors on a user's games. Nothing said about a game comes from a model that was fitted on it."""

from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeInt

from adapt_kedro.errors import InputError
from adapt_kedro.files import FileOptions
from adapt_kedro.learning.folds import Mask, group_folds
from adapt_kedro.learning.options import Options
from adapt_kedro.learning.parallel import Compute, parallel_map
from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.experiments.scoring import errors_by_game, pooled_rms
from adapt_kedro.supply_chain.prediction.acceptance import AcceptancePredictor, win_chance
from adapt_kedro.supply_chain.prediction.features import HORIZON
from adapt_kedro.supply_chain.prediction.predictors import METHODS, OURS, Rows, fit
from adapt_kedro.supply_chain.prediction.replay import base_prices, replay, split_games

KEYS = ["data", "game", "day", "product"]
LAST_FORECAST_DAY = rules.LAST_DAY - HORIZON
CURVE_PRICES = np.arange(30, rules.RESERVE_PERCENT[1] + 1) / 100
FILTER, CONSTANT = "particle filter", "constant"


class Forecasting(Options):
    seed: NonNegativeInt
    most_folds: Annotated[int, Field(ge=2)] | None
    curve_day: Annotated[int, Field(ge=1, le=LAST_FORECAST_DAY)] | None
    reading: FileOptions


def predict_held_out(examples: pd.DataFrame, settings: Forecasting, compute: Compute) -> pd.DataFrame:
    """Each example's ten-day change by every method, a column each, leaving one game out at a time."""
    rows = Rows.of(examples)
    scored = np.unique(rows.labelled().game)
    if len(scored) < 2:
        raise InputError(
            f"The prices in {examples['data'].iloc[0]} have {len(scored)} games to learn from, and leaving one out "
            f"needs at least 2. A game counts once a product has a mean_price on two days that are {HORIZON} apart."
        )
    folds = [np.isin(rows.game, scored[fold]) for fold in group_folds(scored, settings.most_folds)]
    # Games with nothing to learn from, such as one still being played, share a model fitted on all the others.
    folds += [rest] if (rest := ~np.isin(rows.game, scored)).any() else []
    predictions = np.empty((len(examples), len(METHODS)))
    results = parallel_map(_predict_fold, [(rows, held_out) for held_out in folds], compute, "Leaving games out")
    for held_out, result in zip(folds, results, strict=True):
        predictions[held_out] = result
    return examples[[*KEYS, "change"]].assign(**dict(zip(METHODS, predictions.T, strict=True)))


def _predict_fold(rows: Rows, held_out: Mask) -> np.ndarray:
    training, test = rows[~held_out].labelled(), rows[held_out]
    return np.column_stack([fit(method, training.x, training.y)(test.x) for method in METHODS])


def score(predictions: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The errors by game, and the scores over all games."""
    known = predictions.dropna(subset="change")
    game, names = pd.factorize(known["game"])
    rows = Rows(known[list(METHODS)].to_numpy(), known["change"].to_numpy(), game, np.asarray(names))
    tables = [
        errors_by_game(predicted, rows, data=known["data"].iloc[0], method=method)
        for method, predicted in zip(METHODS, rows.x.T, strict=True)
    ]
    errors = pd.concat(tables, ignore_index=True)
    return errors, pooled_rms(errors, ["data", "method"])


def forecast(prices: pd.DataFrame, examples: pd.DataFrame, predictions: pd.DataFrame) -> pd.DataFrame:
    """Our predictor's mean price ten days after each day, in dollars, beside the price that came about."""
    base_price = examples[KEYS].merge(prices, how="left", on=KEYS)["base_price"]
    estimate = (examples["price"] + examples["reserve_skew"]) * base_price
    table = examples[KEYS].assign(
        estimated_price=estimate,
        forecast_day=examples["day"] + HORIZON,
        forecast_change=predictions[OURS] * base_price,
        forecast_price=estimate + predictions[OURS] * base_price,
    )
    outcomes = prices[[*KEYS, "mean_price"]].rename(columns={"day": "forecast_day", "mean_price": "actual_price"})
    return table[table["day"] <= LAST_FORECAST_DAY].merge(outcomes, how="left").round(2)


def predict_acceptance(
    prices: pd.DataFrame, requests: pd.DataFrame, predictions: pd.DataFrame, settings: Forecasting, compute: Compute
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each own bid's chance as judged the day before its result, and each game's curves for the ten days ahead."""
    changes = dict(iter(predictions.groupby("game")))
    tasks = [(*tables, changes[tables[0]["game"].iloc[0]], settings) for tables in split_games(prices, requests)]
    bids, curves = zip(*parallel_map(_filter_game, tasks, compute, "Offer acceptance"), strict=True)
    return pd.concat(bids, ignore_index=True), pd.concat(curves, ignore_index=True)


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
    table = predictions[[*KEYS, OURS]].merge(grid.to_frame(index=False), how="cross")
    product, price = table["product"].to_numpy() - 1, table["share_of_base"].to_numpy()
    shift = (table.pop(OURS) * table["days_ahead"] / HORIZON).to_numpy()
    return table.assign(
        bid=(price * base_price[product]).round(2), win_chance=win_chance(curves, product, price - shift)
    )


def score_acceptance(bids: pd.DataFrame) -> pd.DataFrame:
    """Brier scores. The constant is the share of these very bids that won, which flatters it."""
    won = bids["own_won"]
    rows = [
        (bids["data"].iloc[0], method, len(bids), ((chance - won) ** 2).mean())
        for method, chance in ((CONSTANT, won.mean()), (FILTER, bids["win_chance"]))
        if len(bids)
    ]
    return pd.DataFrame(rows, columns=["data", "method", "bids", "brier"])
