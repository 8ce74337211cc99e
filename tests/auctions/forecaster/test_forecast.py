from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markets import GOODS, VECTORS, items_of, listing, site

from adapt_kedro import Forecaster, InputError
from adapt_kedro.auctions.forecaster.exposure import LOG_CENTRES
from adapt_kedro.auctions.forecaster.forecast import Forecast
from adapt_kedro.auctions.forecaster.hazards import Hazards

shapes = st.tuples(st.floats(1.1, 200), st.floats(-1, 2), st.floats(0, 0.5), st.floats(0, 5))
ROUNDS = np.arange(1, 40_001)


def forecast_of(scale, level, wave, frequency, bids_so_far=0):
    hazards = Hazards.of(np.array([scale]), level + wave * np.sin(frequency * LOG_CENTRES[None]))
    return Forecast(hazards, np.array([0]), np.array([bids_so_far]), np.zeros(1), np.array([False]), None, None, None)


@cache
def young_model():
    return Forecaster().fit(site(0, 60), VECTORS)


@given(shapes, st.sampled_from([0, 1, 12]))
def test_probability_cdf_and_mean_agree(shape, bids_so_far):
    forecast = forecast_of(*shape, bids_so_far)
    pmf = forecast.pmf(ROUNDS)
    assert pmf.sum() == pytest.approx(1, abs=1e-8)
    assert not pmf[: max(bids_so_far - 1, 0)].any()
    np.testing.assert_allclose(forecast.cdf(ROUNDS[:500]), pmf.cumsum()[:500], atol=1e-9)
    assert forecast.mean() == pytest.approx(pmf @ ROUNDS, rel=1e-7)


@given(shapes, st.floats(0.001, 0.999), st.sampled_from([0, 12]))
def test_a_quantile_is_the_least_round_that_reaches_its_level(shape, level, bids_so_far):
    forecast = forecast_of(*shape, bids_so_far)
    n = forecast.quantile(level)
    assert forecast.cdf(n - 1) < level <= forecast.cdf(n)
    assert forecast.quantile([0, 1]).tolist() == [max(bids_so_far, 1), np.inf]


def test_any_duration_has_a_finite_log_probability_however_long():
    np.testing.assert_allclose(np.diff(forecast_of(150, 0, 0, 0).log_pmf([10**9, 10**9 + 1])), -1 / 150, rtol=1e-4)
    assert np.isfinite(forecast_of(150, 0, 0, 0).log_pmf(10**18))
    assert forecast_of(150, 0, 0, 0, bids_so_far=10**6).mean() == pytest.approx(10**6 + 150, abs=1)


def test_a_live_auction_is_conditioned_on_its_bids():
    fresh, live = (young_model().predict(listing(bids_so_far=bids), VECTORS) for bids in (0, 200))
    assert live.cdf(199) == 0
    assert live.pmf(260) == pytest.approx(fresh.pmf(260) / (1 - fresh.cdf(199)))


def test_live_forecasts_stay_calibrated_past_the_099_quantile():
    model, future = Forecaster().fit(site(0, 30_000, shape=0.8), VECTORS), site(1, 200_000, shape=0.8)
    live = future.assign(bids_so_far=model.predict(future).quantile(0.99)).query("duration >= bids_so_far")
    to_come = model.predict(live).mean() - live["bids_so_far"]
    assert to_come.sum() == pytest.approx((live["duration"] - live["bids_so_far"]).sum(), rel=0.12)


@pytest.mark.parametrize("bids_so_far", [0, 900])
def test_samples_follow_the_distribution_and_their_seed(bids_so_far):
    forecast = young_model().predict(listing(product=["Kettle", "Red lamp"], bids_so_far=bids_so_far), VECTORS)
    drawn, levels = forecast.sample(20_000, seed=0), np.array([[0.1], [0.5], [0.9]])
    assert drawn.shape == (20_000, 2)
    np.testing.assert_allclose((drawn[:, None] <= forecast.quantile(levels)).mean(0), levels.repeat(2, 1), atol=0.015)
    np.testing.assert_allclose(forecast.sample_means(20_000, seed=0).mean(0), forecast.mean(), rtol=0.04)
    np.testing.assert_array_equal(forecast.sample(5, seed=1), forecast.sample(5, seed=1))


@pytest.mark.parametrize("prices", [np.full(200, 100.0), np.linspace(90, 110, 700)])
def test_listings_share_the_models_uncertainty(prices):
    forecast = young_model().predict(listing(retail_price=prices), VECTORS)
    drawn = forecast.sample(400, seed=0)
    assert drawn.sum(1).var() > 5 * drawn.var(0).sum()
    assert np.log(drawn.mean(1)).std() == pytest.approx(forecast.log_mean_error.mean(), rel=0.25)


@pytest.mark.parametrize("quantity", [5, 80])
def test_a_quantity_is_as_many_separate_listings(quantity):
    one, many = (young_model().predict(listing(retail_price=[100] * n), VECTORS) for n in (1, quantity))
    totals = one.sample(6000, 0, quantity)[:, 0], many.sample(6000, 1).sum(1)
    np.testing.assert_allclose(*(np.quantile(total, [0.1, 0.5, 0.9]) for total in totals), rtol=0.1)


def test_the_error_of_a_ratio_is_that_of_joint_draws():
    items = items_of(site(0))
    others = items.assign(bid_increment=0.12)
    means = np.log(young_model().predict(pd.concat([items, others]), VECTORS).sample_means(4000, seed=0))
    errors = young_model().log_ratio_error(items, others, VECTORS)
    np.testing.assert_allclose(errors, (means[:, :12] - means[:, 12:]).std(0), rtol=0.2)


def test_each_end_of_the_known_prices_has_its_own_error_and_a_ratio_has_both():
    ends = listing(product="Red lamp", retail_price=[2, 9000, 12_000], bid_increment=0.02)
    model = Forecaster().fit(site(0), VECTORS)
    forecast = model.predict(ends)
    drawn, errors = np.log(forecast.sample_means(4000, seed=0)), model.log_ratio_error(ends[:2], ends[1:])
    np.testing.assert_allclose(errors, np.diff(drawn).std(0), rtol=0.05)
    assert errors[0] > 0.9 * np.hypot(*forecast.log_mean_error[:2]) > 3 * errors[1]


def test_unfamiliar_products_share_their_uncertainty():
    vectors = pd.DataFrame(np.eye(52), [*GOODS, *(f"Watch{number}" for number in range(40))])
    model = Forecaster().fit(site(0, 3000), vectors)
    known, new = (
        np.log(model.predict(listing(product=names, bid_increment=0.02), vectors).sample_means(1000, 0).sum(1)).std()
        for names in (GOODS, vectors.index[12:])
    )
    assert known < 0.2 < 0.4 < new < 0.6


def test_a_column_of_a_table_gives_one_value_a_listing():
    auctions = site(1, 5)
    forecast = young_model().predict(auctions, VECTORS)
    np.testing.assert_array_equal(forecast.log_pmf(auctions[["duration"]]), forecast.log_pmf(auctions["duration"]))


def test_impossible_questions_are_refused():
    forecast = young_model().predict(site(1, 3), VECTORS)
    for ask, message in [
        (lambda: forecast.quantile(90), "from 0 to 1"),
        (lambda: forecast.cdf(np.nan), "missing"),
        (lambda: forecast.cdf([1, 2]), "each of the 3 listings"),
        (lambda: forecast.sample(quantity=1.5), "whole number"),
    ]:
        with pytest.raises(InputError, match=message):
            ask()
