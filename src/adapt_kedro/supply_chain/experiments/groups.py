"""Cross-validation within and between the groups of rivals: the paper's Figure 3 and Table 4."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from adapt_kedro.learning.parallel import Compute, parallel_map
from adapt_kedro.supply_chain.agents.roster import GROUPS
from adapt_kedro.supply_chain.experiments.scoring import errors_by_game
from adapt_kedro.supply_chain.experiments.settings import Experiments
from adapt_kedro.supply_chain.experiments.tournaments import DATA
from adapt_kedro.supply_chain.prediction.predictors import (
    ADDITIVE,
    M5,
    METHODS,
    OURS,
    RIDGE,
    UNTRAINED_METHODS,
    Predictor,
    Rows,
    fit,
)

CURVE_GROUP = "2"
OTHER_GROUPS = "other 3"
UNTRAINED = "nothing"
TRANSFERRED = (ADDITIVE, RIDGE, OURS)
# The later runs of cross-validation repeat only the paper's learners.
REPEATED = (M5, ADDITIVE)


def rows_of(examples: pd.DataFrame, groups: Sequence[str], with_signals: bool = True) -> Rows:
    # Arrow holds on to what it needed to load the examples, which is more than they are.
    pa.default_memory_pool().release_unused()
    return Rows.of(examples, with_signals, examples["group"].isin(groups) & examples["change"].notna())


def cross_validation(settings: Experiments) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """The run, the training games in random order, and the test games of each fold."""
    size, rng = settings.chosen, np.random.default_rng(settings.seed)
    for run in range(size.runs):
        games = rng.permutation(size.group_games)
        for test in np.array_split(games, size.folds):
            yield run, rng.permutation(np.setdiff1d(games, test)), test


class Fit(NamedTuple):
    """A trained predictor, the columns that say which it is, and the games that it is to be tested on."""

    predict: Predictor
    labels: dict[str, object]
    test_games: np.ndarray


def learning_curves(examples: pd.DataFrame, settings: Experiments, compute: Compute) -> pd.DataFrame:
    """Every predictor's errors on group 2, by the number of its games trained on."""
    size, rows = settings.chosen, rows_of(examples, [CURVE_GROUP])
    most = size.group_games * (size.folds - 1) // size.folds
    tasks = [
        (REPEATED if run else METHODS, CURVE_GROUP, run, [rows], training[:count], test)
        for run, training, test in cross_validation(settings)
        for count in sorted({min(count, most) for count in [*size.training_games, most]})
    ]
    fits = parallel_map(_train, tasks, compute, "Learning curves")
    return _test_on(CURVE_GROUP, rows, fits, compute).assign(experiment="learning curve", data=DATA)


def transfer(examples: pd.DataFrame, settings: Experiments, compute: Compute) -> pd.DataFrame:
    """Errors on each group of predictors trained on one group, or on the other three.

    It trains and then tests a group at a time, so that no process holds a second copy of all the examples.
    """
    every_game, fits, thirds = np.arange(settings.chosen.group_games), [], {}
    for group in GROUPS:
        rows = rows_of(examples, [group])
        tasks = [
            ((ADDITIVE,) if run else TRANSFERRED, group, run, [rows], training, test)
            for run, training, test in cross_validation(settings)
        ]
        fits += parallel_map(_train, tasks, compute, f"Training on group {group}")
        # Three groups give a third of their rows each, so that the fit is as large as one group's.
        thirds[group] = rows[np.arange(len(rows.y)) % (len(GROUPS) - 1) == 0]
    fits.append(_train(UNTRAINED_METHODS, UNTRAINED, 0, [thirds[CURVE_GROUP]], every_game[:0], every_game))
    tasks = [
        (TRANSFERRED, OTHER_GROUPS, 0, [thirds[other] for other in GROUPS if other != group], every_game, every_game)
        for group in GROUPS
    ]
    on_others = parallel_map(_train, tasks, compute, "Training on the other groups")
    errors = pd.concat(
        [
            _test_on(group, rows_of(examples, [group]), [*fits, own], compute)
            for group, own in zip(GROUPS, on_others, strict=True)
        ],
        ignore_index=True,
    )
    # Folds differ by a game where they do not divide evenly, and must still be summarised together.
    errors["training_games"] = errors.groupby("trained_on")["training_games"].transform("min")
    return errors.assign(experiment="transfer", data=DATA)


def _train(
    methods: Sequence[str],
    trained_on: str,
    run: int,
    sources: Sequence[Rows],
    training_games: np.ndarray,
    test_games: np.ndarray,
) -> list[Fit]:
    kept = [np.isin(source.game, training_games) for source in sources]
    x = np.concatenate([source.x[its] for source, its in zip(sources, kept, strict=True)])
    y = np.concatenate([source.y[its] for source, its in zip(sources, kept, strict=True)])
    labels = {"trained_on": trained_on, "training_games": len(sources) * len(training_games), "run": run}
    return [Fit(fit(method, x, y), {"method": method, **labels}, test_games) for method in methods]


def _test_on(group: str, rows: Rows, fits: Sequence[list[Fit]], compute: Compute) -> pd.DataFrame:
    tasks = [(group, rows, together) for together in fits]
    return pd.concat(parallel_map(_test, tasks, compute, f"Testing on group {group}"), ignore_index=True)


def _test(group: str, rows: Rows, fits: list[Fit]) -> pd.DataFrame:
    """`fits` share their test games."""
    test = rows.in_games(fits[0].test_games)
    return pd.concat([errors_by_game(one.predict(test.x), test, tested_on=group, **one.labels) for one in fits])
