"""Cross-validation within and between the groups of rivals: the paper's Figure 3 and Table 4."""

from collections.abc import Iterator, Sequence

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


def learning_curves(examples: pd.DataFrame, settings: Experiments, compute: Compute) -> pd.DataFrame:
    """Every predictor's errors on group 2, by the number of its games trained on."""
    size, rows = settings.chosen, rows_of(examples, [CURVE_GROUP])
    most = size.group_games * (size.folds - 1) // size.folds
    tasks = [
        (REPEATED if run else METHODS, CURVE_GROUP, run, [rows], training[:count], {CURVE_GROUP: rows}, test)
        for run, training, test in cross_validation(settings)
        for count in sorted({min(count, most) for count in [*size.training_games, most]})
    ]
    tables = parallel_map(_train_and_test, tasks, compute, "Learning curves")
    return pd.concat(tables, ignore_index=True).assign(data=DATA, experiment="learning curve")


def transfer(examples: pd.DataFrame, settings: Experiments, compute: Compute) -> pd.DataFrame:
    """Errors on each group of predictors trained on one group, or on the other three."""
    rows = {group: rows_of(examples, [group]) for group in GROUPS}
    every_game = np.arange(settings.chosen.group_games)
    tasks: list[tuple] = [
        ((ADDITIVE,) if run else TRANSFERRED, group, run, [rows[group]], training, rows, test)
        for group in GROUPS
        for run, training, test in cross_validation(settings)
    ]
    tasks.append((UNTRAINED_METHODS, UNTRAINED, 0, [rows[CURVE_GROUP]], every_game[:0], rows, every_game))
    for group in GROUPS:
        others = [rows[other] for other in GROUPS if other != group]
        tasks.append((TRANSFERRED, OTHER_GROUPS, 0, others, every_game, {group: rows[group]}, every_game))
    errors = pd.concat(parallel_map(_train_and_test, tasks, compute, "Transfer"), ignore_index=True)
    # Folds differ by a game where they do not divide evenly, and must still be summarised together.
    errors["training_games"] = errors.groupby("trained_on")["training_games"].transform("min")
    return errors.assign(data=DATA, experiment="transfer")


def _train_and_test(
    methods: Sequence[str],
    trained_on: str,
    run: int,
    sources: Sequence[Rows],
    training_games: np.ndarray,
    targets: dict[str, Rows],
    test_games: np.ndarray,
) -> pd.DataFrame:
    # Several groups give a like share of the rows of each game, so that a fit's memory stays that of one group.
    kept = [np.flatnonzero(np.isin(source.game, training_games))[:: len(sources)] for source in sources]
    x = np.concatenate([source.x[its] for source, its in zip(sources, kept, strict=True)])
    y = np.concatenate([source.y[its] for source, its in zip(sources, kept, strict=True)])
    labels = {"trained_on": trained_on, "training_games": len(sources) * len(training_games), "run": run}
    tables = []
    for method in methods:
        predict = fit(method, x, y)
        for group, rows in targets.items():
            test = rows.in_games(test_games)
            tables.append(errors_by_game(predict(test.x), test, method=method, tested_on=group, **labels))
    return pd.concat(tables)
