from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markets import VECTORS, items_of, listing, site, synthetic
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.utils.validation import check_is_fitted

from adapt_kedro import Forecaster, ForecasterSettings, InputError, forecast_total, read_auctions, recommend
from adapt_kedro.auctions.forecaster.populations import simulate_log_hazards
from adapt_kedro.auctions.forecaster.prior_mean import TABLE
from adapt_kedro.auctions.forecaster.settings import TERMS
from adapt_kedro.auctions.records import CONFIGURATION

CASES = Path(__file__).parents[2] / "cases"


def width(forecast):
    return np.log(forecast.quantile(0.9) / forecast.quantile(0.1))


def fit_case(name):
    auctions = read_auctions(CASES / f"{name}.csv")
    vectors = pd.DataFrame(np.eye(12), np.sort(auctions["product"].unique()))
    return Forecaster().fit(auctions, vectors), items_of(auctions[[*CONFIGURATION, "duration"]])


def test_means_follow_the_true_ones(model, vectors):
    records = synthetic(400, noise=0)
    ratio = model.predict(records.configurations, vectors).mean() / records.true_distributions["mean_duration"]
    assert np.log(ratio).abs().median() < 0.08


def test_a_well_known_listing_has_its_own_mean_and_shape():
    odd = listing(duration=np.ceil(900 * np.random.default_rng(0).weibull(4, 3000)))
    forecast = Forecaster().fit(pd.concat([site(0), odd]), VECTORS).predict(listing())
    assert forecast.mean() == pytest.approx(odd["duration"].mean(), rel=0.02)
    np.testing.assert_allclose(forecast.quantile([0.1, 0.5, 0.9]), odd["duration"].quantile([0.1, 0.5, 0.9]), rtol=0.04)


@pytest.mark.parametrize(
    "auctions",
    [
        None,
        listing(duration=40),
        listing(duration=[1, 1, 1]),
        listing(duration=[5, 90], finished=[True, False]),
        listing(duration=[30, 400], bid_increment=0.0, fixed_price=20.0),
        listing(duration=[10, 9_000_000], retail_price=[1, 1e6]),
        listing(duration=[1, 10_000_000] * 20, retail_price=[1e9, 0.61] * 20),
    ],
)
def test_any_small_history_gives_a_proper_forecast_that_is_wide_for_other_listings(auctions):
    asked = listing(product=["Kettle", "Teapot"], retail_price=[100, 900], bid_fee=[0.6, 1.0])
    model = Forecaster().fit(auctions, VECTORS)
    forecast = model.predict(asked, VECTORS)
    assert np.isfinite(forecast.log_pmf([[1], [100], [10**5]])).all()
    assert np.isfinite([forecast.mean(), *forecast.sample(5, seed=0)]).all()
    np.testing.assert_allclose(model.explain(asked, VECTORS)["duration_mean"], forecast.mean(), rtol=1e-3)
    assert width(forecast)[1] > 2.5


def test_with_no_history_the_median_is_near_theorys():
    forecast = Forecaster().fit().predict(listing())
    assert 0.5 < forecast.quantile(0.5)[0] / (np.log(2) * 100 / 0.6) < 1.5
    assert forecast.extrapolation.all()


def test_the_stored_prior_is_that_of_the_simulated_bidders():
    np.testing.assert_allclose(pd.read_csv(TABLE, index_col="share"), simulate_log_hazards(), atol=0.002)


def test_unfinished_auctions_count_as_censored():
    auctions = site(0, 3000)
    limit = np.ceil(auctions["retail_price"] / 0.62)
    cut = auctions.assign(duration=np.minimum(auctions["duration"], limit), finished=auctions["duration"] < limit)
    whole, censored, misread = (
        Forecaster().fit(one, VECTORS).predict(items_of(auctions))
        for one in (auctions, cut, cut.drop(columns="finished"))
    )
    errors = [abs(np.log(one.quantile(0.75) / whole.quantile(0.75)).mean()) for one in (censored, misread)]
    assert errors[0] < 0.1 < errors[1]
    # Half of the auctions were cut short, so the mean rests on a tail that nobody saw.
    spread = [np.log(one.sample_means(300, seed=0).sum(1)).std() for one in (censored, whole)]
    assert spread[0] > 2 * spread[1]


def test_one_impossibly_long_auction_moves_no_product_much():
    (clean, items), (spoilt, _) = fit_case("history"), fit_case("outlier")
    np.testing.assert_allclose(spoilt.predict(items).mean(), clean.predict(items).mean(), rtol=0.05)
    assert spoilt.auctions["duration"].max() == 1_000_000


def test_a_heavy_tail_is_learned_not_cut():
    model, items = fit_case("heavy_tail")
    quantiles = model.predict(items).quantile([[0.5], [0.9]]) / items["retail_price"].to_numpy()
    np.testing.assert_allclose(np.median(quantiles, axis=1), [0.35, 10.8], rtol=0.15)


def test_a_history_in_which_no_auction_has_ended_is_refused():
    with pytest.raises(InputError, match="No auction has ended"):
        fit_case("unfinished")


def test_beyond_the_history_it_moves_with_theory_is_less_sure_and_says_so(model, vectors):
    forecast = model.predict(listing(bid_fee=[0.3, 0.15, 1.0, 2.0], bid_increment=0.02), vectors)
    assert forecast.extrapolation.tolist() == [False, True, False, True]
    median = forecast.quantile(0.5)
    np.testing.assert_allclose(median[[1, 3]] / median[[0, 2]], [0.32 / 0.17, 1.02 / 2.02], rtol=0.15)
    assert (forecast.log_mean_error[[1, 3]] > forecast.log_mean_error[[0, 2]]).all()


def test_a_format_that_the_site_never_ran_is_extrapolation():
    fixed = listing(retail_price=[80, 150], bid_increment=0.0, fixed_price=20.0, duration=[90, 200])
    asked = listing(bid_increment=0.0, fixed_price=[20.0, 0.0])
    assert Forecaster().fit(fixed, VECTORS).predict(asked).extrapolation.tolist() == [False, True]


def test_a_refit_is_the_same_model_and_a_row_ignores_its_batch(history, vectors, model):
    listings = history[CONFIGURATION].drop_duplicates()
    together = model.predict(listings, vectors).log_pmf(50)
    np.testing.assert_array_equal(Forecaster().fit(history, vectors).predict(listings, vectors).log_pmf(50), together)
    np.testing.assert_allclose(model.predict(listings[200:201], vectors).log_pmf(50), together[200], rtol=1e-5)


def test_a_history_too_large_to_be_exact_forecasts_as_well(history, vectors):
    held = history["product"].isin(history["product"].unique()[:50])
    small = ForecasterSettings(exact_listings=120, inducing_points=90)
    exact, approximate = (Forecaster(settings=one).fit(history[~held], vectors) for one in (None, small))
    assert 0 < abs(approximate.score(history[held], vectors) - exact.score(history[held], vectors)) < 0.008
    explained = approximate.explain(history[held][::200], vectors)
    np.testing.assert_allclose(explained["duration_mean"], approximate.predict(explained, vectors).mean(), rtol=1e-3)


def test_it_follows_scikit_learns_conventions():
    auctions = site(0).assign(timer=5)
    model = Forecaster(3, covariates=["timer"], settings=ForecasterSettings(learning_steps=1)).fit(auctions, VECTORS)
    copy = clone(model)
    assert copy.get_params() == model.get_params()
    assert repr(copy) == "Forecaster(seed=3, covariates=['timer'], settings=ForecasterSettings(learning_steps=1))"
    assert "fitted on 600 auctions of 12 configurations" in repr(model)
    assert cross_val_score(copy, auctions, cv=2).mean() == pytest.approx(model.score(auctions), abs=0.1)
    assert copy.set_params(seed=4).seed == 4
    check_is_fitted(model)
    with pytest.raises(NotFittedError):
        check_is_fitted(copy)
    assert model.score(auctions) == pytest.approx(model.predict(auctions).log_pmf(auctions["duration"]).mean())
    assert model.score(auctions.assign(finished=False)) > model.score(auctions)


def test_an_update_uses_the_parameters_that_were_set():
    model = Forecaster().fit(site(0), VECTORS).set_params(settings=ForecasterSettings(learning_steps=0))
    assert model.update(site(1, 50)).variances["level"].tolist() == pytest.approx([term.level for term in TERMS[:19]])
    with pytest.raises(InputError, match="an update cannot change them"):
        model.set_params(covariates=["timer"]).update(site(1, 50))


@pytest.mark.parametrize("settings", [{"shape_functions": 0}, {"drift": None}, {"simulated_bidders": False}])
def test_each_part_can_be_left_out(settings):
    whole, without = (Forecaster(settings=one).fit(site(0), VECTORS) for one in (None, ForecasterSettings(**settings)))
    assert 0 < abs(without.score(site(1)) - whole.score(site(1))) < 0.03
    assert without.predict(listing(), VECTORS).sample(3).shape == (3, 1)


def test_an_explanation_multiplies_up_to_the_forecast_and_keeps_the_users_columns():
    auctions = site(0, 3000).assign(timer=np.tile([5, 10], 1500))
    auctions["duration"] *= auctions["timer"] // 5
    model, item = Forecaster(covariates=["timer"]).fit(auctions, VECTORS), auctions.iloc[0]
    asked = listing(
        product=[item["product"]] * 2 + ["Teapot"],
        retail_price=item["retail_price"],
        bid_increment=0.02,
        timer=[5, 10, 5],
    )
    table = model.explain(asked.assign(sku="007").set_axis([*"abc"]), VECTORS)
    np.testing.assert_allclose(
        table.filter(regex="theory|effect").prod(axis=1), model.predict(asked, VECTORS).mean(), 1e-4
    )
    assert table.loc["b", "covariates_effect"] / table.loc["a", "covariates_effect"] == pytest.approx(2, rel=0.2)
    own = auctions.loc[auctions["product"] == item["product"], "duration"]
    assert table.loc["a", ["own_auctions", "own_mean", "sku"]].tolist() == [len(own), pytest.approx(own.mean()), "007"]
    assert table.loc["a", "nearest_1_product"] != item["product"]
    assert table["unfamiliar_product"].tolist() == [False, False, True]
    assert table["rule_effect"].tolist() == pytest.approx([1, 1, 1])


def test_given_embeddings_are_found_under_untidy_names(model, vectors):
    untidy = vectors.loc[["Kettle"]].set_axis([" Big\xa0kettle "])
    assert model.predict(listing(product=untidy.index[0]), untidy).mean() > 0


@pytest.mark.parametrize("exact_listings", [1750, 5])
def test_no_listings_give_an_empty_forecast(exact_listings):
    model, none = Forecaster(settings=ForecasterSettings(exact_listings=exact_listings)), pd.DataFrame()
    forecast = model.fit(site(0), VECTORS).predict(none)
    assert (forecast.mean().shape, forecast.sample(3).shape, len(model.explain(none))) == ((0,), (3, 0), 0)
    assert model.log_ratio_error(none, none).shape == (0,)
    assert forecast_total(model, listing(quantity=0), VECTORS)["revenue_p90"].item() == 0
    assert len(recommend(model, items_of(site(0)))) >= 12


def test_mistakes_are_named(model, vectors):
    with pytest.raises(InputError, match="not been fitted"):
        Forecaster().predict(listing())
    with pytest.raises(InputError, match="row 1: bid_fee"):
        model.predict(listing(bid_fee=[0.5, -1]), vectors)
    with pytest.raises(InputError, match="dimensions do not mix"):
        model.predict(listing(), vectors.iloc[:, :5])
    with pytest.raises(InputError, match="no parameter sead"):
        Forecaster().set_params(sead=1)


def test_beyond_the_known_prices_what_was_learned_at_their_edge_carries_on_with_growing_doubt():
    auctions = site(0, 3000)
    auctions["duration"] = np.ceil(auctions["duration"] * (auctions["retail_price"] / 20) ** 0.3)
    prices = auctions["retail_price"].max() * np.array([1, 3, 100])
    forecast = Forecaster().fit(auctions, VECTORS).predict(listing(retail_price=prices, bid_increment=0.02), VECTORS)
    np.testing.assert_allclose(forecast.quantile(0.5) / prices, forecast.quantile(0.5)[0] / prices[0], rtol=0.08)
    assert (np.diff(forecast.log_mean_error) > 0.05).all()
