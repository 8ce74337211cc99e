"""The simulated games that `PriceForecaster` starts from. Some train its networks, and others set its range.

To play them and rebuild the shipped prior: python -m adapt_kedro.supply_chain.experiments.practice
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import safetensors.numpy
from threadpoolctl import threadpool_limits

from adapt_kedro.files.atomic import atomic_write
from adapt_kedro.learning.parallel import Compute, parallel_map
from adapt_kedro.supply_chain.agents.built_in import BuiltInAgent
from adapt_kedro.supply_chain.agents.novices import DemandPricer
from adapt_kedro.supply_chain.agents.strangers import RANGE_HABITS
from adapt_kedro.supply_chain.experiments.markets import FAMILIAR, STRANGE, familiar_agents, strange_agents
from adapt_kedro.supply_chain.experiments.partial_logs import PARTIAL_LOGS, Log, whole
from adapt_kedro.supply_chain.forecaster.prior import INTERVAL, SHIPPED, Networks, Prior, fit_networks, freshness
from adapt_kedro.supply_chain.forecaster.spread import fit_spread
from adapt_kedro.supply_chain.market.game import Game
from adapt_kedro.supply_chain.market.logs import QUOTES, price_table, request_table
from adapt_kedro.supply_chain.market.messages import Agent
from adapt_kedro.supply_chain.prediction.examples import game_examples
from adapt_kedro.supply_chain.prediction.predictors import Rows

NO_QUOTES, NO_BIDS = 0.5, 0.1
GAMES, RANGE_GAMES = 1000, 360
# One practice game in this many is left unplayed, so that the networks can be checked on games like their own.
SPARE_STEP = 11
# A day's products are so alike that more games teach more than more of their rows.
SHARE_OF_ROWS = 0.3
# A game sets the range through its whole log and this many partial ones, each with the same number of rows.
PARTIAL_LOGS_A_GAME, ROWS_A_LOG = 3, 200


def logged_game(agents: list[Agent], market_seed: np.random.SeedSequence, rng: np.random.Generator) -> Log:
    """A game as its first seat logged it, which may be without quotes, as users do."""
    game = Game(agents, market_seed).play()
    prices, requests = price_table(game), request_table(game)
    has_no_quotes = isinstance(agents[0], BuiltInAgent) or rng.random() < NO_QUOTES
    return prices.drop(columns=list(QUOTES)) if has_no_quotes else prices, requests


def practice_examples(number: int, seed: int) -> pd.DataFrame:
    """Some labelled examples of one game, for the networks."""
    market_seed, own_seed = np.random.SeedSequence([seed, number, *b"practice"]).spawn(2)
    rng = np.random.default_rng(own_seed)
    agents = familiar_agents(FAMILIAR[number % len(FAMILIAR)], rng)
    prices, requests = logged_game(agents, market_seed, rng)
    if rng.random() < NO_BIDS:
        requests = requests.assign(own_bid=np.nan, own_won=np.nan)
    has_demand_pricer = any(isinstance(each, DemandPricer) for each in agents)
    examples = game_examples(prices, requests).dropna(subset="change").sample(frac=SHARE_OF_ROWS, random_state=number)
    return examples.assign(game=number, has_demand_pricer=has_demand_pricer)


def range_game(number: int, seed: int) -> Log:
    """Three games in four have rivals of a kind that the networks have not met."""
    market_seed, own_seed = np.random.SeedSequence([seed, number, *b"range"]).spawn(2)
    rng, (turn, market) = np.random.default_rng(own_seed), divmod(number, len(STRANGE) + 1)
    if market < len(STRANGE):
        agents = strange_agents(STRANGE[market], RANGE_HABITS[turn % len(RANGE_HABITS)], rng)
    else:
        agents = familiar_agents(FAMILIAR[turn % len(FAMILIAR)], rng)
    return logged_game(agents, market_seed, rng)


def range_examples(networks: Networks, number: int, seed: int) -> np.ndarray:
    """Some of the networks' errors in one game, each followed by its signs."""
    log, rng, samples = range_game(number, seed), np.random.default_rng([seed, number]), []
    for kind in (whole, *(PARTIAL_LOGS[at] for at in rng.permutation(len(PARTIAL_LOGS))[:PARTIAL_LOGS_A_GAME])):
        prices, requests = kind(*log, rng)
        if len(requests) and prices["low"].notna().any():
            rows = Rows.of(game_examples(prices, requests).assign(game=0))
            change = networks.change.predict(rows.x) * freshness(rows)
            examples = np.column_stack([rows.y - change, networks.signs_of_error(rows, change)])[~np.isnan(rows.y)]
            samples.append(rng.choice(examples, ROWS_A_LOG if len(examples) else 0))
    return np.vstack(samples)


def set_range(networks: Networks, by_game: Sequence[np.ndarray]) -> Prior:
    examples = np.vstack(by_game)
    errors, signs = examples[:, 0], examples[:, 1:]
    weights = fit_spread(signs, errors)
    return Prior(networks, weights, np.quantile(errors / np.exp(signs @ weights), INTERVAL))


def train_networks(games: int, seed: int, with_demand_pricers: bool, compute: Compute) -> Networks:
    tasks = [(number, seed) for number in range(games) if number % SPARE_STEP]
    examples = pd.concat(parallel_map(practice_examples, tasks, compute, "Practice games"), ignore_index=True)
    with threadpool_limits(1):
        return fit_networks(Rows.of(examples, where=None if with_demand_pricers else ~examples["has_demand_pricer"]))


def main() -> None:
    parser = argparse.ArgumentParser(description="Plays simulated games, and builds PriceForecaster's prior from them.")
    parser.add_argument("--output", type=Path, default=SHIPPED)
    parser.add_argument("--games", type=int, default=GAMES, help="for the networks")
    parser.add_argument("--range-games", type=int, default=RANGE_GAMES)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--no-demand-pricers", action="store_true", help="train on no game in which one plays")
    parser.add_argument("--range-only", action="store_true", help="keep the shipped networks")
    options = parser.parse_args()
    compute = Compute(workers=options.workers)
    if options.range_only:
        networks = Networks.from_arrays(safetensors.numpy.load_file(SHIPPED))
    else:
        networks = train_networks(options.games, options.seed, not options.no_demand_pricers, compute)
    tasks = [(networks, number, options.seed) for number in range(options.range_games)]
    prior = set_range(networks, parallel_map(range_examples, tasks, compute, "Games for the range"))
    with atomic_write(options.output) as file:
        file.write(safetensors.numpy.save(prior.to_arrays()))


if __name__ == "__main__":
    main()
