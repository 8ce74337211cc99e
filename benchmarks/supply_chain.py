"""The supply chain's speed, realism and accuracy, beside its peers'. Run: python benchmarks/supply_chain.py

The parts on real games need --games-dir, or TAC_SCM_DIR: a folder of games against five built-in agents.
"""

import argparse
import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import safetensors.numpy
from lightgbm import LGBMRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from threadpoolctl import threadpool_limits

from adapt_kedro.errors import InputError
from adapt_kedro.files import FileOptions
from adapt_kedro.learning.folds import out_of_fold
from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.agents.built_in import BuiltInAgent
from adapt_kedro.supply_chain.agents.novices import DemandPricer
from adapt_kedro.supply_chain.agents.roster import FAR_FINAL, LINEUPS, no_change, rival, tactex
from adapt_kedro.supply_chain.agents.strangers import TEST_HABITS
from adapt_kedro.supply_chain.experiments.markets import STRANGE, strange_agents
from adapt_kedro.supply_chain.experiments.partial_logs import PARTIAL_LOGS, whole
from adapt_kedro.supply_chain.experiments.practice import logged_game
from adapt_kedro.supply_chain.experiments.realism import market_statistics, replay_against_built_ins
from adapt_kedro.supply_chain.experiments.tournaments import Fixture, play
from adapt_kedro.supply_chain.forecaster.adaptation import Adapted, adapt
from adapt_kedro.supply_chain.forecaster.model import PriceForecaster
from adapt_kedro.supply_chain.forecaster.prior import SHIPPED, Prior
from adapt_kedro.supply_chain.market.game import Game
from adapt_kedro.supply_chain.market.logs import price_table, request_table
from adapt_kedro.supply_chain.market.messages import Agent
from adapt_kedro.supply_chain.prediction.examples import game_examples
from adapt_kedro.supply_chain.prediction.features import FEATURES
from adapt_kedro.supply_chain.prediction.predictors import OURS, RIDGE, Rows, fit, fit_ridge
from adapt_kedro.supply_chain.prediction.replay import split_games
from adapt_kedro.supply_chain.prediction.stumps import ROUNDS, SHRINKAGE, fit_stumps
from adapt_kedro.supply_chain.reader import check_games, read_games

TEST_GAMES, GAMES_FOR_PARTIAL_LOGS, FIRST_SCORED_DAY = 10, 4, 30
Tables = tuple[pd.DataFrame, pd.DataFrame]


def lightgbm(x: np.ndarray, y: np.ndarray, leaves: int) -> LGBMRegressor:
    settings = {"learning_rate": 0.04, "min_child_samples": 100, "colsample_bytree": 0.2, "max_bin": 63}
    return LGBMRegressor(n_estimators=300, num_leaves=leaves, n_jobs=1, verbose=-1, **settings).fit(x, y)


# Each peer is shown at the best of its settings on the test games, which flatters it.
PEERS = {
    RIDGE: [partial(fit_ridge, penalty=penalty) for penalty in (300, 3000, 10_000)],
    "LightGBM": [partial(lightgbm, leaves=leaves) for leaves in (4, 31)],
}


def timed(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def rms(errors: np.ndarray) -> float:
    return float(np.sqrt(np.nanmean(errors**2)))


def coverage(errors: np.ndarray) -> float:
    """From the errors of the forecast and of its range's two ends."""
    return np.count_nonzero(errors[:, 1] * errors[:, 2] <= 0) / np.count_nonzero(~np.isnan(errors[:, 0]))


def show(title: str, rows: dict[str, Any]) -> None:
    print(f"\n{title}\n{pd.DataFrame(rows).T.round(4).to_string(na_rep='')}", flush=True)


def logs_of(games: list[Game]) -> Tables:
    prices, requests = (
        pd.concat([table(game).assign(game=number) for number, game in enumerate(games)], ignore_index=True)
        for table in (price_table, request_table)
    )
    return prices, requests


def rows_of(logs: Tables) -> Rows:
    return Rows.of(pd.concat(game_examples(*each).assign(game=at) for at, each in enumerate(split_games(*logs))))


def simulated(count: int) -> None:
    # This game also keeps compilation out of the timings.
    first = rows_of(logs_of([play(Fixture("first", "2", seed=0), None)])).labelled()
    predictor = fit_stumps(first.x[:, : len(FEATURES)], first.y)
    games, seconds = zip(
        *(timed(play, Fixture(f"timed-{n}", "2", 0), predictor) for n in range(count + TEST_GAMES)), strict=True
    )
    print(f"One simulated game: median {np.median(seconds):.2f} CPU s, slowest of {len(games)} {max(seconds):.2f}")
    logs = logs_of(list(games))
    rows = rows_of(logs).labelled()
    training, test = rows[rows.game < count], rows[rows.game >= count]

    def scored(learner: Callable[..., Any], inputs: int | None = None) -> dict[str, float]:
        model, taken = timed(learner, np.ascontiguousarray(training.x[:, :inputs]), training.y)
        return {"CPU s": taken, "RMS": rms(getattr(model, "predict", model)(test.x[:, :inputs]) - test.y)}

    theirs = HistGradientBoostingRegressor(max_depth=1, learning_rate=SHRINKAGE, max_iter=ROUNDS, early_stopping=False)
    learners = {"ours": fit_stumps, type(theirs).__name__: theirs.fit}
    source = f"{count} simulated games of group 2 ({len(training.y):,} rows)"
    show(f"Additive regression on {source}", {name: scored(each, len(FEATURES)) for name, each in learners.items()})
    peers = {name: min(map(scored, settings), key=lambda row: row["RMS"]) for name, settings in PEERS.items()}
    show(f"With the further signals, on {source}", {OURS: scored(partial(fit, OURS)), **peers})

    def some(games: range) -> Tables:
        return logs[0][logs[0]["game"].isin(games)], logs[1][logs[1]["game"].isin(games)]

    timings = {}
    for size in sorted({1, min(4, count), count}):
        model, fitting = timed(PriceForecaster().fit, *some(range(size)))
        content, saving = timed(model.to_bytes)
        timings[f"{size} games"] = {
            "fit": fitting,
            "predict a game": timed(model.predict, *some(range(count, count + 1)))[1],
            "save": saving,
            "load": timed(PriceForecaster.from_bytes, content)[1],
            "MB": len(content) / 1e6,
        }
    show("PriceForecaster on simulated games, in CPU seconds", timings)


def realism(logs: Tables, count: int) -> None:
    prices, requests = logs
    replayed = pd.concat(
        replay_against_built_ins(its, seed).assign(game=game)
        for seed, (game, its) in enumerate(requests.groupby("game"))
    )
    statistics = {
        "real games": market_statistics(prices),
        "their requests and bids, replayed": market_statistics(replayed),
    }
    first_seats = {
        "a demand pricer": partial(DemandPricer, level=1.09, slope=0.59),
        "TacTex": partial(tactex, no_change),
        "a sixth built-in agent": BuiltInAgent,
    }
    for name, agent in first_seats.items():
        rng = np.random.default_rng(0)
        games = [
            Game([agent(rng), *(BuiltInAgent(rng) for _ in range(rules.MAKERS - 1))], seed).play()
            for seed in np.random.SeedSequence(1).spawn(count)
        ]
        statistics[f"simulated, with {name}"] = market_statistics(logs_of(games)[0])
    show("Games against five built-in agents, in shares of the base price", statistics)
    both = prices.merge(replayed, on=["game", "day", "product"])
    gap = ((both["mean_price_x"] - both["mean_price_y"]) / both["base_price_x"]).dropna()
    print(f"A replayed day's mean price misses the real one by {rms(gap.to_numpy()):.4f} (RMS).")


def accuracy(logs: Tables, prior: Prior) -> None:
    rows = rows_of(logs)

    def forecaster(training: Rows, test: Rows) -> np.ndarray:
        return adapt(prior, training, seed=0).predict(test)

    def point(learner: Callable[..., Any], training: Rows, test: Rows) -> np.ndarray:
        training = training.labelled()
        return learner(training.x, training.y).predict(test.x)[:, None]

    def by_protocol(predict: Callable[[Rows, Rows], np.ndarray]) -> dict[str, np.ndarray]:
        """Errors, in the first column of the forecast and in any others of its range's ends."""
        splits = [(rows[rows.game == game], rows[rows.game != game]) for game in np.unique(rows.game)]
        held_out = out_of_fold(lambda training, test: predict(rows[training], rows[test]), rows.game)
        return {
            "one game": np.vstack([predict(one, rest) - rest.y[:, None] for one, rest in splits]),
            "all but one": held_out - rows.y[:, None],
        }

    ours = {"no game": forecaster(rows[rows.game < 0], rows) - rows.y[:, None], **by_protocol(forecaster)}
    table = {
        "PriceForecaster": {name: rms(errors[:, 0]) for name, errors in ours.items()},
        "  inside its range": {name: coverage(errors) for name, errors in ours.items()},
    }
    for name, settings in PEERS.items():
        tried = [by_protocol(partial(point, learner)) for learner in settings]
        table[name] = {protocol: min(rms(each[protocol]) for each in tried) for protocol in tried[0]}
    show(f"RMS error on {len(rows.names)} real games, by the real games learned from", table)


def unmet_logs(count: int) -> dict[str, list[Tables]]:
    """Games against rivals that neither trained the networks nor set the range, by market."""

    def played(name: str, agents: Callable[[np.random.Generator], list[Agent]]) -> list[Tables]:
        seeds = [each.spawn(2) for each in np.random.SeedSequence(list(name.encode())).spawn(count)]
        return [logged_game(agents(rng := np.random.default_rng(own)), market, rng) for market, own in seeds]

    markets = {f"{h.__name__}, {kind}": partial(strange_agents, kind, h) for h in TEST_HABITS for kind in STRANGE}
    markets[FAR_FINAL] = lambda rng: [tactex(no_change, rng), *(rival(name, rng) for name in LINEUPS[FAR_FINAL])]
    return {name: played(name, agents) for name, agents in markets.items()}


def first_game_scores(prior: Prior, logs: list[Tables], kind: Callable[..., Tables]) -> dict[str, float]:
    """From day 30, with no finished game learned from, on one kind of log of these games."""
    rng, by_game = np.random.default_rng(0), []
    for log in logs:
        with suppress(InputError):
            rows = rows_of(check_games(*(table.assign(game=0) for table in kind(*log, rng))))
            errors = np.c_[Adapted.without_games(prior).predict(rows) - rows.y[:, None], rows.y]
            by_game.append(errors[rows.day >= FIRST_SCORED_DAY])
    refused = {"refused": 1 - len(by_game) / len(logs)}
    if not by_game:
        return refused
    errors = np.vstack(by_game)
    return {"inside the range": coverage(errors), "RMS": rms(errors[:, 0]), "no change": rms(errors[:, -1])} | refused


def partial_logs(source: str, prior: Prior, logs: list[Tables]) -> None:
    scores = {kind.__name__: first_game_scores(prior, logs, kind) for kind in (whole, *PARTIAL_LOGS)}
    show(f"Each kind of log of {source}, from day {FIRST_SCORED_DAY} of a first game", scores)


def ranges(prior: Prior, markets: dict[str, list[Tables]]) -> None:
    scores = {name: first_game_scores(prior, logs, whole) for name, logs in markets.items()}
    show(f"Simulated rivals that were held out, from day {FIRST_SCORED_DAY} of a first game", scores)
    some = [log for logs in markets.values() for log in logs[:GAMES_FOR_PARTIAL_LOGS]]
    partial_logs(f"{len(some)} of those games", prior, some)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = ["simulated", "ranges", "realism", "accuracy"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--games", type=int, default=40, help="simulated games to train on, or to compare")
    parser.add_argument("--games-dir", default=os.environ.get("TAC_SCM_DIR"))
    parser.add_argument("--prior", default=SHIPPED, help="another prior to score, from experiments/practice.py")
    options = parser.parse_args()
    prior = Prior.from_arrays(safetensors.numpy.load_file(options.prior))
    with threadpool_limits(1):
        if "simulated" in options.only:
            simulated(options.games)
        if "ranges" in options.only:
            ranges(prior, unmet_logs(TEST_GAMES))
        if options.games_dir is None:
            print("\nNo real games were given, so realism and accuracy on them are left out.")
            return
        logs = read_games(options.games_dir, FileOptions())
        if "realism" in options.only:
            realism(logs, options.games)
        if "accuracy" in options.only:
            accuracy(logs, prior)
            partial_logs("the real games", prior, list(split_games(*logs)) * GAMES_FOR_PARTIAL_LOGS)


if __name__ == "__main__":
    main()
