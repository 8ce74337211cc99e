from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from adapt_kedro.supply_chain.prediction.m5 import fit_m5
from adapt_kedro.supply_chain.prediction.predictors import ADDITIVE, M5, OURS, fit
from adapt_kedro.supply_chain.prediction.stumps import Stumps, fit_stumps
from adapt_kedro.supply_chain.prediction.tallies import Tally, quantile_thresholds

# Synthetic rows, and the predictions of WEKA 3.6.14 for the test rows.
TRAIN, TEST, WEKA = (pd.read_csv(Path(__file__).parent / "weka" / f"{n}.csv") for n in ("train", "test", "expected"))
X, Y, X_TEST = TRAIN.drop(columns="y").to_numpy(), TRAIN["y"].to_numpy(), TEST.drop(columns="y").to_numpy()


def rms(predicted):
    return np.sqrt(np.mean((predicted - TEST["y"]) ** 2))


@pytest.mark.parametrize(("smooth", "column"), [(True, "m5p_R_M10"), (False, "m5p_R_M10_U")])
def test_m5_matches_weka(smooth, column):
    np.testing.assert_allclose(fit_m5(X, Y, smooth).predict(X_TEST), WEKA[column], rtol=0, atol=1e-9)


def test_additive_regression_is_within_one_percent_of_weka():
    assert rms(fit_stumps(X, Y).predict(X_TEST)) == pytest.approx(rms(WEKA["additive_S0.7_I200"]), rel=0.01)


def test_additive_regression_is_weka_exactly_when_every_threshold_is_tried():
    predicted = fit_stumps(X, Y, most_thresholds=len(Y)).predict(X_TEST)
    np.testing.assert_allclose(predicted, WEKA["additive_S0.7_I200"], rtol=0, atol=1e-9)


def test_tallies_that_are_added_and_taken_away_give_the_fit_of_the_rows_that_remain():
    # With so few values, both fits can cut between any two.
    x, x_test = (np.floor(pd.DataFrame(each).rank(pct=True).to_numpy() * 7.99) for each in (X, X_TEST))
    first, second, third = (Tally.of(x[rows], Y[rows], quantile_thresholds(x)) for rows in np.split(np.arange(1800), 3))
    expected = fit_stumps(x[600:1800], Y[600:1800]).predict(x_test)
    np.testing.assert_allclose((first + second + third - first).fit().predict(x_test), expected, atol=1e-9)


def test_stumps_survive_being_a_table():
    stumps = fit_stumps(X, Y)
    np.testing.assert_array_equal(Stumps.from_table(stumps.to_table()).predict(X_TEST), stumps.predict(X_TEST))


@pytest.mark.parametrize("method", [ADDITIVE, M5, OURS])
def test_a_learner_learns_repeats_itself_and_ignores_the_batch(method):
    predict = fit(method, X, Y)
    assert rms(predict(X_TEST)) < 0.97 * rms(Y.mean())
    np.testing.assert_allclose(fit(method, X, Y)(X_TEST[:7]), predict(X_TEST)[:7], atol=1e-6)


@pytest.mark.parametrize("method", [ADDITIVE, M5, OURS])
@pytest.mark.parametrize("rows", [1, 30])
def test_constant_data_gives_the_constant(method, rows):
    predicted = fit(method, np.ones((rows, 8)), np.full(rows, 0.01))(np.ones((2, 8)))
    np.testing.assert_allclose(predicted, 0.01, atol=0.01 if method == OURS else 1e-12)
