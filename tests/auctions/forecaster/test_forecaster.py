import numpy as np
import pandas as pd
import pytest
from markets import listing, synthetic

from adapt_kedro import Forecaster, InputError
from adapt_kedro.auctions.forecaster import process
from adapt_kedro.auctions.records import CONFIGURATION


def width(forecast):
    return np.log(forecast.quantile(0.9) / forecast.quantile(0.1))


def mean_nll(model, auctions, vectors):
    return -model.predict(auctions, vectors).log_pmf(auctions["duration"]).mean()


def test_means_follow_the_true_ones(model, vectors):
    records = synthetic(400, noise=0)
    ratio = model.predict(records.configurations, vectors).mean() / records.true_distributions["mean_duration"]
    assert np.log(ratio).abs().median() < 0.08


@pytest.mark.parametrize(
    "auctions",
    [
        None,
        listing(duration=40),
        listing(duration=[1, 1, 1]),
        listing(duration=[5, 90], finished=False),
        listing(duration=[30, 400], bid_increment=0.0, fixed_price=20.0),
        listing(duration=[10, 9_000_000], retail_price=[1, 1e6]),
    ],
)
def test_any_small_history_gives_a_proper_forecast_that_is_wide_for_other_listings(auctions, vectors):
    asked = listing(product=["Kettle", "Teapot"], retail_price=[100, 900], bid_fee=[0.6, 1.0])
    forecast = Forecaster().fit(auctions, vectors).predict(asked, vectors)
    assert np.isfinite(forecast.log_pmf([[1], [100], [10**5]])).all()
    assert np.isfinite(forecast.mean()).all()
    assert width(forecast)[1] > 2.5


def test_with_no_history_the_median_is_near_theorys(vectors):
    forecast = Forecaster().fit().predict(listing())
    assert 0.5 < forecast.quantile(0.5)[0] / (np.log(2) * 100 / 0.6) < 1.5
    assert forecast.extrapolation.all()


def test_unfinished_auctions_count_as_censored(history, vectors, model):
    limit = np.ceil(history["retail_price"] / (history["bid_fee"] + history["bid_increment"])).astype(int)
    cut = history.assign(duration=np.minimum(history["duration"], limit), finished=history["duration"] < limit)
    listings = history[CONFIGURATION].drop_duplicates()

    def error(auctions):
        return abs(np.log(Forecaster().fit(auctions, vectors).predict(listings, vectors).quantile(0.75) / upper).mean())

    upper = model.predict(listings, vectors).quantile(0.75)
    assert error(cut) < 0.1 < error(cut.drop(columns="finished"))


def test_beyond_the_history_it_moves_with_theory_widens_and_says_so(model, vectors):
    forecast = model.predict(listing(bid_fee=[0.3, 0.15, 1.0, 2.0], bid_increment=0.02), vectors)
    assert forecast.extrapolation.tolist() == [False, True, False, True]
    median, spread = forecast.quantile(0.5), width(forecast)
    np.testing.assert_allclose(median[[1, 3]] / median[[0, 2]], [0.32 / 0.17, 1.02 / 2.02], rtol=0.15)
    assert (spread[[1, 3]] > spread[[0, 2]]).all()


def test_a_live_auction_is_conditioned_on_its_bids(model, vectors):
    fresh, live = (model.predict(listing(bids_so_far=bids), vectors) for bids in (0, 200))
    assert live.cdf(199) == 0
    assert live.pmf(260) == pytest.approx(fresh.pmf(260) / (1 - fresh.cdf(199)))


def test_the_same_seed_gives_the_same_model_and_a_row_ignores_its_batch(history, vectors, model):
    listings = history[CONFIGURATION].drop_duplicates()
    together = model.predict(listings, vectors).log_pmf(50)
    np.testing.assert_array_equal(Forecaster().fit(history, vectors).predict(listings, vectors).log_pmf(50), together)
    np.testing.assert_allclose(model.predict(listings[200:201], vectors).log_pmf(50), together[200], rtol=1e-7)


def test_a_history_cut_into_blocks_forecasts_nearly_as_well(history, vectors, monkeypatch):
    held = history["product"].isin(history["product"].unique()[:50])
    whole = mean_nll(Forecaster().fit(history[~held], vectors), history[held], vectors)
    monkeypatch.setattr(process, "MOST_PER_BLOCK", 100)
    assert 0 < abs(mean_nll(Forecaster().fit(history[~held], vectors), history[held], vectors) - whole) < 0.05


def test_a_listings_own_auctions_move_its_forecast_and_leave_the_old_model_alone(model, vectors):
    asked = listing(product=["Kettle", "Teapot"])
    before = model.predict(asked, vectors).mean()
    after = model.update(listing(duration=np.arange(300, 900, 20)), vectors).predict(asked, vectors).mean()
    assert after[0] / before[0] > 1.3 * after[1] / before[1]
    np.testing.assert_array_equal(model.predict(asked, vectors).mean(), before)


def test_an_update_follows_bidders_who_have_changed(history, vectors, model):
    changed = history.assign(duration=3 * history["duration"])
    seen = changed["product"].isin(changed["product"].unique()[:40])
    updated = model.update(changed[seen], vectors)
    assert mean_nll(updated, changed[~seen], vectors) < mean_nll(model, changed[~seen], vectors) - 0.25


def test_a_model_with_no_history_can_be_updated_again_and_again(vectors):
    model = Forecaster().fit()
    for product in ("Kettle", "Teapot", "Kettle"):
        model = model.update(listing(product=product, duration=[20, 30, 45]), vectors)
    assert model.configurations["auctions"].sum() > 3
    assert model.predict(listing(), vectors).mean() < 0.7 * Forecaster().fit().predict(listing()).mean()


def test_given_embeddings_are_found_under_untidy_names(model, vectors):
    untidy = vectors.loc[["Kettle"]].set_axis([" Big\xa0kettle "])
    assert model.predict(listing(product=untidy.index[0]), untidy).mean() > 0


def test_no_listings_give_an_empty_forecast(model):
    assert model.predict(pd.DataFrame()).mean().shape == (0,)


def test_mistakes_are_named(model, vectors):
    with pytest.raises(InputError, match="not been fitted"):
        Forecaster().predict(listing())
    with pytest.raises(InputError, match="row 1: bid_fee"):
        model.predict(listing(bid_fee=[0.5, -1]), vectors)
    with pytest.raises(InputError, match="dimensions do not mix"):
        model.predict(listing(), vectors.iloc[:, :5])
