"""The simulated games behind every experiment."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from adapt_kedro.learning.parallel import Compute, parallel_map
from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.agents.demand_manager import PriceChange
from adapt_kedro.supply_chain.agents.roster import FINALS, GROUPS, LINEUPS, no_change, rival, tactex
from adapt_kedro.supply_chain.experiments.settings import Experiments
from adapt_kedro.supply_chain.market.game import Game
from adapt_kedro.supply_chain.market.logs import account_table, price_table, request_table
from adapt_kedro.supply_chain.prediction.examples import make_examples
from adapt_kedro.supply_chain.prediction.features import MarketHistory
from adapt_kedro.supply_chain.prediction.predictors import HEURISTIC, NO_CHANGE, Rows
from adapt_kedro.supply_chain.prediction.stumps import Stumps, fit_stumps

DATA = "simulated games"
TACTEX = "TacTex"
# The paper's two, and one that keeps the predictor for its bids but buys parts as if prices would not change.
BIDS_ONLY = "prediction for bids only"
ALTERATIONS = (NO_CHANGE, HEURISTIC, BIDS_ONLY)


class Fixture(NamedTuple):
    """One game to play. `altered` gives the second seat to a TacTex with that predictor."""

    name: str
    group: str
    seed: int
    altered: str | None = None

    @property
    def agents(self) -> list[str]:
        second, *others = LINEUPS[self.group]
        return [TACTEX, altered_name(self.altered) if self.altered else second, *others]


def play(fixture: Fixture, predictor: Stumps | None) -> Game:
    """The name is part of the seed, so no two games of a run share their customers."""
    market, *seats = np.random.SeedSequence([fixture.seed, *fixture.name.encode()]).spawn(1 + rules.MAKERS)
    own, *others = map(np.random.default_rng, seats)
    learned: PriceChange = no_change if predictor is None else lambda history: predictor.predict(history.features())
    agents = [
        tactex(learned, own),
        *(rival(name, rng) for name, rng in zip(LINEUPS[fixture.group], others, strict=True)),
    ]
    if fixture.altered:
        price_change = {NO_CHANGE: no_change, HEURISTIC: MarketHistory.price_trend, BIDS_ONLY: learned}[fixture.altered]
        agents[1] = tactex(price_change, others[0], buys_on_prediction=fixture.altered != BIDS_ONLY)
    return Game(agents, market).play()


def play_warm_up(settings: Experiments, compute: Compute) -> tuple[pd.DataFrame, ...]:
    """Games against every group in which TacTex predicts no change: its first training data."""
    count = settings.chosen.warm_up_games
    fixtures = [Fixture(f"warm-up-{each + 1}", GROUPS[each % len(GROUPS)], settings.seed) for each in range(count)]
    return _play_all(fixtures, None, compute)


def train_agent(prices: pd.DataFrame, requests: pd.DataFrame, compute: Compute) -> pd.DataFrame:
    """The additive regression that TacTex uses in every later game, as in the paper."""
    rows = Rows.of(make_examples(prices, requests, compute), with_signals=False).labelled()
    return fit_stumps(rows.x, rows.y).to_table().assign(data=DATA)


def play_groups(predictor: pd.DataFrame, settings: Experiments, compute: Compute) -> tuple[pd.DataFrame, ...]:
    """The prices, requests and accounts of the four groups' games and the two finals'."""
    counts = dict.fromkeys(GROUPS, settings.chosen.group_games) | dict.fromkeys(FINALS, settings.chosen.final_games)
    fixtures = [
        Fixture(f"{group}-{each + 1}", group, settings.seed) for group, count in counts.items() for each in range(count)
    ]
    return _play_all(fixtures, Stumps.from_table(predictor), compute)


def play_altered(predictor: pd.DataFrame, settings: Experiments, compute: Compute) -> pd.DataFrame:
    """The accounts of group 4's games with a weakened TacTex in place of the planner (Table 6)."""
    fixtures = [
        Fixture(f"{altered}-{each + 1}", "4", settings.seed, altered)
        for altered in ALTERATIONS
        for each in range(settings.chosen.profit_games)
    ]
    tasks = [(fixture, Stumps.from_table(predictor)) for fixture in fixtures]
    return _join(parallel_map(_accounts, tasks, compute, "Games"), fixtures)


def _play_all(fixtures: Sequence[Fixture], predictor: Stumps | None, compute: Compute) -> tuple[pd.DataFrame, ...]:
    logs = parallel_map(_log, [(fixture, predictor) for fixture in fixtures], compute, "Games")
    return tuple(_join(tables, fixtures) for tables in zip(*logs, strict=True))


def _log(fixture: Fixture, predictor: Stumps | None) -> tuple[pd.DataFrame, ...]:
    game = play(fixture, predictor)
    return price_table(game), request_table(game), account_table(game, fixture.agents)


def _accounts(fixture: Fixture, predictor: Stumps) -> pd.DataFrame:
    return account_table(play(fixture, predictor), fixture.agents)


def altered_name(alteration: str) -> str:
    return f"{TACTEX} with {alteration}"


def _join(tables: Sequence[pd.DataFrame], fixtures: Sequence[Fixture]) -> pd.DataFrame:
    # Categories, because text on each of ten million requests would outweigh the numbers.
    labels = pd.DataFrame([(each.group, each.name, DATA) for each in fixtures], columns=["group", "game", "data"])
    by_row = labels.astype("category").take(np.repeat(np.arange(len(tables)), [len(table) for table in tables]))
    by_row = by_row.reset_index(drop=True)
    return pd.concat([by_row[["group", "game"]], pd.concat(tables, ignore_index=True), by_row["data"]], axis=1)
