"""Cross-validation within and between the groups of rivals: the paper's Figure 3 and Table 4."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from adapt_kedro.learning.parallel import Compute, parallel_map
from adapt_kedro.supply_chain.agents.roster import GROUPS
from adapt_kedro.supply_chain.experiments.scoring import errors_by_game
from adapt_kedro.supply_chain.experiments.settings import Experiments
from adapt_kedro.supply_chain.experiments.tournaments import DATA
from adapt_kedro.supply_chain.prediction.predictors import ADDITIVE, HEURISTIC, METHODS, NO_CHANGE, OURS, Rows, fit

CURVE_GROUP = "2"
OTHER_GROUPS = "other 3"
UNTRAINED = "nothing"


def rows_of(examples: pd.DataFrame, groups: Sequence[str], with_signals: bool = True) -> Rows:
    return Rows.of(examples[examples["group"].isin(groups) & examples["change"].notna()], with_signals)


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
        (METHODS, CURVE_GROUP, run, rows, training[:count], {CURVE_GROUP: rows}, test)
        for run, training, test in cross_validation(settings)
        for count in sorted({min(count, most) for count in [*size.training_games, most]})
    ]
    tables = parallel_map(_train_and_test, tasks, compute, "Learning curves")
    return pd.concat(tables, ignore_index=True).assign(data=DATA, experiment="learning curve")


def transfer(examples: pd.DataFrame, settings: Experiments, compute: Compute) -> pd.DataFrame:
    """Errors on each group of predictors trained on one group, or on all the games of the other three."""
    rows = {group: rows_of(examples, [group]) for group in GROUPS}
    learners, every_game = (ADDITIVE, OURS), np.arange(settings.chosen.group_games)
    tasks = [
        (learners, group, run, rows[group], training, rows, test)
        for group in GROUPS
        for run, training, test in cross_validation(settings)
    ]
    tasks.append(((NO_CHANGE, HEURISTIC), UNTRAINED, 0, rows[CURVE_GROUP], every_game[:0], rows, every_game))
    pooled = rows_of(examples, GROUPS)
    group_of_game = examples.groupby("game", observed=True)["group"].first()[pooled.names].to_numpy()
    tasks += [
        (learners, OTHER_GROUPS, 0, pooled, np.flatnonzero(group_of_game != group), {group: rows[group]}, every_game)
        for group in GROUPS
    ]
    errors = pd.concat(parallel_map(_train_and_test, tasks, compute, "Transfer"), ignore_index=True)
    # Folds differ by a game where they do not divide evenly, and must still be summarised together.
    errors["training_games"] = errors.groupby("trained_on")["training_games"].transform("min")
    return errors.assign(data=DATA, experiment="transfer")


def _train_and_test(
    methods: Sequence[str],
    trained_on: str,
    run: int,
    source: Rows,
    training_games: np.ndarray,
    targets: dict[str, Rows],
    test_games: np.ndarray,
) -> pd.DataFrame:
    training = source.in_games(training_games)
    tests = {group: rows.in_games(test_games) for group, rows in targets.items()}
    labels = {"trained_on": trained_on, "training_games": len(training_games), "run": run}
    tables = []
    for method in methods:
        predict = fit(method, training.x, training.y)
        tables += [
            errors_by_game(predict(test.x), test, method=method, tested_on=group, **labels)
            for group, test in tests.items()
        ]
    return pd.concat(tables)
