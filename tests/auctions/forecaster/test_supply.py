"""How often an item is listed, and auctions that draw no bid."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from markets import VECTORS, WEEKLY_ITEMS, items_of, listing, site, weeks

from adapt_kedro import Forecaster, InputError

COUNTS = (25 * np.random.default_rng(0).lognormal(0, 0.5, (12, 12))).round().astype(int)
TRUE_MEANS = 2.5 * WEEKLY_ITEMS["retail_price"].to_numpy()


@cache
def diluted(elasticity=-0.6, dated=True):
    counts = COUNTS if dated else (COUNTS * 300 / COUNTS.sum(1, keepdims=True)).round().astype(int)
    history = weeks(0, counts, lambda day, item, count: (count / 25) ** elasticity, dated)
    return Forecaster().fit(history if dated else history.assign(sequence=history.index), VECTORS)


@pytest.mark.parametrize(("elasticity", "dated"), [(-0.6, True), (-0.6, False), (0, True)])
def test_flooding_and_scarcity_are_forecast_as_the_history_shows_them(elasticity, dated):
    quantity = np.tile([10, 40], 6)
    forecast = diluted(elasticity, dated).predict(WEEKLY_ITEMS.assign(quantity=quantity), days=7)
    ratio = forecast.mean() / (TRUE_MEANS * (quantity / 25) ** elasticity)
    assert [ratio[::2].mean(), ratio[1::2].mean()] == pytest.approx([1, 1], abs=0.1)
    assert forecast.supply.learned.all()


def test_differences_between_items_say_nothing_of_dilution():
    counts = np.tile(5 * np.arange(1, 13), (8, 1))
    model = Forecaster().fit(weeks(0, counts, lambda day, item, count: count / 25), VECTORS)
    supply = model.predict(WEEKLY_ITEMS).supply
    np.testing.assert_allclose(supply.elasticity, -0.3, atol=1e-6)
    assert not supply.learned.any()
    assert supply.usual.tolist() == counts[0].tolist()
    assert model.weekly_auctions == counts[0].sum()


def test_without_days_only_flooding_counts():
    model, item = diluted(), WEEKLY_ITEMS[:1]
    usual, one, flood = (model.predict(item.assign(quantity=quantity)) for quantity in (0, 1, 1000))
    assert one.mean() == usual.mean() < model.predict(item, days=7).mean()
    assert flood.mean() < 0.2 * usual.mean()
    assert [one.extrapolation[0], model.predict(item, days=7).extrapolation[0], flood.extrapolation[0]] == [0, 1, 1]
    assert flood.log_mean_error > 3 * usual.log_mean_error
    assert one.sample(500, 0, quantity=1000).mean() == pytest.approx(1000 * flood.mean()[0], rel=0.05)


def test_rows_quantities_and_longer_schedules_are_the_same_supply():
    model, item = diluted(), WEEKLY_ITEMS[:1]
    mean = model.predict(item.assign(quantity=60), days=7).mean()[0]
    assert model.predict(item.iloc[[0] * 60], days=7).mean()[0] == pytest.approx(mean)
    assert model.predict(item.assign(quantity=240), days=28).mean()[0] == pytest.approx(mean)
    rules = item.iloc[[0, 0]].assign(bid_fee=[0.6, 0.9], quantity=[0, 60])
    assert model.predict(rules, days=7).mean()[0] == pytest.approx(mean, rel=1e-5)
    with pytest.raises(InputError, match="above 0"):
        model.predict(item, days=0)


@pytest.mark.parametrize("dated", [True, False])
def test_another_schedule_needs_no_second_prediction(dated):
    model, quantity = diluted(dated=dated), np.tile([5, 45], 6)
    forecast, other = (model.predict(WEEKLY_ITEMS.assign(quantity=one), days=7) for one in (25, quantity))
    np.testing.assert_allclose(forecast.with_quantity(quantity).mean(), other.mean(), rtol=1e-3)
    np.testing.assert_allclose(forecast.mean() * forecast.supply.factor(quantity), other.mean(), rtol=0.01)
    np.testing.assert_allclose(other.explain().filter(regex="theory|effect").prod(axis=1), other.mean(), rtol=1e-3)
    drawn = [np.log(one.sample_means(4000, seed=0)) for one in (forecast, other)]
    errors = model.log_ratio_error(*(WEEKLY_ITEMS.assign(quantity=one) for one in (25, quantity)), days=7)
    np.testing.assert_allclose(errors, (drawn[0] - drawn[1]).std(0), rtol=0.1)


def test_a_history_with_no_order_has_the_prior_and_its_own_shares_are_no_flood():
    history = site(0, 3000)
    model = Forecaster().fit(history, VECTORS)
    usual, whole = model.predict(history.assign(quantity=0)), model.predict(history[:600], days=7)
    assert model.weekly_auctions is None
    assert not whole.supply.learned.any()
    assert not whole.extrapolation.any()
    assert whole.mean().sum() == pytest.approx(usual.mean()[:600].sum(), rel=0.03)


def test_a_new_item_is_diluted_beyond_what_like_ones_have():
    means = [diluted().predict(listing(quantity=quantity), VECTORS, days=7).mean()[0] for quantity in (1, 20, 2000)]
    assert means[0] == means[1] > 5 * means[2]


def test_auctions_with_no_bid_are_a_share_of_their_items_and_leave_the_hazard_alone():
    sold = site(0, 3000)
    unsold = sold[sold["product"] == "Mini drill"].assign(duration=0)
    items = items_of(sold).assign(quantity=0)
    history = pd.concat([sold, unsold])
    model = Forecaster().fit(history, VECTORS)
    before, after = Forecaster().fit(sold, VECTORS).predict(items), model.predict(items)
    share = after.no_bid_probability
    np.testing.assert_allclose(share, 0.5 * (items["product"] == "Mini drill"), atol=0.02)
    np.testing.assert_allclose(after.mean(), before.mean() * (1 - share), rtol=1e-3)
    np.testing.assert_allclose([after.pmf(0), after.cdf(0)], [share, share])
    assert (after.quantile(0.4) == 0).tolist() == (share > 0.4).tolist()
    bids, drew_a_bid = after.sample_totals(4000, 0, 50)
    np.testing.assert_allclose([bids.mean(0), drew_a_bid.mean(0)], 50 * np.array([after.mean(), 1 - share]), rtol=0.02)
    np.testing.assert_allclose(after.explain()["duration_mean"], after.mean(), rtol=1e-3)
    assert model.score(history) == pytest.approx(model.predict(history).log_pmf(history["duration"]).mean())
    assert not model.predict(items.assign(bids_so_far=3)).no_bid_probability.any()
