"""CPU time of a game, and of additive regression beside scikit-learn's. Run: python benchmarks/supply_chain.py"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import GradientBoostingRegressor
from threadpoolctl import threadpool_limits

from adapt_kedro.supply_chain.agents.roster import LINEUPS
from adapt_kedro.supply_chain.experiments.tournaments import Fixture, play
from adapt_kedro.supply_chain.market.game import Game
from adapt_kedro.supply_chain.market.logs import price_table, request_table
from adapt_kedro.supply_chain.prediction.examples import game_examples
from adapt_kedro.supply_chain.prediction.features import FEATURES
from adapt_kedro.supply_chain.prediction.stumps import ROUNDS, SHRINKAGE, fit_stumps

TEST_GAMES = 5


def timed(function: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return function(), time.process_time() - start


def examples(games: list[Game]) -> tuple[np.ndarray, np.ndarray]:
    table = pd.concat([game_examples(price_table(game), request_table(game, seat=0)) for game in games]).dropna()
    return table[list(FEATURES)].to_numpy(np.float32), table["change"].to_numpy()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=40, help="games to train on")
    count = parser.parse_args().games

    with threadpool_limits(1):
        # This game also keeps compilation out of the timings.
        predictor = fit_stumps(*examples([play(Fixture("first", "1", seed=0), None)]))
        groups = list(LINEUPS)
        fixtures = [Fixture(f"timed-{each}", groups[each % len(groups)], 0) for each in range(count + TEST_GAMES)]
        games, seconds = zip(*(timed(partial(play, fixture, predictor)) for fixture in fixtures), strict=True)
        print(f"One simulated game: median {np.median(seconds):.2f} CPU s, slowest of {len(games)} {max(seconds):.2f}")

        (x, y), (test_x, test_y) = examples(list(games[:count])), examples(list(games[count:]))
        theirs = GradientBoostingRegressor(max_depth=1, learning_rate=SHRINKAGE, n_estimators=ROUNDS, random_state=0)
        print(f"Additive regression on {count} simulated games ({len(y):,} rows):")
        times = []
        for name, fit in (("ours", fit_stumps), ("scikit-learn", theirs.fit)):
            model, taken = timed(partial(fit, x, y))
            times.append(taken)
            print(
                f"  {name}: {taken:.2f} CPU s, test RMS {np.sqrt(np.mean((model.predict(test_x) - test_y) ** 2)):.4f}"
            )
        print(f"  {times[1] / times[0]:.0f} times faster")


if __name__ == "__main__":
    main()
