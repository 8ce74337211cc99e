"""The games that a forecaster has learned from. It keeps them, so that each new one is weighed with all the rest."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from adapt_kedro.supply_chain.prediction.examples import game_examples
from adapt_kedro.supply_chain.prediction.predictors import Rows
from adapt_kedro.supply_chain.prediction.replay import by_day_and_product, split_games

logger = logging.getLogger(__name__)

CELL = ["day", "product"]
REQUEST_FIELDS = [*CELL, "quantity", "due_day", "reserve_price"]
DEMAND, REPORT = ["requests", "units_requested"], ["low", "high"]
# Logs under two names are of one game only on the evidence of this many rows.
LEAST_SHARED_ROWS = 10


@dataclass(frozen=True)
class GameLog:
    prices: pd.DataFrame
    requests: pd.DataFrame

    @cached_property
    def name(self) -> str:
        return self.prices["game"].iloc[0]

    @cached_property
    def rows(self) -> Rows:
        return Rows.of(game_examples(self.prices, self.requests).assign(game=0))

    @cached_property
    def market(self) -> np.ndarray:
        """What every agent saw alike: DEMAND and REPORT, by day and product. NaN where nothing was asked for."""
        asked = self.prices[self.prices["requests"] > 0]
        return np.array([by_day_and_product(asked, asked[column]).ravel() for column in (*DEMAND, *REPORT)], np.float32)

    def is_same_game(self, other: "GameLog") -> bool:
        """A namesake is, unless it had other customers, as the next round's game 1 has. Any other log must prove it."""
        columns, least_rows = (len(DEMAND), 0) if self.name == other.name else (len(self.market), LEAST_SHARED_ROWS)
        gaps = np.abs(self.market[:columns] - other.market[:columns]).max(axis=0)
        shared = gaps[~np.isnan(gaps)]
        # Most rows, to within rounding, because a later log may correct some.
        return len(shared) >= least_rows and 2 * int((shared < 1).sum()) >= len(shared)

    def joined(self, later: "GameLog") -> "GameLog":
        """All that either log tells, under this one's name. Where both tell as much, the later stands."""
        prices = pd.concat([self.prices, later.prices]).groupby(CELL, as_index=False).last()
        requests = pd.concat([self.requests.assign(log=0), later.requests.assign(log=1)], ignore_index=True)
        known = requests.notna().sum(axis=1).groupby([requests[key] for key in (*CELL, "log")]).transform("sum")
        rank = 2 * known + requests.pop("log")
        requests = requests[rank == rank.groupby([requests[key] for key in CELL]).transform("max")]
        return GameLog(prices.assign(game=self.name), requests.assign(game=self.name).sort_values(REQUEST_FIELDS))


def sorted_logs(prices: pd.DataFrame, requests: pd.DataFrame) -> list[GameLog]:
    """The logs in two checked tables, whatever the order of their rows."""
    return [
        GameLog(its.sort_values(CELL), asked.sort_values(REQUEST_FIELDS))
        for its, asked in split_games(prices, requests)
    ]


def one_log_a_game(logs: Iterable[GameLog]) -> list[GameLog]:
    games: list[GameLog] = []
    for log in logs:
        same = [at for at, game in enumerate(games) if game.is_same_game(log)]
        for at in reversed(same):
            # Two namesakes may each fit this log and still differ from each other.
            if games[at].is_same_game(log):
                if games[at].name != log.name:
                    logger.warning(
                        "Games %s and %s are two logs of one game, and count once.", games[at].name, log.name
                    )
                log = games.pop(at).joined(log)
        games.append(log)
    return games


def in_fixed_order(games: Iterable[GameLog]) -> list[GameLog]:
    return sorted(games, key=lambda game: (game.name, game.market.tobytes()))


def rows_of_games(games: list[GameLog]) -> Rows:
    x, y, product = (np.concatenate([getattr(game.rows, field) for game in games]) for field in ("x", "y", "product"))
    number = np.repeat(np.arange(len(games)), [len(game.rows.y) for game in games])
    return Rows(x, y, number, product, np.array([game.name for game in games], object))
