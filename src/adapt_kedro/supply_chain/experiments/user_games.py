"""The predictors on a user's games. Nothing said about a game comes from a model that was fitted on it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeInt

from adapt_kedro.learning.folds import Mask, group_folds
from adapt_kedro.learning.options import Options
from adapt_kedro.learning.parallel import Compute, parallel_map
from adapt_kedro.supply_chain.experiments.scoring import errors_by_game, pooled_rms
from adapt_kedro.supply_chain.forecaster.adaptation import adapt
from adapt_kedro.supply_chain.forecaster.games import GameLog, one_log_a_game
from adapt_kedro.supply_chain.forecaster.model import FORECAST_COLUMNS, PriceForecaster
from adapt_kedro.supply_chain.forecaster.prior import shipped_prior
from adapt_kedro.supply_chain.prediction.examples import estimated_price
from adapt_kedro.supply_chain.prediction.features import HORIZON, LAST_FORECAST_DAY
from adapt_kedro.supply_chain.prediction.predictors import (
    ADDITIVE,
    METHODS,
    NO_CHANGE,
    RIDGE,
    UNTRAINED_METHODS,
    Rows,
    fit,
)
from adapt_kedro.supply_chain.prediction.replay import split_games
from adapt_kedro.supply_chain.reader import GameReading, read_games

KEYS = ["game", "day", "product"]
FORECASTER = "PriceForecaster"
SCORED = (*METHODS, FORECASTER)
LOW, HIGH = FORECAST_COLUMNS[1:]
# The learning curve: its methods, its numbers of the user's games, and the most choices of games at each.
CURVE_METHODS = (NO_CHANGE, ADDITIVE, RIDGE, FORECASTER)
CURVE_GAMES, MOST_DRAWS = (0, 1, 2, 4, 8, 16), 5


class Forecasting(Options):
    seed: NonNegativeInt
    most_folds: Annotated[int, Field(ge=2)] | None
    curve_day: Annotated[int, Field(ge=1, le=LAST_FORECAST_DAY)] | None
    reading: GameReading


def load_games(games_dir: Path | None, settings: Forecasting) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The folder's prices and requests. Two logs of one game are joined, or one would give away the other."""
    prices, requests = read_games(games_dir, settings.reading)
    games = one_log_a_game(GameLog(*tables) for tables in split_games(prices, requests))
    if len(games) == prices["game"].nunique():
        return prices, requests
    prices = pd.concat([game.prices for game in games], ignore_index=True)[prices.columns]
    return prices, pd.concat([game.requests for game in games], ignore_index=True)


def fit_forecaster(prices: pd.DataFrame, requests: pd.DataFrame, settings: Forecasting) -> PriceForecaster:
    return PriceForecaster(settings.seed).fit(prices, requests)


def predict_held_out(examples: pd.DataFrame, settings: Forecasting, compute: Compute) -> pd.DataFrame:
    """Each example's ten-day change by every method, a column each, leaving one game out at a time.

    A method that has no other game to learn from is left empty. LOW and HIGH are PriceForecaster's range.
    """
    rows = Rows.of(examples)
    scored = np.unique(rows.game[~np.isnan(rows.y)])
    held_out = [scored[fold] for fold in group_folds(scored, settings.most_folds)] if len(scored) > 1 else [scored]
    # Games with nothing to learn from, such as one still being played, share a model fitted on all the others.
    folds = [np.isin(rows.game, games) for games in (*held_out, np.setdiff1d(rows.game, scored)) if len(games)]
    tasks = [(SCORED, rows, ~fold, fold, settings.seed) for fold in folds]
    predictions = pd.concat(parallel_map(_predict, tasks, compute, "Leaving games out")).sort_index()
    return pd.concat([examples[[*KEYS, "change"]], predictions.set_axis(examples.index), examples["data"]], axis=1)


def _predict(methods: Sequence[str], rows: Rows, is_training: Mask, is_test: Mask, seed: int) -> pd.DataFrame:
    training, test = rows[is_training].labelled(), rows[is_test]
    predictions = pd.DataFrame(np.nan, np.flatnonzero(is_test), [*methods, LOW, HIGH])
    for method in methods:
        if method == FORECASTER:
            # What `PriceForecaster.fit` does once it has made the examples.
            predictions[[FORECASTER, LOW, HIGH]] = adapt(shipped_prior(), training, seed).predict(test)
        elif method in UNTRAINED_METHODS or len(training.y):
            predictions[method] = fit(method, training.x, training.y)(test.x)
    return predictions


def score(predictions: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The errors by game, and the scores over all games. `coverage` is that of PriceForecaster's 80% range."""
    errors, data = _errors(predictions, SCORED), predictions["data"].iloc[0]
    return errors.assign(data=data), _scores(errors, ["method"]).assign(data=data)


def _errors(predictions: pd.DataFrame, methods: Sequence[str]) -> pd.DataFrame:
    known = predictions.dropna(subset="change")
    game, names = pd.factorize(known["game"])
    rows = Rows(
        np.empty((len(known), 0)), known["change"].to_numpy(), game, known["product"].to_numpy(), np.asarray(names)
    )
    tables = [errors_by_game(known[method].to_numpy(), rows, method=method) for method in methods]
    errors = pd.concat(tables, ignore_index=True).dropna(subset="mse")
    coverage = known["change"].between(known[LOW], known[HIGH]).groupby(known["game"]).mean()
    return errors.assign(coverage=errors["game"].map(coverage).astype(float).where(errors["method"] == FORECASTER))


def _scores(errors: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    sums = errors.assign(covered=errors["coverage"] * errors["examples"]).groupby(keys, sort=False)
    totals = sums[["covered", "examples"]].sum(min_count=1)
    scores = pooled_rms(errors, keys).assign(coverage=(totals["covered"] / totals["examples"]).to_numpy())
    return scores[[*keys, "rms", "coverage", "test_games", "examples"]]


def learning_curve(
    examples: pd.DataFrame, errors: pd.DataFrame, settings: Forecasting, compute: Compute
) -> pd.DataFrame:
    """Scores by the number of the user's games learned from, each on the games left. 0 is simulation alone."""
    known = examples[examples["change"].notna().groupby(examples["game"]).transform("any")]
    rows = Rows.of(known)
    total = len(rows.names)
    # `errors` is the last point. Its folds may differ by a game, and the least is given.
    most = total - -(-total // min(total, settings.most_folds or total)) if total else 0
    circle, draws = np.random.default_rng(settings.seed).permutation(total), min(total, MOST_DRAWS)
    choices = [
        np.roll(circle, draw * total // draws)[:count]
        for count in CURVE_GAMES
        if count < most
        for draw in range(draws if count else 1)
    ]
    masks = [np.isin(rows.game, games) for games in choices]
    tasks = [(CURVE_METHODS, rows, mask, ~mask, settings.seed) for mask in masks]
    tables = [errors[errors["method"].isin(CURVE_METHODS)].assign(training_games=most)]
    for games, predicted in zip(choices, parallel_map(_predict, tasks, compute, "Learning curve"), strict=True):
        tested = known[[*KEYS, "change"]].iloc[predicted.index].set_axis(predicted.index).join(predicted)
        tables.append(_errors(tested, CURVE_METHODS).assign(training_games=len(games)))
    scores = _scores(pd.concat(tables, ignore_index=True), ["training_games", "method"])
    return scores.sort_values("training_games", kind="stable").assign(data=examples["data"].iloc[0])


def forecast(prices: pd.DataFrame, examples: pd.DataFrame, predictions: pd.DataFrame) -> pd.DataFrame:
    """PriceForecaster's mean price ten days after each day, in dollars, beside the price that came about."""
    base_price = examples[KEYS].merge(prices, how="left", on=KEYS)["base_price"]
    estimate = estimated_price(examples) * base_price
    table = examples[KEYS].assign(
        estimated_price=estimate,
        forecast_day=examples["day"] + HORIZON,
        forecast_change=predictions[FORECASTER] * base_price,
        forecast_price=estimate + predictions[FORECASTER] * base_price,
        forecast_price_p10=estimate + predictions[LOW] * base_price,
        forecast_price_p90=estimate + predictions[HIGH] * base_price,
    )
    outcomes = prices[[*KEYS, "mean_price"]].rename(columns={"day": "forecast_day", "mean_price": "actual_price"})
    table = table[table["day"] <= LAST_FORECAST_DAY].merge(outcomes, how="left")
    return table.round(2).assign(data=examples["data"].iloc[0])
