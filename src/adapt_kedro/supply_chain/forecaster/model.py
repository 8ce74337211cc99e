"""The price predictor that users keep."""

import copy
import logging
from itertools import compress
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from adapt_kedro.errors import InputError
from adapt_kedro.files.atomic import atomic_write
from adapt_kedro.supply_chain.forecaster import storage
from adapt_kedro.supply_chain.forecaster.adaptation import Adapted, adapt
from adapt_kedro.supply_chain.forecaster.games import (
    GameLog,
    in_fixed_order,
    one_log_a_game,
    rows_of_games,
    sorted_logs,
)
from adapt_kedro.supply_chain.forecaster.prior import shipped_prior
from adapt_kedro.supply_chain.prediction.examples import game_examples
from adapt_kedro.supply_chain.prediction.features import HORIZON, LAST_FORECAST_DAY
from adapt_kedro.supply_chain.prediction.predictors import Rows
from adapt_kedro.supply_chain.prediction.replay import split_games
from adapt_kedro.supply_chain.reader import MOST_GAMES, check_games

logger = logging.getLogger(__name__)

FORECAST_COLUMNS = ["change", "change_p10", "change_p90"]


class PriceForecaster:
    """Forecasts change = (mean price on day + 10 − mean price on day) / base price, with an 80% range.

    It starts from networks trained on simulated games, so it needs no game of yours, and moves away from them as far
    as your finished games bear out. `prices` and `requests` are the two tables of docs/supply-chain.md.
    """

    def __init__(self, seed: int = 0) -> None:
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise InputError(f"seed must be a whole number, 0 or more, not {seed!r}.")
        self.seed = int(seed)
        self._games: list[GameLog] = []
        self._adapted = Adapted.without_games(shipped_prior())

    def __repr__(self) -> str:
        return f"PriceForecaster(seed={self.seed})"

    @property
    def games(self) -> list[str]:
        """The names of the games that it has learned from."""
        return [game.name for game in self._games]

    def fit(self, prices: pd.DataFrame | None = None, requests: pd.DataFrame | None = None) -> Self:
        """Learns from these games alone, besides the simulated ones. A game teaches where it has `mean_price`."""
        return self._learn(_logs(prices, requests))

    def update(self, prices: pd.DataFrame, requests: pd.DataFrame) -> Self:
        """A predictor that has also seen these games, each once, as by one `fit`. This one is left as it was."""
        return copy.copy(self)._learn([*self._games, *_logs(prices, requests)])

    def predict(self, prices: pd.DataFrame, requests: pd.DataFrame) -> pd.DataFrame:
        """`game`, `day`, `product`, `change`, `change_p10` and `change_p90`, for each row of `prices` up to day 209.

        Rows keep their order and index. A day's forecast uses no later row, and never `mean_price`. Its range
        follows the errors of the game's earlier forecasts, so give all of the game so far.
        """
        checked, checked_requests = check_games(prices, requests)
        forecast = np.empty((len(checked), len(FORECAST_COLUMNS)))
        for its_prices, its_requests in split_games(checked, checked_requests):
            rows = Rows.of(game_examples(its_prices, its_requests).assign(game=0))
            forecast[its_prices.index] = self._adapted.predict(rows)
        table = checked[["game", "day", "product"]].assign(**dict(zip(FORECAST_COLUMNS, forecast.T, strict=True)))
        if "game" in prices:
            # As the caller has it, so that game 7 does not come back as "7".
            table["game"] = prices["game"].array
        return table.set_axis(prices.index)[table["day"].to_numpy() <= LAST_FORECAST_DAY]

    def save(self, folder: str | PathLike[str]) -> None:
        """Writes one file into `folder`, whole or not at all."""
        with atomic_write(Path(folder) / storage.FILE_NAME) as file:
            file.write(self.to_bytes())

    @classmethod
    def load(cls, folder: str | PathLike[str]) -> Self:
        path = Path(folder).expanduser() / storage.FILE_NAME
        try:
            content = path.read_bytes()
        except OSError as error:
            raise InputError(
                f"There is no saved PriceForecaster in {folder}: {path.name} cannot be read ({error.strerror})."
            ) from error
        return cls.from_bytes(content, str(path))

    def to_bytes(self) -> bytes:
        return storage.encode(self.seed, self._games, self._adapted)

    @classmethod
    def from_bytes(cls, content: bytes, source: str = "The saved PriceForecaster") -> Self:
        saved = storage.decode(content, source)
        forecaster = cls(saved.seed)
        if saved.adapted is None:
            return forecaster._learn(saved.games)
        forecaster._games, forecaster._adapted = saved.games, saved.adapted
        return forecaster

    def _learn(self, logs: list[GameLog]) -> Self:
        games = in_fixed_order(one_log_a_game(logs))
        is_idle = [np.isnan(game.rows.y).all() for game in games]
        if any(is_idle):
            logger.warning(
                "Nothing was learned from game %s: no product has a mean_price on two days that are %d apart.",
                ", ".join(game.name for game in compress(games, is_idle)),
                HORIZON,
            )
        games = [game for game, idle in zip(games, is_idle, strict=True) if not idle]
        if len(games) > MOST_GAMES:
            raise InputError(f"That makes {len(games)} games, and the limit is {MOST_GAMES}. Fit on the latest ones.")
        prior = self._adapted.prior
        self._adapted = adapt(prior, rows_of_games(games), self.seed) if games else Adapted.without_games(prior)
        self._games = games
        return self


def _logs(prices: pd.DataFrame | None, requests: pd.DataFrame | None) -> list[GameLog]:
    if all(table is None or (isinstance(table, pd.DataFrame) and table.empty) for table in (prices, requests)):
        return []
    return sorted_logs(*check_games(prices, requests))
