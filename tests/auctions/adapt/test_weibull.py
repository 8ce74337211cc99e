import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from markets import synthetic
from scipy.stats import weibull_min

from adapt_kedro import InputError
from adapt_kedro.auctions.adapt.mixture_likelihood import MixtureLikelihood
from adapt_kedro.auctions.adapt.weibull import WeibullMixture
from adapt_kedro.auctions.experiments.scores import nll
from adapt_kedro.auctions.forecaster.forecast import Forecast
from adapt_kedro.auctions.records import History

components = st.lists(st.tuples(st.floats(-3, 3), st.floats(0.7, 4), st.floats(0, 5.5)), min_size=1, max_size=4)
ROUNDS = np.arange(1, 40_001)


def forecast_of(parts, bids_so_far=0):
    mixture = WeibullMixture(*torch.tensor(parts, dtype=torch.float64).T[..., None]).double()
    return Forecast(mixture, np.array([bids_so_far]), np.array([False]))


def test_equation_5_matches_scipy():
    def cdf(x):
        return 0.25 * weibull_min.cdf(x, 0.8, scale=20) + 0.75 * weibull_min.cdf(x, 2, scale=300)

    forecast, n = forecast_of([(0, 0.8, np.log(20)), (np.log(3), 2, np.log(300))]), np.array([2, 30, 700])
    np.testing.assert_allclose(forecast.pmf(n), cdf(n + 0.5) - cdf(n - 0.5), rtol=1e-9)
    assert forecast.pmf(1) == pytest.approx(cdf(1.5))


def test_equation_6_as_fitted_is_close_to_the_exact_likelihood():
    history = History.from_tables(*synthetic(100)[:2])
    log_scale = torch.tensor(np.log(history.average(history.duration)))[None] + torch.tensor([[-1.0], [0.3]])
    mixture = WeibullMixture(torch.zeros_like(log_scale), torch.full_like(log_scale, 1.2), log_scale).double()
    np.testing.assert_allclose(MixtureLikelihood.of(history).nll(mixture), nll(mixture, history), atol=0.02)


@given(components, st.sampled_from([0, 1, 12]))
def test_probability_cdf_and_mean_agree(parts, bids_so_far):
    forecast = forecast_of(parts, bids_so_far)
    pmf = forecast.pmf(ROUNDS)
    assert pmf.sum() == pytest.approx(1, abs=1e-8)
    assert not pmf[: max(bids_so_far - 1, 0)].any()
    np.testing.assert_allclose(forecast.cdf(ROUNDS[:500]), pmf.cumsum()[:500], atol=1e-9)
    assert forecast.mean() == pytest.approx(pmf @ ROUNDS, rel=2e-3)


@given(components, st.floats(0.001, 0.999), st.sampled_from([0, 12]))
def test_a_quantile_is_the_least_round_that_reaches_its_level(parts, level, bids_so_far):
    forecast = forecast_of(parts, bids_so_far)
    n = forecast.quantile(level)
    assert forecast.cdf(n - 1) < level <= forecast.cdf(n)


def test_any_duration_has_a_finite_log_probability_however_long():
    forecast = forecast_of([(0, 1, 5)])
    np.testing.assert_allclose(np.diff(forecast.log_pmf([10**9, 10**9 + 1])), -np.exp(-5), rtol=1e-4)
    assert forecast_of([(0, 1, 5)], bids_so_far=10**6).mean() == pytest.approx(10**6 + np.exp(5), abs=1)


def test_samples_follow_the_distribution_and_their_seed():
    forecast = forecast_of([(0, 1.3, 4)])
    drawn = forecast.sample(20_000, seed=0)
    assert drawn.shape == (20_000, 1)
    assert drawn.mean() == pytest.approx(forecast.mean()[0], rel=0.02)
    np.testing.assert_array_equal(drawn[:5], forecast.sample(5, seed=0))


def test_impossible_questions_are_refused():
    with pytest.raises(InputError, match="from 0 to 1"):
        forecast_of([(0, 1, 5)]).quantile(90)
    with pytest.raises(InputError, match="missing"):
        forecast_of([(0, 1, 5)]).cdf(np.nan)
