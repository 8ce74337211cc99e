import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markets import listing

from adapt_kedro import Forecaster, forecast_revenue, forecast_total
from adapt_kedro.auctions.decisions import totals

ROWS = st.fixed_dictionaries(
    {
        "product": st.sampled_from(["Kettle", "Teapot"]),
        "retail_price": st.sampled_from([40.0, 100.0, 90_000.0]),
        "bid_fee": st.just(0.6),
        "bid_increment": st.just(0.0),
        "fixed_price": st.sampled_from([0.0, 15.0]),
        "cost": st.floats(0, 300),
        "bids_so_far": st.sampled_from([0, 0, 80]),
        "quantity": st.sampled_from([1, 2, 5, 1000]),
    }
)


@pytest.fixture(scope="module")
def short(vectors):
    """A model that is unsure of its market."""
    return Forecaster().fit(listing(duration=np.random.default_rng(0).geometric(1 / 140, 40)), vectors)


@settings(max_examples=8, deadline=None, derandomize=True)
@given(rows=st.lists(ROWS, min_size=1, max_size=4))
def test_a_total_adds_up_its_listings_however_they_are_written(short, vectors, rows):
    listings = pd.DataFrame(rows)
    each = forecast_revenue(short, listings, vectors)
    split = listings.loc[listings.index.repeat(listings["quantity"])].assign(quantity=1)[::-1]
    total, same = (forecast_total(short, batch, vectors).iloc[0] for batch in (listings, split))
    pd.testing.assert_series_equal(total, same, atol=1e-6)
    takings = each["quantity"] * each["revenue_mean"]
    assert total["auctions"] == listings["quantity"].sum()
    assert total["revenue_mean"] == pytest.approx(takings.sum())
    assert total["profit_mean"] == pytest.approx(each["quantity"] @ each["expected_profit"])
    assert total["extrapolation_share"] == pytest.approx(takings[each["extrapolation"]].sum() / takings.sum())
    assert 0 < total["revenue_p10"] < total["revenue_p90"]
    assert total["profit_p10"] >= 0 or total["loss_probability"] >= 0.1
    assert total["profit_p90"] <= 0 or total["loss_probability"] <= 0.9


def test_the_total_of_one_auction_is_its_own_forecast(short, vectors):
    total, own = (ask(short, listing(cost=70), vectors).iloc[0] for ask in (forecast_total, forecast_revenue))
    assert total["revenue_p10"] == pytest.approx(own["revenue_p10"], rel=0.1)
    assert total["revenue_p90"] == pytest.approx(own["revenue_p90"], rel=0.03)
    assert total["loss_probability"] == pytest.approx(own["shortfall_probability"], abs=0.015)


def test_the_models_error_does_not_average_out_over_a_huge_quantity(short, vectors):
    listings = listing(quantity=[1_000_000] * 5000)
    total, error = forecast_total(short, listings, vectors).iloc[0], short.predict(listings, vectors).log_mean_error[0]
    assert total["auctions"] == 5e9
    # 40 exponential auctions give their mean to within 16%.
    assert error > 0.11
    assert np.log(total["revenue_p90"] / total["revenue_p10"]) / (2 * 1.28) == pytest.approx(error, rel=0.15)


def test_drawing_a_large_batch_by_groups_gives_the_range_of_drawing_it_whole(model, history, vectors, monkeypatch):
    listings = history.drop(columns="duration").drop_duplicates().assign(quantity=3)
    whole = forecast_total(model, listings, vectors).iloc[0]
    monkeypatch.setattr(totals, "MOST_DRAWN", 60)
    grouped = forecast_total(model, listings, vectors).iloc[0]
    widths = [total["revenue_p90"] - total["revenue_p10"] for total in (whole, grouped)]
    assert grouped["revenue_mean"] == whole["revenue_mean"]
    assert widths[1] == pytest.approx(widths[0], rel=0.15)
    assert abs(grouped["revenue_p10"] - whole["revenue_p10"]) < 0.15 * widths[0]


@pytest.mark.parametrize("listings", [listing()[:0], listing(quantity=0)])
def test_no_auctions_take_nothing(short, vectors, listings):
    assert not forecast_total(short, listings, vectors, days=7).to_numpy().any()


def test_listings_that_do_not_run_leave_the_total_as_it_is(short, vectors):
    idle = listing(product=["Teapot", "Kettle"], retail_price=[20, 100], quantity=[0, 9])
    pd.testing.assert_frame_equal(*(forecast_total(short, rows, vectors, days=7) for rows in (idle, idle[1:])))
