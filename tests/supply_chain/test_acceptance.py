import numpy as np
import pytest
from scipy.stats import norm

from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.prediction.acceptance import PRICE_GRID, AcceptancePredictor, win_chance
from adapt_kedro.supply_chain.prediction.trading_day import TradingDay

PRODUCT = np.repeat(np.arange(rules.PRODUCTS), 12)
EVERY_PRODUCT = np.arange(rules.PRODUCTS)


def watch(predictor, rng, mean, days, own_bid=np.nan):
    """Days on which the best rival bid is normal, with standard deviation 0.03."""
    for _ in range(days):
        rival, bid = rng.normal(mean, 0.03, len(PRODUCT)), np.full(len(PRODUCT), own_bid)
        sold = np.fmin(rival, bid).reshape(rules.PRODUCTS, -1)
        count, ones = np.bincount(PRODUCT), np.ones_like(PRODUCT)
        predictor.observe(
            TradingDay(
                count, count, sold.min(axis=1), sold.max(axis=1), PRODUCT, ones, ones, 1.25 * ones, bid, bid < rival
            )
        )


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_a_curve_is_the_mixture_of_100_normals(rng):
    predictor = AcceptancePredictor(rng)
    assert predictor.mean.shape == (16, 100)
    expected = norm.sf(PRICE_GRID, predictor.mean[:, :, None], predictor.spread[:, :, None]).mean(axis=1)
    np.testing.assert_allclose(predictor.curves(), expected, atol=1e-4)


@pytest.mark.parametrize("own_bid", [np.nan, 0.78, 0.82])
def test_the_filter_finds_the_rivals_distribution_whatever_it_bids(rng, own_bid):
    predictor = AcceptancePredictor(rng)
    watch(predictor, rng, 0.8, 40, own_bid)
    prices = np.array([0.74, 0.77, 0.8, 0.83, 0.86])
    chance = win_chance(predictor.curves(), EVERY_PRODUCT[:, None], prices).mean(axis=0)
    np.testing.assert_allclose(chance, norm.sf(prices, 0.8, 0.03), atol=0.1)


def test_the_filter_follows_a_crash_within_days(rng):
    predictor = AcceptancePredictor(rng)
    watch(predictor, rng, 1.0, 20)
    watch(predictor, rng, 0.75, 3)
    assert predictor.mean.mean(axis=1) == pytest.approx(0.75, abs=0.04)


def test_winning_everything_does_not_mistake_its_own_price_for_the_rivals(rng):
    predictor = AcceptancePredictor(rng)
    watch(predictor, rng, 1.0, 20, own_bid=0.8)
    assert win_chance(predictor.curves(), EVERY_PRODUCT, np.full(rules.PRODUCTS, 0.8)).min() > 0.9
