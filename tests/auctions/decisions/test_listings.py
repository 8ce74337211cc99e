import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from markets import listing

from adapt_kedro import Forecaster, InputError, forecast_revenue, forecast_total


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


def test_figures_are_per_auction_but_for_the_totals_and_the_rank(model, vectors):
    table = forecast_revenue(model, listing(quantity=[1, 40, 1], cost=[900, 900, 2000]), vectors)
    assert table["revenue_mean"].nunique() == 1
    assert table["total_revenue"][1] == 40 * table["revenue_mean"][1]
    assert table["total_profit"][1] == 40 * table["expected_profit"][1]
    assert table["profit_rank"].tolist() == [1, 3, 2]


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
    even = forecast_revenue(model, listing(cost=0, quantity=5), vectors)["profit_of_one_more"][0]
    listings = listing(cost=[150, 20, even, 60, 0], bids_so_far=[0, 0, 0, 1, 0], retail_price=[100, 100, 100, 100, 900])
    table = forecast_revenue(model, listings, vectors)
    assert table["advice"].tolist() == ["drop", "list more", "unclear", "running", "unclear"]
    assert table["profit_rank"].tolist() == [5, 2, 4, 3, 1]


@pytest.fixture(scope="module")
def weekly(vectors):
    """A site that runs 50 kettles a week, of which one in five gets no bid."""
    generator = np.random.default_rng(0)
    bids = generator.geometric(1 / 140, 1000) * (np.arange(1000) % 5 > 0)
    dates = pd.date_range("2026-01-05", periods=1000, freq=pd.Timedelta(days=7) / 50)
    return Forecaster().fit(listing(duration=bids, date=dates), vectors)


@pytest.mark.parametrize("quantity", [1, 50, 90])
def test_one_more_adds_what_the_total_grows_by(weekly, vectors, quantity):
    listings = listing(cost=[30, 50], bid_increment=[0.12, 0], fixed_price=[0, 15], quantity=[quantity, 20])
    added = forecast_revenue(weekly, listings, vectors, days=7)["profit_of_one_more"]
    profits = [
        forecast_revenue(weekly, listings.assign(quantity=listings["quantity"] + more), vectors, days=7)["total_profit"]
        for more in ([0, 0], [1, 0], [0, 1])
    ]
    assert added.tolist() == pytest.approx([(more - profits[0]).sum() for more in profits[1:]], rel=0.01)


@pytest.mark.parametrize("days", [7, None])
def test_an_item_that_profits_on_average_is_not_listed_more_if_its_next_auction_loses(weekly, vectors, days):
    revenue = forecast_revenue(weekly, listing(quantity=60), vectors, days=days)["revenue_mean"][0]
    row = forecast_revenue(weekly, listing(quantity=60, cost=0.97 * revenue / 0.8), vectors, days=days).iloc[0]
    assert row["expected_profit"] > 0 > row["profit_of_one_more"]
    assert row["advice"] != "list more"


def test_an_auction_with_no_bid_earns_nothing_costs_nothing_and_is_no_loss(weekly, vectors):
    listings = listing(bid_increment=0, fixed_price=15, cost=1e6, quantity=50)
    row, total = (ask(weekly, listings, vectors, days=7).iloc[0] for ask in (forecast_revenue, forecast_total))
    sold = row["shortfall_probability"]
    assert sold == pytest.approx(0.8, abs=0.02)
    assert (row["revenue_p10"], row["final_price_mean"]) == (0, pytest.approx(15 * sold))
    assert total["revenue_mean"] - total["profit_mean"] == pytest.approx(50 * sold * 1e6)
    # The number sold is binomial, with a standard deviation of 2.8.
    assert (total["profit_p90"] - total["profit_p10"]) / 1e6 == pytest.approx(2 * 1.28 * 2.8, abs=1.5)


def test_income_per_bid_changes_every_figure_of_money_and_no_duration(model, vectors):
    full, net = (forecast_revenue(model, listing(**given), vectors).iloc[0] for given in ({}, {"income_per_bid": 0.24}))
    pd.testing.assert_series_equal(net.filter(regex="duration|final_price"), full.filter(regex="duration|final_price"))
    assert net.filter(like="revenue").tolist() == pytest.approx((full.filter(like="revenue") / 2).tolist())
    assert net["shortfall_probability"] > full["shortfall_probability"]
    total = forecast_total(model, listing(income_per_bid=0.24), vectors).iloc[0]
    assert total["revenue_p90"] == pytest.approx(forecast_total(model, listing(), vectors)["revenue_p90"][0] / 2)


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
