"""Updates, and the level that drifts."""

import numpy as np
import pandas as pd
import pytest
from markets import VECTORS, items_of, listing, site

from adapt_kedro import Forecaster


def test_repeats_can_be_allowed_and_the_old_model_is_left_alone():
    model = Forecaster().fit(site(0), VECTORS)
    assert len(model.update(site(0), allow_repeats=True).auctions) == 2 * len(model.auctions) == 1200


def test_one_odd_listing_moves_its_own_forecast_and_not_the_sites(model, vectors, history):
    asked = pd.concat([listing(), history[::3000]])
    updated = model.update(listing(duration=np.arange(300, 900, 20)), vectors)
    change = updated.predict(asked, vectors).mean() / model.predict(asked, vectors).mean()
    assert change[0] > 1.25
    assert np.median(change[1:]) < 1.1


def test_a_week_of_other_products_is_not_taken_for_drift():
    auctions = site(0, 4000)
    lasting = auctions["product"].str.contains("console|drill")
    auctions.loc[lasting, "duration"] *= 2
    model = Forecaster().fit(auctions[:3000], VECTORS).update(auctions[3000:][lasting[3000:]])
    assert model.levels["level"].tolist() == pytest.approx([1, 1], abs=0.03)


def test_a_model_with_no_history_can_be_updated_again_and_again():
    model = Forecaster().fit()
    for product in ("Kettle", "Teapot", "Kettle"):
        model = model.update(listing(product=product, duration=[20, 30, 45]), VECTORS)
    assert model.configurations["auctions"].tolist() == [6, 3]
    assert model.predict(listing()).mean() < 0.7 * Forecaster().fit().predict(listing()).mean()


@pytest.mark.parametrize("time", ["date", "sequence"])
def test_a_slow_drift_is_followed_whatever_the_order_of_the_rows(time):
    flat, step = site(0, 6000), np.arange(6000)
    clock = pd.Timestamp("2023-01-01") + pd.to_timedelta(step // 16, "D") if time == "date" else step
    rising = flat.assign(duration=np.ceil(flat["duration"] * 2 ** (step / 6000)), **{time: clock})
    before, after = (Forecaster().fit(one.sample(frac=1, random_state=0), VECTORS) for one in (flat, rising))
    items = items_of(flat)
    assert np.mean(after.predict(items).mean() / before.predict(items).mean()) == pytest.approx(2, rel=0.1)
    if time == "date":
        dated = after.predict(
            items.iloc[[0] * 3].assign(date=pd.to_datetime(["2023-01-15", "2024-01-12", "2026-01-01"]))
        )
        assert dated.mean()[0] < 0.65 * dated.mean()[1]
        assert dated.log_mean_error[2] > 2 * dated.log_mean_error[1]


def test_a_mistyped_year_does_not_hide_a_change():
    auctions = site(0, 3000).assign(date=pd.date_range("2024", periods=3000, freq="h"))
    auctions.loc[2500:, "duration"] *= 2
    mistyped = auctions.assign(date=auctions["date"].mask(auctions.index == 5, pd.Timestamp("2204")))
    means = [Forecaster().fit(one, VECTORS).predict(items_of(site(0))).mean() for one in (auctions, mistyped)]
    np.testing.assert_allclose(*means, rtol=0.01)
