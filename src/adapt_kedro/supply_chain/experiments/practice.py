"""The simulated games that `PriceForecaster` starts from: many markets, seen by many kinds of agent.

To play them and rebuild the shipped prior: python -m adapt_kedro.supply_chain.experiments.practice
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import safetensors.numpy
from threadpoolctl import threadpool_limits

from adapt_kedro.files.atomic import atomic_write
from adapt_kedro.learning.parallel import Compute, parallel_map
from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.agents.built_in import BuiltInAgent
from adapt_kedro.supply_chain.agents.novices import DemandPricer, random_novice
from adapt_kedro.supply_chain.agents.roster import GROUPS, LINEUPS, no_change, rival, tactex
from adapt_kedro.supply_chain.forecaster.prior import SHIPPED, fit_prior
from adapt_kedro.supply_chain.market.game import Game
from adapt_kedro.supply_chain.market.logs import QUOTES, price_table, request_table
from adapt_kedro.supply_chain.market.messages import Agent
from adapt_kedro.supply_chain.prediction.examples import game_examples
from adapt_kedro.supply_chain.prediction.predictors import Rows

CONTENDERS = sorted({name for group in GROUPS for name in LINEUPS[group]})
# The markets, in turn: a novice or a contender alone with built-in agents, a mix of all three, and only contenders.
MARKETS = ("novice",) * 12 + ("contender",) * 2 + ("mixed",) * 2 + ("tournament",) * 4
NO_QUOTES, NO_BIDS = 0.5, 0.1
GAMES = 1000
# A day's products are so alike that more games teach more than more of their rows.
SHARE_OF_ROWS = 0.3


def practice_examples(number: int, seed: int) -> pd.DataFrame:
    """Some labelled examples of one game, as its first seat logged it. Logs may lack quotes or bids, as users' do."""
    market_seed, own_seed = np.random.SeedSequence([seed, number, *b"practice"]).spawn(2)
    rng, market = np.random.default_rng(own_seed), MARKETS[number % len(MARKETS)]

    def agent(kind: str) -> Agent:
        if kind == "novice":
            return random_novice(rng)
        if kind == "contender":
            return tactex(no_change, rng) if rng.random() < 0.15 else rival(rng.choice(CONTENDERS), rng)
        return BuiltInAgent(rng)

    if market == "tournament":
        agents = [tactex(no_change, rng) if rng.random() < 0.5 else agent("contender")]
        agents += [agent("contender") for _ in range(rules.MAKERS - 1)]
    elif market == "mixed":
        agents = [agent(rng.choice(["novice", "contender"]))]
        agents += map(agent, rng.choice(["novice", "contender", "built-in"], rules.MAKERS - 1, p=[0.2, 0.4, 0.4]))
    else:
        agents = [agent(market), *(agent("built-in") for _ in range(rules.MAKERS - 1))]

    game = Game(agents, market_seed).play()
    prices, requests = price_table(game), request_table(game)
    if isinstance(agents[0], BuiltInAgent) or rng.random() < NO_QUOTES:
        prices = prices.drop(columns=list(QUOTES))
    if rng.random() < NO_BIDS:
        requests = requests.assign(own_bid=np.nan, own_won=np.nan)
    has_demand_pricer = any(isinstance(each, DemandPricer) for each in agents)
    examples = game_examples(prices, requests).dropna(subset="change").sample(frac=SHARE_OF_ROWS, random_state=number)
    return examples.assign(game=number, has_demand_pricer=has_demand_pricer)


def main() -> None:
    parser = argparse.ArgumentParser(description="Plays the practice games and trains PriceForecaster's prior on them.")
    parser.add_argument("--output", type=Path, default=SHIPPED)
    parser.add_argument("--games", type=int, default=GAMES)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--no-demand-pricers", action="store_true", help="leave out the games in which one plays")
    options = parser.parse_args()
    tasks = [(number, options.seed) for number in range(options.games)]
    examples = pd.concat(
        parallel_map(practice_examples, tasks, Compute(workers=options.workers), "Practice games"), ignore_index=True
    )
    rows = Rows.of(examples, where=~examples["has_demand_pricer"] if options.no_demand_pricers else None)
    with threadpool_limits(1):
        prior = fit_prior(rows)
    with atomic_write(options.output) as file:
        file.write(safetensors.numpy.save(prior.to_arrays()))


if __name__ == "__main__":
    main()
