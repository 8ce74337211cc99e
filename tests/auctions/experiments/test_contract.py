"""What every method promises, checked on the tables that the stages return."""

import io
from functools import cache

import numpy as np
import pandas as pd
import pytest
from markets import synthetic, word_vectors

from adapt_kedro.auctions.adapt.settings import Annealing, InferNetSettings, MdnSettings
from adapt_kedro.auctions.experiments import game_stage, network_stage
from adapt_kedro.auctions.experiments.methods import Experiment
from adapt_kedro.auctions.experiments.score_stage import distributions
from adapt_kedro.auctions.experiments.splits import assign_roles, build_splits
from adapt_kedro.auctions.theory.equilibrium import HORIZON
from adapt_kedro.learning.parallel import Compute

NETWORKS = ["GT1+MDN", "GT2+MDN", "EMB+MDN", "GT1+EMB+MDN", "GT2+EMB+MDN", "GT1+GT2+MDN", "ADAPT"]
METHODS = ["GT1", "GT2", "GT3", "SA-Avg", "SA-Unified", *NETWORKS, "ADAPT+"]
every_method = pytest.mark.parametrize("method", METHODS)


@cache
def fitted(variant):
    """The split, and each method's table of parameters for its test configurations."""
    configurations, auctions = synthetic(100)[:2]
    roles, _ = assign_roles(["random"], configurations, auctions, 1)
    tested = roles.loc[roles["role"] == "test", "configuration"]
    if variant == "other test durations":
        auctions = auctions.assign(duration=auctions["duration"].mask(auctions["configuration"].isin(tested), 7))
    if variant == "fewer test rows":
        roles = roles.drop(tested.index[3:])
    if variant == "other training durations":
        auctions = auctions.assign(
            duration=auctions["duration"].where(auctions["configuration"].isin(tested), auctions["duration"] // 2 + 1)
        )
    records, vectors = (configurations, auctions, roles), word_vectors(configurations["product"])
    experiment, compute, annealing = (
        Experiment(protocols=["random"], methods=METHODS),
        Compute(workers=1),
        Annealing(steps=15),
    )
    games = game_stage.infer_parameters(*records, vectors, experiment, InferNetSettings(epochs=4), compute)
    own = game_stage.anneal_configurations(configurations, auctions, annealing, compute)
    solved = game_stage.solve_games(configurations, games)
    tables = [
        games,
        game_stage.anneal_parameters(*records, own, annealing, compute),
        network_stage.fit_networks(*records, vectors, solved, experiment, MdnSettings(epochs=4), compute),
        network_stage.fit_forecasters(*records, vectors, experiment, compute),
    ]
    by_method = {method: rows for table in tables for method, rows in table.groupby("method")}
    return build_splits(roles, configurations, auctions)[0].test, by_method


def distribution(method, variant="plain", of=None):
    test, tables = fitted(variant)
    return next(distributions((of or test).configurations, tables[method]))[1]


@every_method
def test_mass_sums_to_one_and_agrees_with_the_survival_curve(method):
    one, rounds = fitted("plain")[0].take(np.array([0])), np.arange(1, 3001)
    every_round = type(one)(one.configurations, 0 * rounds, rounds, rounds > 0, np.ones(len(rounds)))
    found = distribution(method, of=one)
    assert np.exp(found.log_likelihood(every_round)).sum() + found.survival_on(rounds)[0, -1] == pytest.approx(1)
    survival = distribution(method).survival_on(np.unique(np.geomspace(1, HORIZON, 300).round()))
    assert (np.diff(survival) <= 1e-12).all()
    assert survival[:, -1].max() < 1e-6


@every_method
def test_a_refit_with_other_test_durations_is_the_same_model(method):
    pd.testing.assert_frame_equal(
        fitted("other test durations")[1][method], fitted("plain")[1][method], check_exact=True
    )


@pytest.mark.parametrize("method", METHODS[1:])
def test_other_training_durations_give_another_model(method):
    assert not fitted("other training durations")[1][method].equals(fitted("plain")[1][method])


@every_method
def test_a_forecast_ignores_the_other_test_rows(method):
    few = fitted("fewer test rows")[0]
    alone, among_all = (distribution(method, variant, few) for variant in ("fewer test rows", "plain"))
    np.testing.assert_allclose(alone.log_likelihood(few), among_all.log_likelihood(few), rtol=1e-5)


@every_method
def test_storing_changes_nothing(method):
    test, tables = fitted("plain")
    _, restored = next(distributions(test.configurations, pd.read_parquet(io.BytesIO(tables[method].to_parquet()))))
    np.testing.assert_array_equal(restored.log_likelihood(test), distribution(method).log_likelihood(test))
