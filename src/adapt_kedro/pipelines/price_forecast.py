"""The price and offer-acceptance predictors on a user's games."""

from pathlib import Path
from typing import Any

import pandas as pd
from kedro.pipeline import Node, Pipeline

from adapt_kedro.pipelines.console import announce
from adapt_kedro.pipelines.naming import COMPUTE, prefixed
from adapt_kedro.supply_chain.experiments import user_bids, user_games
from adapt_kedro.supply_chain.prediction.examples import make_examples
from adapt_kedro.supply_chain.reader import read_games

SETTINGS = "params:price_forecast"


def create_pipeline() -> Pipeline:
    nodes = [
        Node(_read_games, ["games_input", SETTINGS], ["prices", "requests"], name="read_games"),
        Node(make_examples, ["prices", "requests", COMPUTE], "examples", name="make_examples"),
        Node(user_games.predict_held_out, ["examples", SETTINGS, COMPUTE], "predictions", name="leave_games_out"),
        Node(_score, "predictions", ["errors", "scores"], name="score"),
        Node(
            user_games.learning_curve,
            ["examples", "errors", SETTINGS, COMPUTE],
            "learning_curve",
            name="learning_curve",
        ),
        Node(user_games.fit_forecaster, ["prices", "requests", SETTINGS], "model", name="fit_forecaster"),
        Node(user_games.forecast, ["prices", "examples", "predictions"], "forecasts", name="forecast"),
        Node(
            user_bids.predict_acceptance,
            ["prices", "requests", "predictions", SETTINGS, COMPUTE],
            ["bids", "acceptance_curves"],
            name="predict_acceptance",
        ),
        Node(user_bids.score_acceptance, "bids", "acceptance_scores", name="score_acceptance"),
        Node(_for_spreadsheets, ["forecasts", "acceptance_curves"], ["forecasts_csv", "curves_csv"], name="export"),
        Node(
            _report,
            ["scores", "errors", "learning_curve", "forecasts", "bids", "acceptance_scores", "acceptance_curves"],
            ["report", "figure_forecast", "figure_learning_curve", "figure_acceptance"],
            name="report",
        ),
    ]
    return prefixed("price_forecast", nodes)


def _read_games(games_dir: Path | None, settings: user_games.Forecasting) -> tuple[pd.DataFrame, pd.DataFrame]:
    return read_games(games_dir, settings.reading)


def _score(predictions: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    errors, scores = user_games.score(predictions)
    title = "RMS error of the ten-day price change, on held-out games (lower is better)"
    if len(scores):
        announce(title, scores["data"].iloc[0], scores[["method", "rms", "coverage"]], decimals=4)
    return errors, scores


def _for_spreadsheets(forecasts: pd.DataFrame, curves: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    return forecasts, curves.round(4)


def _report(*tables: pd.DataFrame) -> tuple[Any, ...]:
    # Here, so that a fault in the games is reported without waiting for matplotlib.
    from adapt_kedro.supply_chain.reports.forecasts import forecast_report

    return forecast_report(*tables)
