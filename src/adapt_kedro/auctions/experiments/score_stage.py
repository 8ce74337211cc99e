"""Evaluation: every method's distributions against the test auctions."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from adapt_kedro.auctions.adapt.variants import TAIL
from adapt_kedro.auctions.distributions import Distribution
from adapt_kedro.auctions.experiments.calibration import calibration
from adapt_kedro.auctions.experiments.methods import TRUTH, UNSEEDED
from adapt_kedro.auctions.experiments.predictions import decode
from adapt_kedro.auctions.experiments.scores import BIDS, METRICS, score_configurations, score_periods, tabulate_scores
from adapt_kedro.auctions.experiments.splits import Side, Split, build_splits
from adapt_kedro.auctions.experiments.tables import by_method, for_every_seed, joined, rows_of
from adapt_kedro.auctions.records import History
from adapt_kedro.auctions.theory.parameters import Game
from adapt_kedro.auctions.theory.tail import WithTail
from adapt_kedro.learning.parallel import Compute, parallel_map

Result = TypeVar("Result")
CONFIGURATION_SCORES = ["configuration", "auctions", "weight", *METRICS, *BIDS]
PERIOD_SCORES = ["period", "auctions", "nll"]


def score_methods(
    configurations: pd.DataFrame,
    auctions: pd.DataFrame,
    roles: pd.DataFrame,
    truth: pd.DataFrame,
    methods: tuple[str, ...],
    games: dict[str, Game],
    compute: Compute,
    *predictions: pd.DataFrame,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each test configuration; and, where the test is of later auctions, for each period."""
    splits, known = build_splits(roles, configurations, auctions), truth.set_index("configuration")
    scored = _measure_splits(score_side, splits, methods, games, compute, predictions, "Scores")
    by_configuration = [split.label(tables[0], method) for split, method, tables in scored]
    for split in splits:
        if split.test.configurations.index.isin(known.index).all():
            nll, crps, mean = known.loc[split.test.configurations.index, ["nll", "crps", "mean_duration"]].to_numpy().T
            by_configuration.append(split.label(tabulate_scores(split.test, nll, crps, mean), TRUTH))
    by_period = joined((split.label(tables[1], method) for split, method, tables in scored), PERIOD_SCORES)
    every = (*methods, TRUTH)
    by_configuration = for_every_seed(joined(by_configuration, CONFIGURATION_SCORES), splits, every)
    return by_configuration, for_every_seed(by_period, splits, every)


def score_side(distribution: Distribution, test: Side) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Scores by configuration, and by period if the test is of one."""
    log_likelihood = distribution.log_likelihood(test.tally)
    by_period = score_periods(log_likelihood, test.tally, test.auctions) if test.is_period else pd.DataFrame()
    return score_configurations(distribution, test.tally, log_likelihood), by_period


def calibrate_methods(
    configurations: pd.DataFrame,
    auctions: pd.DataFrame,
    roles: pd.DataFrame,
    methods: tuple[str, ...],
    games: dict[str, Game],
    compute: Compute,
    *predictions: pd.DataFrame,
) -> pd.DataFrame:
    """For each split and method, its intervals' coverage and its PIT histogram."""
    splits = build_splits(roles, configurations, auctions)
    measured = _measure_splits(_calibrate_side, splits, methods, games, compute, predictions, "Calibration")
    return for_every_seed(joined((split.label(table, name) for split, name, table in measured), ()), splits, methods)


def distributions(
    configurations: pd.DataFrame, methods: tuple[str, ...], games: Mapping[str, Game], *predictions: pd.DataFrame
) -> Iterator[tuple[str, Distribution]]:
    """Those of the `methods` that have rows in one split's `predictions`, each with its distributions."""
    stored = {method: rows for table in predictions for method, rows in by_method(table).items()}
    # A game is solved once, for itself and for its variant with a tail.
    solved: dict[str, Distribution] = {}
    for method in filter(stored.__contains__, methods):
        found = decode(stored[method], configurations, games)
        if isinstance(found, WithTail):
            yield method, replace(found, game=solved.setdefault(method.removesuffix(TAIL), _Remembered(found.game)))
        else:
            yield method, solved.setdefault(method, _Remembered(found))


class _Remembered:
    """A distribution that works out its answer once for one history, and once for one grid."""

    def __init__(self, distribution: Distribution) -> None:
        self.distribution = distribution
        self.answers: dict[int, tuple[object, np.ndarray]] = {}

    def log_likelihood(self, history: History) -> np.ndarray:
        return self._once(self.distribution.log_likelihood, history)

    def survival_on(self, grid: np.ndarray) -> np.ndarray:
        return self._once(self.distribution.survival_on, grid)

    def _once(self, answer: Callable[[Any], np.ndarray], question: object) -> np.ndarray:
        if id(question) not in self.answers:
            # The question is kept too, or another could take its id.
            self.answers[id(question)] = question, answer(question)
        return self.answers[id(question)][1]


def _calibrate_side(distribution: Distribution, test: Side) -> pd.DataFrame:
    return calibration(distribution, test.tally)


def _measure_splits(
    measure: Callable[[Distribution, Side], Result],
    splits: list[Split],
    methods: tuple[str, ...],
    games: dict[str, Game],
    compute: Compute,
    predictions: tuple[pd.DataFrame, ...],
    label: str,
) -> list[tuple[Split, str, Result]]:
    """It leaves out the results that would repeat an earlier seed's."""

    def measure_split(test: Side, wanted: tuple[str, ...], *tables: pd.DataFrame) -> dict[str, Result]:
        found = distributions(test.tally.configurations, wanted, games, *tables)
        return {method: measure(distribution, test) for method, distribution in found}

    seeded, tasks = tuple(method for method in methods if method not in UNSEEDED), []
    for split in splits:
        wanted = methods if split.seed == split.first_seed else seeded
        tasks.append((split.future, wanted, *(rows_of(table, split) for table in predictions)))
    results = zip(splits, parallel_map(measure_split, tasks, compute, label), strict=True)
    return [(split, method, result) for split, found in results for method, result in found.items()]
