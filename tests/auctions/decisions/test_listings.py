import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from markets import listing

from adapt_kedro import Forecaster, InputError, forecast_revenue


def test_revenue_and_shortfall_agree_with_sampled_auctions(model, vectors):
    listings = listing(bid_increment=[0.12, 0], fixed_price=[0, 30], cost=[80, 60], bids_so_far=[0, 25])
    forecast = model.predict(listings, vectors)
    table = forecast_revenue(model, listings, vectors)
    revenue = forecast.sample(20_000, seed=0) * [0.72, 0.6] + [0, 30]
    np.testing.assert_allclose(table["revenue_mean"], revenue.mean(0), rtol=0.03)
    np.testing.assert_allclose(table["revenue_p90"], np.quantile(revenue, 0.9, axis=0), rtol=0.03)
    np.testing.assert_allclose(table["shortfall_probability"], (revenue < [80, 60]).mean(0), atol=0.01)
    assert table["final_price_mean"].tolist() == [0.12 * table["duration_mean"][0], 30]


@pytest.mark.parametrize(
    "index", [pd.Index(["b", "a", "b"], name="sku"), pd.MultiIndex.from_tuples([(2, "x"), (1, "y"), (1, "x")])]
)
def test_own_columns_and_the_index_come_back_as_they_went_in(model, vectors, index):
    plain = listing(retail_price=[300, 50, 100])
    own = {"SKU": ["007", "=1", None], "advice": [1, 2, 3]}
    table = forecast_revenue(model, plain.assign(**own).set_axis(index), vectors)
    pd.testing.assert_index_equal(table.index, index)
    assert table["SKU"].tolist()[:2] == ["007", "=1"]
    assert table["advice (yours)"].tolist() == [1, 2, 3]
    expected = forecast_revenue(model, plain, vectors)
    pd.testing.assert_frame_equal(table[expected.columns].reset_index(drop=True), expected)


def test_a_listings_figures_are_per_auction_whatever_its_quantity(model, vectors):
    table = forecast_revenue(model, listing(quantity=[1, 40]), vectors)
    assert table["quantity"].tolist() == [1, 40]
    assert len(table.drop(columns="quantity").drop_duplicates()) == 1


def test_only_a_live_auction_has_a_chance_of_ending_soon(model, vectors):
    listings = listing(bids_so_far=[0, 60])
    table = forecast_revenue(model, listings, vectors, next_bids=5)
    fresh = model.predict(listing(), vectors)
    assert np.isnan(table["ending_soon_probability"][0])
    assert table["ending_soon_probability"][1] == pytest.approx(
        fresh.pmf(np.arange(60, 66)).sum() / (1 - fresh.cdf(59)[0])
    )
    with pytest.raises(InputError, match="next_bids"):
        forecast_revenue(model, listings, vectors, next_bids=-1)


def test_listings_are_ranked_and_advice_is_given_only_where_it_is_clear(vectors):
    durations = np.ceil(-np.log1p(-(np.arange(200) + 0.5) / 200) * 100 / 0.72)
    model = Forecaster().fit(listing(duration=durations), vectors)
    listings = listing(cost=[150, 50, 100, 60, 0], bids_so_far=[0, 0, 0, 1, 0], retail_price=[100, 100, 100, 100, 900])
    table = forecast_revenue(model, listings, vectors)
    assert table["advice"].tolist() == ["drop", "list more", "unclear", "running", "unclear"]
    assert table["profit_rank"].tolist() == [5, 2, 4, 3, 1]


def test_no_listings_give_no_rows(model, vectors):
    table = forecast_revenue(model, listing()[:0], vectors)
    assert table.empty
    assert table.columns.equals(forecast_revenue(model, listing(), vectors).columns)


def test_decisions_do_not_wait_for_the_heavy_libraries():
    code = (
        "import sys; from adapt_kedro import forecast_revenue, forecast_total, recommend;"
        "print([name for name in ('torch', 'sklearn', 'scipy.stats', 'kedro') if name in sys.modules])"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"
