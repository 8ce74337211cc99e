import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markets import listing

from adapt_kedro import Advice, Forecaster, ForecasterSettings, InputError, forecast_revenue, recommend
from adapt_kedro.auctions.decisions.side_by_side import shared_auctions


def ran(auctions, gain=1.0, bid_increment=0.12, fixed_price=0.0, **more):
    """Exponential auctions, at each of three prices, whose takings are `gain` times the prize."""
    quantiles = -np.log1p(-(np.arange(auctions) + 0.5) / auctions)
    return pd.concat(
        listing(
            retail_price=price,
            bid_increment=bid_increment,
            fixed_price=fixed_price,
            duration=np.ceil(quantiles * gain * (price - fixed_price) / (0.6 + bid_increment)),
            **more,
        )
        for price in (80, 100, 120)
    )


@pytest.fixture(scope="module")
def fit(vectors):
    return lambda *parts, covariates=(): Forecaster(covariates=covariates).fit(pd.concat(parts), vectors)


def test_a_clearly_better_rule_is_recommended_with_its_gain(fit, vectors):
    model = fit(ran(300, 2, 0.06), ran(300))
    table = recommend(model, listing(bid_increment=[0.12, 0.06]), embeddings=vectors)
    assert table["status"].tolist() == ["recommended", "supported"] * 2
    assert table["bid_increment"].tolist() == [0.06, 0.12] * 2
    assert table["action"].tolist() == table["verdict"].tolist() == ["switch", "switch", "keep", "keep"]
    np.testing.assert_allclose(table["chance_to_beat_listed"], [1, np.nan, np.nan, 0], atol=0.01)
    np.testing.assert_allclose(table["gain_over_listed"], [100, 0, 0, -100], atol=8)
    assert not table["within_uncertainty"].any()
    assert table["trial_auctions"].isna().all()


def test_a_close_call_comes_with_the_trial_that_would_settle_it(fit, vectors):
    model = fit(ran(40, 1.02, 0.06), ran(40))
    table = recommend(model, listing(), Advice(smallest_gain=0.2), vectors)
    assert table["within_uncertainty"].all()
    assert set(table["verdict"]) == {"close call"}
    size = int(table["trial_auctions"][0])
    assert table["trial_auctions"][1] == size
    generator = np.random.default_rng(0)
    better, worse = (np.log(generator.gamma(size, mean / size, 10_000)) for mean in (1.2, 1))
    assert ((better - worse) / np.sqrt(2 / size) > 1.96).mean() == pytest.approx(0.8, abs=0.07)


def test_a_rule_gains_nothing_from_being_uncertain(fit, vectors):
    model = fit(ran(11, 1.03, 0.01), ran(1000))
    known, thin = (row for _, row in recommend(model, listing(), embeddings=vectors).iterrows())
    unmarked = forecast_revenue(model, listing(bid_increment=0.01), vectors).iloc[0]
    assert unmarked["expected_profit"] > known["expected_profit"] > thin["expected_profit"]
    for column in ("revenue_mean", "duration_mean", "revenue_p90"):
        assert thin[column] == pytest.approx(unmarked[column] * (1 - thin["markdown"]), rel=0.005)
    assert thin["shortfall_probability"] > unmarked["shortfall_probability"]
    assert (known["bid_increment"], known["status"], thin["status"]) == (0.12, "recommended", "supported")


def test_the_best_of_equal_rules_is_not_promised_its_luck(vectors):
    generator, steps, forecast, promised = np.random.default_rng(0), np.arange(1, 9) * 0.03, [], []
    for _ in range(12):
        history = listing(bid_increment=np.repeat(steps, 60))
        history["duration"] = generator.geometric((0.6 + history["bid_increment"]) / 100)
        best = recommend(Forecaster().fit(history, vectors), listing(bid_increment=0.5), embeddings=vectors).iloc[0]
        promised.append(best["revenue_mean"])
        forecast.append(best["revenue_mean"] / (1 - best["markdown"]))
    assert np.mean(forecast) > 106
    assert np.mean(promised) == pytest.approx(100, abs=4)


def test_one_rules_luck_is_not_charged_to_a_rule_that_is_well_known(fit, vectors):
    model = fit(ran(11, 1.7, 0.01), ran(1000, 1.3, 0.06), ran(1000))
    table = recommend(model, listing(), embeddings=vectors).set_index("bid_increment")
    assert table["markdown"][0.01] > 0.03
    assert table["markdown"][0.06] == table["markdown"][0.12] == 0


def test_a_rule_that_the_history_has_not_run_is_never_recommended(fit, vectors):
    model = fit(ran(100, 1.5, 0.06), ran(100))
    table = recommend(model, listing(retail_price=[100, 5000]), Advice(fees=(0.2,), increments=(0.01,)), vectors)
    supported = table[table["status"] != "extrapolation"]
    assert len(table) == 12
    assert supported[["listing", "bid_fee", "bid_increment"]].to_numpy().tolist() == [[1, 0.6, 0.06], [1, 0.6, 0.12]]
    assert set(table["verdict"][table["listing"] == 2]) == {"no evidence"}


@pytest.mark.parametrize(("gain", "verdict"), [(0.2, "close call"), (5, "no evidence")])
def test_a_listed_rule_without_support_gets_at_most_a_trial(fit, vectors, gain, verdict):
    model = fit(ran(50, 1, 0.06), ran(50), ran(9, gain, 0.3))
    table = recommend(model, listing(bid_increment=0.3), embeddings=vectors)
    assert (*set(table["verdict"]), *set(table["action"])) == (verdict, "trial" if gain < 1 else "keep")
    assert (table["status"] == "recommended").sum() == (gain < 1)


def test_the_trial_is_that_of_the_recommended_rule_against_the_listed_one(fit, vectors):
    days = pd.Timestamp("2026-01-01") + pd.to_timedelta(np.arange(900) // 30, "D")
    history = pd.concat([ran(100), ran(100, 1.5, 0.06), ran(100, 1.49, 0.03)])
    # The listed rule ended before the other two began, and those two cannot be told apart.
    history["date"] = [*np.random.default_rng(0).permutation(days[:300]), *days[300:][np.arange(600) * 7 % 600]]
    model = Forecaster(settings=ForecasterSettings(drift=None)).fit(history, vectors)
    table = recommend(model, listing(), embeddings=vectors)
    best, listed = table.iloc[0], table[table["as_listed"]].iloc[0]
    assert (best["action"], best["status"], best["side_by_side"]) == ("trial", "recommended", False)
    gap = np.log(best["revenue_mean"] / listed["revenue_mean"])
    assert best["trial_auctions"] == listed["trial_auctions"] == pytest.approx(7.85 * 2 / gap**2, rel=0.2)


@pytest.mark.parametrize(("shared", "action"), [(False, "trial"), (True, "switch")])
def test_rules_that_never_shared_an_item_earn_no_switch(fit, vectors, shared, action):
    model = fit(ran(300), ran(300, 2, 0.06, product="Teapot"), *[ran(30, 2, 0.06)] * shared)
    assert set(recommend(model, listing(), embeddings=vectors)["action"]) == {action}


@pytest.mark.parametrize("clock", ["date", "sequence", "batch"])
@pytest.mark.parametrize("mixed", [False, True])
def test_rules_share_a_period_only_if_they_ran_at_the_same_time(clock, mixed):
    time = np.arange(400)
    auctions = listing(bid_fee=np.where(time % 2 if mixed else time > 200, 0.6, 0.75), batch=0)
    moments = {"date": pd.Timestamp("2026-01-01") + pd.to_timedelta(time // 10, "D"), "batch": time // 10}
    auctions[clock] = moments.get(clock, time)
    shared = shared_auctions(auctions, pd.DataFrame({"bid_fee": [0.6, 0.9]}), pd.DataFrame({"bid_fee": [0.75, 0.75]}))
    assert shared[0] > 150 if mixed else shared[0] == 0
    assert shared[1] == 0


def test_a_rule_that_is_ahead_by_a_trifle_is_not_recommended(fit, vectors):
    table = recommend(fit(ran(3000, 1.005, 0.06), ran(3000)), listing(), embeddings=vectors)
    assert table[["as_listed", "status", "action"]].iloc[0].tolist() == [True, "recommended", "keep"]


def test_the_fee_is_held_unless_asked_and_income_moves_with_it(fit, vectors):
    model = fit(ran(200), ran(200, 2, bid_fee=0.9), ran(200, 1, 0.06))
    listed = listing(income_per_bid=0.3)
    held, free = (recommend(model, listed, Advice(compare_fees=asked), vectors) for asked in (False, True))
    assert set(held["bid_fee"]) == {0.6}
    assert free[["action", "bid_fee", "income_per_bid"]].iloc[0].tolist() == ["switch", 0.9, pytest.approx(0.45)]


def test_a_listing_that_loses_under_every_rule_is_told_so(fit, vectors):
    model = fit(ran(300, 2, 0.06), ran(300))
    best = forecast_revenue(model, listing(bid_increment=0.06), vectors)["revenue_mean"][0]
    table = recommend(model, listing(cost=[300, best + 1, 150]), embeddings=vectors).query("as_listed")
    assert table["loses_under_every_rule"].tolist() == [True, True, False]
    assert table["action"].tolist() == ["drop", "switch", "switch"]


def test_a_history_of_one_rule_says_so(fit, vectors):
    table = recommend(fit(ran(50)), listing(), embeddings=vectors)
    assert table[["status", "verdict", "as_listed"]].to_numpy().tolist() == [["recommended", "only one rule", True]]


@pytest.mark.parametrize(("ran_at", "asked_at"), [(20.0, 0.0), (0.0, 20.0)])
def test_fixed_price_and_100_percent_off_do_not_vouch_for_each_other(fit, vectors, ran_at, asked_at):
    model = fit(ran(100, 3, 0.0, ran_at), ran(100))
    listings = listing(bid_increment=0.0, fixed_price=[asked_at, ran_at])
    table = recommend(model, listings, Advice(increments=[0]), vectors)
    listed = table[table["as_listed"]]
    assert listed["similar_auctions"].tolist() == [0, 300]
    assert listed["status"].tolist() == ["extrapolation", "recommended"]
    assert set(table["format"][table["fixed_price"] > 0]) == {"fixed price"}


def test_a_site_is_offered_only_what_it_has_run_itself(fit, vectors):
    model = fit(ran(50, 3, 0.06, site="a"), ran(50, site="a"), ran(50, site="b"))
    table = recommend(model, listing(site=["a", "b", "c"]), embeddings=vectors)
    assert table[["site", "bid_increment", "similar_auctions", "verdict"]].to_numpy().tolist() == [
        ["a", 0.06, 150, "switch"],
        ["a", 0.12, 150, "switch"],
        ["b", 0.12, 150, "only one rule"],
        ["c", 0.12, 0, "no evidence"],
    ]


@pytest.mark.parametrize("values", [(5, 10, 20), ("short", "long", "endless"), ("05", "10", "x")])
@pytest.mark.parametrize("stated", [True, False])
def test_a_covariates_values_are_compared(fit, vectors, values, stated):
    usual, better, untried = values
    text = isinstance(usual, str)
    history = pd.concat([ran(200, timer=usual), ran(100, 1.6, timer=better)])
    model = fit(history.astype({"timer": "category"}) if text else history, covariates=["timer"])
    listings = listing(timer=usual) if stated else listing()
    table = recommend(model, listings, Advice(covariate="timer", values=[untried]), vectors)
    assert table[["timer", "status", "as_listed", "similar_auctions"]].to_numpy().tolist() == [
        [better, "recommended", False, 300],
        [usual, "supported", True, 600],
        [untried, "extrapolation", False, 0],
    ]
    assert len(recommend(model, listings, embeddings=vectors)) == 1


def test_a_covariate_that_the_model_lacks_is_named(model, vectors):
    with pytest.raises(InputError, match=r"'timer'.*no covariates"):
        recommend(model, listing(), Advice(covariate="timer"), vectors)


def test_own_columns_and_a_meaningful_index_are_on_every_row(fit, vectors):
    listings = listing(status=["new", "old"]).set_axis(pd.Index(["k2", "k1"], name="sku"))
    table = recommend(fit(ran(50, 1, 0.06), ran(50)), listings, embeddings=vectors)
    assert (
        table[["listing", "status (yours)", "sku"]].to_numpy().tolist()
        == [[1, "new", "k2"]] * 2 + [[2, "old", "k1"]] * 2
    )


def test_no_listings_give_no_rows(model, vectors):
    table = recommend(model, listing()[:0], embeddings=vectors)
    assert table.empty
    assert table.columns.equals(recommend(model, listing(), embeddings=vectors).columns)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(prices=st.lists(st.floats(2, 5000), min_size=1, max_size=3), fee=st.sampled_from([0.3, 0.6, 0.9]))
def test_each_listing_keeps_its_own_forecast_and_gets_at_most_one_supported_choice(model, vectors, prices, fee):
    listings = listing(retail_price=prices, bid_fee=fee)
    table = recommend(model, listings, Advice(compare_fees=True), vectors)
    own = forecast_revenue(model, listings, vectors)
    np.testing.assert_allclose(table["revenue_mean"][table["as_listed"]], own["revenue_mean"], rtol=1e-4)
    assert (table["cautious_profit"] < table["expected_profit"]).all()
    for _, rules in table.groupby("listing"):
        supported = rules[rules["status"] != "extrapolation"]
        chosen = rules[rules["status"] == "recommended"]
        assert chosen.index.equals(supported.index[: len(chosen)])
        assert len(chosen) == (rules["verdict"].iloc[0] != "no evidence")
        assert rules["action"].nunique() == 1
        assert chosen["as_listed"][chosen["action"] != "drop"].eq(rules["action"].iloc[0] == "keep").all()
        assert supported["expected_profit"].is_monotonic_decreasing
        assert (supported["similar_auctions"] >= 30).all()


@pytest.mark.parametrize("name", ["format", "listing", "value", "advice"])
def test_a_covariate_may_have_the_name_of_a_result(fit, vectors, name):
    model = fit(ran(100, **{name: "plain"}), ran(100, 2, **{name: "gold"}), covariates=[name])
    listings = listing(**{name: "plain"})
    rules, forecast = (
        recommend(model, listings, Advice(covariate=name), vectors),
        forecast_revenue(model, listings, vectors),
    )
    assert rules.iloc[:, -1].tolist() == ["gold", "plain"]
    assert rules[["listing", "format"]].to_numpy().tolist() == [[1, "ordinary"]] * 2
    assert forecast.iloc[0, -1] == "plain"
