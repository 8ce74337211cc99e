from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markets import GOODS, VECTORS, listing
from scipy.optimize import LinearConstraint

from adapt_kedro import Forecaster, InputError, forecast_total, plan, plan_gain
from adapt_kedro.auctions.decisions.planning import solver

PRICES, TAKINGS = np.array([50.0, 100, 80, 400]), np.array([2.5, 1.6, 0.5, 1.3])
ELASTICITY, USUAL = -0.5, np.array([20, 20, 20, 4])


def candidates(**more):
    return listing(product=GOODS[:4], retail_price=PRICES, **more)


def true_profit(quantity):
    return quantity @ (PRICES * (TAKINGS * (np.maximum(quantity, 1) / USUAL) ** ELASTICITY - 1))


@pytest.fixture(scope="module")
def history():
    generator, weeks = np.random.default_rng(0), []
    for week in range(16):
        count = np.ceil(USUAL * generator.uniform(0.4, 1.6, 4)).astype(int)
        item = generator.permutation(np.arange(4).repeat(count))
        mean = PRICES * TAKINGS * (count / USUAL) ** ELASTICITY / 0.72
        date = pd.Timestamp("2026-01-05") + pd.to_timedelta(7 * week + np.arange(len(item)) * 7 // len(item), "D")
        weeks.append(candidates().iloc[item].assign(duration=np.ceil(generator.gamma(3, mean[item] / 3)), date=date))
    return pd.concat(weeks, ignore_index=True)


@pytest.fixture(scope="module")
def dated(history):
    return Forecaster().fit(history, VECTORS)


@pytest.fixture(scope="module")
def ordered(history):
    return Forecaster().fit(history.drop(columns="date").assign(sequence=history.index), VECTORS)


def total(model, schedule, days=7):
    return forecast_total(model, schedule, VECTORS, days=days).iloc[0]


def test_a_plan_gains_about_what_it_promises(dated, history):
    chosen = plan(dated, candidates(), VECTORS)
    recent = history[history["date"] >= "2026-03-30"]["product"].value_counts()[GOODS[:4]] / 4
    np.testing.assert_allclose(chosen["usual_quantity"], recent, rtol=0.02)
    assert chosen["quantity"].sum() <= round(recent.sum())
    assert chosen["quantity"][2] == 0
    gain = plan_gain(dated, chosen, VECTORS).iloc[0]
    got = true_profit(chosen["quantity"].to_numpy()) - true_profit(recent.to_numpy())
    assert gain["gain_p10"] < gain["gain_mean"] == pytest.approx(got, rel=0.3)
    assert gain["usual_profit"] + gain["gain_mean"] == pytest.approx(total(dated, chosen)["profit_mean"])


@pytest.mark.parametrize("budget", [600, 1100, 1e6])
@pytest.mark.parametrize("model", ["dated", "ordered"])
def test_no_other_quantities_are_forecast_to_earn_more(request, model, budget):
    model, asked = request.getfixturevalue(model), candidates(most=[6, 6, 0, 2])
    chosen = plan(model, asked, VECTORS, auctions=10, budget=budget, reach=100)["quantity"].to_numpy()
    forecast = model.predict(asked, VECTORS, days=7)

    def profit(quantity):
        return quantity @ (0.72 * forecast.with_quantity(quantity).mean() - PRICES)

    allowed = [np.array(each) for each in product(range(7), range(7), [0], range(3)) if sum(each) <= 10]
    assert profit(chosen) == pytest.approx(max(profit(each) for each in allowed if each @ PRICES <= budget), rel=0.005)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(
    auctions=st.integers(0, 400),
    budget=st.one_of(st.none(), st.floats(0, 20_000)),
    least=st.lists(st.sampled_from([0, 0, 1, 5]), min_size=4, max_size=4),
    room=st.lists(st.sampled_from([0, 3, np.nan, np.nan]), min_size=4, max_size=4),
    with_dates=st.booleans(),
)
def test_every_limit_holds(dated, ordered, auctions, budget, least, room, with_dates):
    asked, model = candidates(least=least, most=np.add(least, room)), dated if with_dates else ordered
    auctions, budget = auctions + sum(least), None if budget is None else budget + least @ PRICES
    chosen = plan(model, asked, VECTORS, auctions=auctions, budget=budget)
    for quantity in (chosen["quantity"], chosen["usual_quantity"]):
        assert quantity.sum() <= auctions + 1e-4
        assert budget is None or quantity @ PRICES <= budget + 1e-4
        assert quantity.between(asked["least"], asked["most"].fillna(np.inf)).all()
    assert chosen["quantity"][2] == least[2] or model is dated


def test_a_plan_stays_near_the_quantities_that_an_item_has_had(dated):
    asked = pd.concat([candidates(), listing(product="Teapot")], ignore_index=True).assign(cost=0)
    chosen = plan(dated, asked, VECTORS, auctions=100_000)
    assert (chosen["quantity"] <= 1.5 * np.ceil(1.6 * np.append(USUAL, 20))).all()
    assert (chosen["quantity"][:4] > USUAL).all()
    assert total(dated, chosen)["extrapolation_share"] == 0


def test_a_longer_schedule_has_more_auctions(dated):
    week, fortnight = (plan(dated, candidates(), VECTORS, days=days)["quantity"] for days in (7, 14))
    np.testing.assert_allclose(fortnight, 2 * week, atol=2)


def test_the_rules_of_one_item_dilute_each_other(dated):
    once = plan(dated, candidates(), VECTORS)
    twice = plan(dated, pd.concat([candidates()] * 2), VECTORS)
    for column in ("quantity", "usual_quantity"):
        np.testing.assert_allclose(twice[column].groupby(level=0).sum(), once[column])


def test_a_site_is_planned_from_its_own_usual_schedule(dated, history):
    model = Forecaster().fit(pd.concat([history.assign(site="a"), history[::3].assign(site="b")]), VECTORS)
    alone, among = plan(dated, candidates(), VECTORS), plan(model, candidates(site="a"), VECTORS)
    np.testing.assert_allclose(among["usual_quantity"], alone["usual_quantity"])
    np.testing.assert_allclose(among["quantity"], alone["quantity"], atol=3)


def test_a_limit_on_the_chance_of_a_loss_is_kept_at_a_price(dated):
    bold, safe = (plan(dated, candidates(), VECTORS, auctions=3, loss_chance=limit) for limit in (None, 0.02))
    assert total(dated, safe)["loss_probability"] <= 0.02 < total(dated, bold)["loss_probability"]
    assert 0 < total(dated, safe)["profit_mean"] < total(dated, bold)["profit_mean"]


def test_the_candidates_come_back_as_they_were_given(dated):
    asked = candidates(sku=list("abcd"), Max=["3", "", "0", "1"]).set_axis([9, 3, 3, 1])
    chosen = plan(dated, asked, VECTORS)
    pd.testing.assert_frame_equal(chosen[asked.columns], asked)
    assert chosen["quantity"].iloc[[0, 2, 3]].tolist() == [3, 0, 1]
    assert plan(dated, asked[:0], VECTORS).columns.equals(chosen.columns)


@pytest.mark.parametrize(
    ("columns", "limits", "message"),
    [
        ({"least": [0, 5, 0, 0], "most": 4}, {}, r"candidate 2 \(Red drill\): its least is above its most"),
        ({"most": ["1", "many", "2", "3"]}, {}, "candidate 2 .*'many'"),
        ({"most": -1}, {}, "whole number"),
        ({"Max": "2.000"}, {}, "in digits only: '2.000'"),
        ({"bids_so_far": [0, 0, 7, 0]}, {}, "candidate 3 .*already running"),
        ({"least": 5}, {"auctions": 19}, "make 20 auctions, and the limit is 19"),
        ({"least": 1}, {"budget": 600}, "cost 630.00"),
        ({"least": [0, 0, 20, 0], "most": [0, 0, 20, 0]}, {"loss_chance": 0.1}, "the safest that was found"),
        ({}, {"loss_chance": 5}, "loss_chance"),
        ({}, {"days": 0}, "days"),
    ],
)
def test_limits_that_cannot_be_met_are_named(dated, columns, limits, message):
    with pytest.raises(InputError, match=message):
        plan(dated, candidates(**columns), VECTORS, **limits)


@pytest.mark.parametrize("seed", range(3))
def test_reopening_only_some_items_finds_what_a_full_search_does(seed, monkeypatch):
    generator, count = np.random.default_rng(seed), 40
    ceiling, price = generator.integers(1, 30, count).astype(float), generator.lognormal(4, 1, count)
    sums = LinearConstraint([np.ones(count), price], 0, [250, 0.3 * price @ ceiling])
    room = solver.Room(np.arange(count), np.zeros(count), ceiling, np.ceil(ceiling / 5), ceiling, sums)
    takings, edges = price * generator.uniform(1, 4, count), solver.step_edges(ceiling)
    programme = room, takings - price, takings * (edges - edges**0.7)
    quick = solver.whole_quantities(*programme)
    monkeypatch.setattr(solver, "MOST_REOPENED", count)
    full = solver.whole_quantities(*programme)
    assert ((quick == 0) | (quick >= room.floor)).all()
    assert takings @ quick**0.7 - price @ quick == pytest.approx(takings @ full**0.7 - price @ full, rel=0.005)
