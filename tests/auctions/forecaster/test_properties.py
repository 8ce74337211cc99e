"""What must hold of a forecast on any site, under the exact process and the approximate one."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markets import VECTORS, items_of, listing, site

from adapt_kedro import Forecaster, ForecasterSettings

AMOUNTS = ["retail_price", "bid_fee", "bid_increment", "fixed_price"]
few = settings(max_examples=4)
markets = st.fixed_dictionaries(
    {"market": st.integers(0, 999), "level": st.floats(0.4, 4), "shape": st.floats(0.6, 2.5), "fee": st.floats(0.1, 1)}
)


@pytest.fixture(scope="module", params=[1750, 8], ids=["exact", "approximate"])
def fit(request):
    return lambda auctions: Forecaster(settings=ForecasterSettings(exact_listings=request.param)).fit(auctions, VECTORS)


@few
@given(markets, st.sampled_from(["Red kettle", "Teapot"]))
def test_revenue_rises_with_the_prize_inside_and_outside_the_history(fit, market, product):
    asked = listing(product=product, retail_price=np.geomspace(2, 1e6, 60), bid_fee=market["fee"], bid_increment=0.02)
    forecast = fit(site(0, **market)).predict(asked, VECTORS)
    assert (np.diff(forecast.mean()) > 0).all()


@few
@given(markets, st.sampled_from(AMOUNTS))
def test_forecasts_are_continuous_in_every_amount(fit, market, amount):
    auctions = site(0, **market)
    model, items = fit(auctions), items_of(auctions)
    if amount == "fixed_price":
        items["bid_increment"] = 0.0
    for step, tolerance in ((1e-6, 1e-3), (1e-3, 0.04)):
        moved = items.assign(**{amount: items[amount] + step})
        np.testing.assert_allclose(model.predict(moved).mean(), model.predict(items).mean(), rtol=tolerance)


def test_no_increment_is_the_limit_of_a_small_one(fit):
    forecast = fit(site(0)).predict(listing(bid_increment=[0, 1e-6]), VECTORS)
    assert forecast.mean()[1] == pytest.approx(forecast.mean()[0], rel=1e-3)


@few
@given(markets, st.floats(0.01, 1000))
def test_the_currency_changes_nothing(fit, market, rate):
    def converted(auctions):
        return auctions.assign(**{name: auctions[name] * rate for name in AMOUNTS})

    past, future, other = site(0, **market), site(1, 50, **market), site(2, market=1000).assign(site="other")
    assert fit(converted(past)).score(converted(future)) == pytest.approx(fit(past).score(future), abs=1e-5)
    # Nor does one site's currency, beside another's.
    both = [fit(pd.concat([other, change(past).assign(site="own")])) for change in (converted, pd.DataFrame)]
    assert both[0].score(converted(future).assign(site="own")) == pytest.approx(
        both[1].score(future.assign(site="own")), abs=1e-5
    )
    assert fit(other).score(converted(future).assign(site="new")) == pytest.approx(
        fit(other).score(future.assign(site="new")), abs=1e-5
    )


@pytest.mark.parametrize(("size", "shape"), [(40, 1.0), (150, 2.0)])
def test_with_no_drift_an_update_scores_as_a_refit_on_average(fit, size, shape):
    """Not on every site: an update takes the week for a later time, and its luck may pass for items that moved."""

    def loss(seed):
        past, week, future = (site(seed + part, count, shape=shape) for part, count in enumerate((1000, size, 5000)))
        return fit(pd.concat([past, week])).score(future) - fit(past).update(week).score(future)

    assert np.mean([loss(seed) for seed in range(0, 18, 3)]) == pytest.approx(0, abs=0.005)


@few
@given(markets, st.booleans())
def test_a_halving_of_all_bids_is_learned_within_a_weeks_update(fit, market, dated):
    past, week = site(0, 4000, **market), site(1, 400, **market | {"level": market["level"] / 2})
    if dated:
        past["date"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(4000) * 70 // 4000, "D")
        week["date"] = pd.Timestamp("2024-03-11") + pd.to_timedelta(np.arange(400) * 7 // 400, "D")
    model, items = fit(past), items_of(past).drop(columns="date", errors="ignore")
    updated = model.update(week)
    assert np.mean(updated.predict(items).mean() / model.predict(items).mean()) == pytest.approx(0.5, abs=0.09)
    assert updated.auctions["duration"].tolist() == [*past["duration"], *week["duration"]]
