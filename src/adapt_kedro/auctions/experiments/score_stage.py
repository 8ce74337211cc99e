"""Evaluation: every method's distributions against the test auctions."""

from collections.abc import Callable, Iterator

import pandas as pd

from adapt_kedro.auctions.adapt.weibull import WeibullMixture
from adapt_kedro.auctions.experiments.calibration import calibration
from adapt_kedro.auctions.experiments.methods import TRUTH, Experiment
from adapt_kedro.auctions.experiments.scores import Distribution, score_configurations, tabulate_scores
from adapt_kedro.auctions.experiments.splits import Split, build_splits
from adapt_kedro.auctions.experiments.tables import by_method, joined, rows_of
from adapt_kedro.auctions.forecaster.hazards import Hazards
from adapt_kedro.auctions.records import History
from adapt_kedro.auctions.theory.equilibrium import Equilibrium, Stakes
from adapt_kedro.auctions.theory.parameters import Bidders
from adapt_kedro.learning.parallel import Compute, parallel_map

Measure = Callable[[Distribution, History], pd.DataFrame]


def score_methods(
    configurations: pd.DataFrame,
    auctions: pd.DataFrame,
    roles: pd.DataFrame,
    truth: pd.DataFrame,
    experiment: Experiment,
    compute: Compute,
    *fitted: pd.DataFrame,
) -> pd.DataFrame:
    """A row for each test configuration. `fitted` are tables of game parameters or of mixtures."""
    splits, known = build_splits(roles, configurations, auctions), truth.set_index("configuration")
    tables = [_measure_splits(score_configurations, splits, experiment, compute, fitted, "Scores")]
    for split in splits:
        if split.test.configurations.index.isin(known.index).all():
            own = known.loc[split.test.configurations.index]
            tables.append(
                split.label(tabulate_scores(split.test, own["nll"].to_numpy(), own["crps"].to_numpy(), 0.0), TRUTH)
            )
    scores = joined(tables)
    return scores.iloc[scores.groupby(["protocol", "seed"], sort=False).ngroup().argsort(kind="stable")]


def calibrate_methods(
    configurations: pd.DataFrame,
    auctions: pd.DataFrame,
    roles: pd.DataFrame,
    experiment: Experiment,
    compute: Compute,
    *fitted: pd.DataFrame,
) -> pd.DataFrame:
    splits = build_splits(roles, configurations, auctions)
    return _measure_splits(calibration, splits, experiment, compute, fitted, "Calibration")


def distributions(configurations: pd.DataFrame, *fitted: pd.DataFrame) -> Iterator[tuple[str, Distribution]]:
    """Each method's distributions for `configurations`, from one split's rows of the `fitted` tables."""
    for table in fitted:
        for method, rows in by_method(table).items():
            own = rows.loc[configurations.index]
            if "component" in own:
                yield method, WeibullMixture.from_table(own)
            elif "scale" in own:
                yield method, Hazards.from_table(own)
            else:
                yield method, Equilibrium(Stakes.of(configurations), Bidders.from_table(own))


def measure_split(measure: Measure, split: Split, methods: tuple[str, ...], *fitted: pd.DataFrame) -> pd.DataFrame:
    found = dict(distributions(split.test.configurations, *fitted))
    return joined(split.label(measure(found[method], split.test), method) for method in methods if method in found)


def _measure_splits(
    measure: Measure,
    splits: list[Split],
    experiment: Experiment,
    compute: Compute,
    fitted: tuple[pd.DataFrame, ...],
    label: str,
) -> pd.DataFrame:
    tasks = [(measure, split, experiment.methods, *(rows_of(table, split) for table in fitted)) for split in splits]
    return joined(parallel_map(measure_split, tasks, compute, label))
