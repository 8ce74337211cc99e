"""The price and offer-acceptance predictors on a user's games."""

from pathlib import Path
from typing import Any

import pandas as pd

from adapt_kedro.pipelines.console import announce
from adapt_kedro.supply_chain.experiments import user_games
from adapt_kedro.supply_chain.reader import read_games


def load_games(games_dir: Path | None, settings: user_games.Forecasting) -> tuple[pd.DataFrame, pd.DataFrame]:
    return read_games(games_dir, settings.reading)


def score(predictions: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    errors, scores = user_games.score(predictions)
    title = "RMS error of the ten-day price change, on held-out games (lower is better)"
    if len(scores):
        announce(title, scores["data"].iloc[0], scores[["method", "rms", "coverage"]], decimals=4)
    return errors, scores


def for_spreadsheets(forecasts: pd.DataFrame, curves: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    return forecasts, curves.round(4)


def report(*tables: pd.DataFrame) -> tuple[Any, ...]:
    # Here, so that a fault in the games is reported without waiting for matplotlib.
    from adapt_kedro.supply_chain.reports.forecasts import forecast_report

    return forecast_report(*tables)
