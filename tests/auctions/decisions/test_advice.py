import numpy as np
import pandas as pd
import pytest
from markets import listing

from adapt_kedro import Forecaster
from adapt_kedro.auctions.decisions.advice import Advice, forecast_revenue, recommend


def two_rules(auctions, lead):
    """A history in which the increment 0.06 earns `lead` times what 0.12 does."""
    quantiles = -np.log1p(-(np.arange(auctions) + 0.5) / auctions)
    return pd.concat(
        listing(retail_price=price, bid_increment=step, duration=np.ceil(quantiles * gain * price / (0.6 + step)))
        for price in (80, 100, 120)
        for step, gain in ((0.06, lead), (0.12, 1))
    )


def test_revenue_and_shortfall_agree_with_sampled_auctions(model, vectors):
    listings = listing(bid_increment=[0.12, 0], fixed_price=[0, 30], cost=[80, 60], bids_so_far=[0, 25])
    forecast = model.predict(listings, vectors)
    table = forecast_revenue(model, listings, vectors)
    revenue = forecast.sample(20_000, seed=0) * [0.72, 0.6] + [0, 30]
    np.testing.assert_allclose(table["revenue_mean"], revenue.mean(0), rtol=0.03)
    np.testing.assert_allclose(table["revenue_p90"], np.quantile(revenue, 0.9, axis=0), rtol=0.03)
    np.testing.assert_allclose(table["shortfall_probability"], (revenue < [80, 60]).mean(0), atol=0.01)
    assert table["final_price_mean"].tolist() == [0.12 * table["duration_mean"][0], 30]


@pytest.mark.parametrize(("auctions", "lead", "is_close"), [(300, 2, False), (12, 1.02, True)])
def test_the_better_rule_is_recommended_and_a_small_lead_is_flagged(auctions, lead, is_close, vectors):
    table = recommend(Forecaster().fit(two_rules(auctions, lead), vectors), listing(), embeddings=vectors)
    assert table["status"].tolist() == ["recommended", "supported"]
    assert table["within_uncertainty"].tolist() == [is_close, is_close]
    assert is_close or table["bid_increment"][0] == 0.06


def test_a_rule_that_the_history_has_not_run_is_never_recommended(vectors):
    model = Forecaster().fit(two_rules(100, 1.5), vectors)
    table = recommend(model, listing(retail_price=[100, 5000]), Advice(fees=(0.2,), increments=(0.01,)), vectors)
    supported = table[table["status"] != "extrapolation"]
    assert len(table) == 12
    assert sorted(supported[["listing", "bid_fee", "bid_increment"]].to_numpy().tolist()) == [
        [1, 0.6, 0.06],
        [1, 0.6, 0.12],
    ]
