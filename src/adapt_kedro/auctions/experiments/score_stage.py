"""Evaluation: every method's distributions against the test auctions."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import pandas as pd

from adapt_kedro.auctions.experiments.calibration import calibration
from adapt_kedro.auctions.experiments.methods import FORECASTER, TRUTH, UNSEEDED, Experiment, network_inputs
from adapt_kedro.auctions.experiments.scores import (
    BIDS,
    METRICS,
    Distribution,
    score_configurations,
    score_periods,
    tabulate_scores,
)
from adapt_kedro.auctions.experiments.splits import Side, Split, build_splits
from adapt_kedro.auctions.experiments.tables import by_method, for_every_seed, joined, rows_of
from adapt_kedro.auctions.forecaster.hazards import Hazards
from adapt_kedro.learning.parallel import Compute, parallel_map

Result = TypeVar("Result")
CONFIGURATION_SCORES = ["configuration", "auctions", "weight", *METRICS, *BIDS]
PERIOD_SCORES = ["period", "auctions", "nll"]


def score_methods(
    configurations: pd.DataFrame,
    auctions: pd.DataFrame,
    roles: pd.DataFrame,
    truth: pd.DataFrame,
    experiment: Experiment,
    compute: Compute,
    *fitted: pd.DataFrame,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each test configuration; and, where the test is of later auctions, for each period.

    `fitted` are tables of game parameters, of mixtures or of hazards.
    """
    splits, known = build_splits(roles, configurations, auctions), truth.set_index("configuration")
    scored = _measure_splits(score_side, splits, experiment, compute, fitted, "Scores")
    by_configuration = [split.label(tables[0], method) for split, method, tables in scored]
    for split in splits:
        if split.test.configurations.index.isin(known.index).all():
            nll, crps, mean = known.loc[split.test.configurations.index, ["nll", "crps", "mean_duration"]].to_numpy().T
            by_configuration.append(split.label(tabulate_scores(split.test, nll, crps, mean), TRUTH))
    by_period = joined((split.label(tables[1], method) for split, method, tables in scored), PERIOD_SCORES)
    return for_every_seed(joined(by_configuration, CONFIGURATION_SCORES), splits), for_every_seed(by_period, splits)


def score_side(distribution: Distribution, test: Side) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Scores by configuration, and by period if the test is of one."""
    log_likelihood = distribution.log_likelihood(test.tally)
    by_period = score_periods(log_likelihood, test.tally, test.auctions) if test.is_period else pd.DataFrame()
    return score_configurations(distribution, test.tally, log_likelihood), by_period


def calibrate_methods(
    configurations: pd.DataFrame,
    auctions: pd.DataFrame,
    roles: pd.DataFrame,
    experiment: Experiment,
    compute: Compute,
    *fitted: pd.DataFrame,
) -> pd.DataFrame:
    splits = build_splits(roles, configurations, auctions)
    measured = _measure_splits(_calibrate_side, splits, experiment, compute, fitted, "Calibration")
    return for_every_seed(joined((split.label(table, method) for split, method, table in measured), ()), splits)


def distributions(configurations: pd.DataFrame, *fitted: pd.DataFrame) -> Iterator[tuple[str, Distribution]]:
    """Each method's distributions for `configurations`, from one split's rows of the `fitted` tables."""
    from adapt_kedro.auctions.adapt.weibull import WeibullMixture
    from adapt_kedro.auctions.theory.equilibrium import Equilibrium, Stakes
    from adapt_kedro.auctions.theory.parameters import Bidders

    for table in fitted:
        for method, rows in by_method(table).items():
            own = rows.loc[configurations.index]
            if method == FORECASTER:
                yield method, Hazards.from_table(own)
            elif network_inputs(method):
                yield method, WeibullMixture.from_table(own)
            else:
                yield method, Equilibrium(Stakes.of(configurations), Bidders.from_table(own))


def measure_split(
    measure: Callable[[Distribution, Side], Result], test: Side, methods: tuple[str, ...], *fitted: pd.DataFrame
) -> dict[str, Result]:
    found = dict(distributions(test.tally.configurations, *fitted))
    return {method: measure(found[method], test) for method in methods if method in found}


def _calibrate_side(distribution: Distribution, test: Side) -> pd.DataFrame:
    return calibration(distribution, test.tally)


def _measure_splits(
    measure: Callable[[Distribution, Side], Result],
    splits: list[Split],
    experiment: Experiment,
    compute: Compute,
    fitted: tuple[pd.DataFrame, ...],
    label: str,
) -> list[tuple[Split, str, Result]]:
    """It leaves out the results that would repeat an earlier seed's."""
    seeded, tasks = tuple(method for method in experiment.methods if method not in UNSEEDED), []
    for split in splits:
        methods = experiment.methods if split.seed == split.first_seed else seeded
        tasks.append((measure, split.future, methods, *(rows_of(table, split) for table in fitted)))
    results = zip(splits, parallel_map(measure_split, tasks, compute, label), strict=True)
    return [(split, method, result) for split, found in results for method, result in found.items()]
