"""The games that a forecaster has learned from. It keeps them, so that each new one is weighed with all the rest."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from adapt_kedro.supply_chain.prediction.examples import game_examples
from adapt_kedro.supply_chain.prediction.predictors import Rows
from adapt_kedro.supply_chain.prediction.replay import split_games

REQUEST_FIELDS = ["day", "product", "quantity", "due_day", "reserve_price"]


@dataclass(frozen=True)
class KnownGame:
    prices: pd.DataFrame
    requests: pd.DataFrame

    @cached_property
    def identity(self) -> tuple[str, str]:
        """Its name and its first day's requests: a longer log of one game has both, and the next round's game 1 not."""
        opening = self.requests.loc[self.requests["day"] == self.requests["day"].min(), REQUEST_FIELDS]
        return self.prices["game"].iloc[0], hashlib.sha256(opening.to_numpy(float).tobytes()).hexdigest()

    @cached_property
    def rows(self) -> Rows:
        """The examples that have a label."""
        return Rows.of(game_examples(self.prices, self.requests).assign(game=0)).labelled()


def merge_games(known: list[KnownGame], prices: pd.DataFrame, requests: pd.DataFrame) -> list[KnownGame]:
    """`known` and the games of two checked tables, in a fixed order. Of two logs of a game, the fuller stays."""
    games = {game.identity: game for game in known}
    for its_prices, its_requests in split_games(prices, requests):
        game = KnownGame(its_prices.sort_values(["day", "product"]), its_requests.sort_values(REQUEST_FIELDS))
        if len(game.rows.y) >= (len(games[game.identity].rows.y) if game.identity in games else 1):
            games[game.identity] = game
    return [games[identity] for identity in sorted(games)]


def rows_of_games(games: list[KnownGame]) -> Rows:
    parts = [game.rows for game in games]
    number = np.repeat(np.arange(len(parts)), [len(part.y) for part in parts])
    names = np.array([game.identity[0] for game in games], object)
    return Rows(np.vstack([part.x for part in parts]), np.concatenate([part.y for part in parts]), number, names)
