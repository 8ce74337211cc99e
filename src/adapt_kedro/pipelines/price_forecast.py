"""The price and offer-acceptance predictors on a user's games."""

import re

import pandas as pd
from kedro.pipeline import Node, Pipeline

from adapt_kedro.errors import InputError
from adapt_kedro.pipelines.console import announce
from adapt_kedro.pipelines.naming import COMPUTE, prefixed
from adapt_kedro.supply_chain.experiments import user_games
from adapt_kedro.supply_chain.prediction.examples import make_examples
from adapt_kedro.supply_chain.reader import read_games
from adapt_kedro.supply_chain.reports.forecasts import forecast_report

SETTINGS, GAMES_DIR = "params:price_forecast", "params:games_dir"


def create_pipeline() -> Pipeline:
    nodes = [
        Node(_read_games, [GAMES_DIR, SETTINGS], ["prices", "requests"], name="read_games"),
        Node(make_examples, ["prices", "requests", COMPUTE], "examples", name="make_examples"),
        Node(user_games.predict_held_out, ["examples", SETTINGS, COMPUTE], "predictions", name="leave_games_out"),
        Node(_score, "predictions", ["errors", "scores"], name="score"),
        Node(user_games.forecast, ["prices", "examples", "predictions"], "forecasts", name="forecast"),
        Node(
            user_games.predict_acceptance,
            ["prices", "requests", "predictions", SETTINGS, COMPUTE],
            ["bids", "acceptance_curves"],
            name="predict_acceptance",
        ),
        Node(user_games.score_acceptance, "bids", "acceptance_scores", name="score_acceptance"),
        Node(_for_spreadsheets, ["forecasts", "acceptance_curves"], ["forecasts_csv", "curves_csv"], name="export"),
        Node(
            forecast_report,
            ["scores", "errors", "forecasts", "bids", "acceptance_scores", "acceptance_curves"],
            ["report", "figure_forecast", "figure_acceptance"],
            name="report",
        ),
    ]
    return prefixed("price_forecast", nodes)


def _read_games(games_dir: str | None, settings: user_games.Forecasting) -> tuple[pd.DataFrame, pd.DataFrame]:
    try:
        return read_games(games_dir, settings.reading)
    except InputError as error:
        # The file reader's advice names the top-level `reading`, which is the auctions'.
        raise InputError(re.sub(r"(?<=[ (])reading\.(?=\w)", "price_forecast.reading.", str(error))) from None


def _score(predictions: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    errors, scores = user_games.score(predictions)
    title = "RMS error of the ten-day price change, on held-out games (lower is better)"
    announce(title, scores["data"].iloc[0], scores[["method", "rms"]], decimals=4)
    return errors, scores


def _for_spreadsheets(forecasts: pd.DataFrame, curves: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    return forecasts, curves.round(4)
