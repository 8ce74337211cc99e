import numpy as np
import pandas as pd
import pytest
from markets import VECTORS, items_of, listing, site

from adapt_kedro import Forecaster, InputError


def test_an_unseen_site_gets_part_of_what_was_learned_and_then_its_own_auctions_take_over():
    old, new = site(0, 3000, level=4).assign(site="old"), site(1, 3000, level=0.5).assign(site="new")
    model, items = Forecaster().fit(old, VECTORS), items_of(new)
    known, unseen, theory = model.predict(items_of(old)), model.predict(items), Forecaster().fit().predict(items)
    assert theory.mean().sum() < unseen.mean().sum() < known.mean().sum()
    assert unseen.extrapolation.all()
    assert (unseen.log_mean_error > 3 * known.log_mean_error).all()
    scores = [model.update(new[:size]).score(new[1000:]) for size in (0, 10, 1000)]
    assert scores == sorted(scores)
    assert scores[-1] == pytest.approx(Forecaster().fit(new[:1000], VECTORS).score(new[1000:]), abs=0.01)
    assert model.update(new).score(old) == pytest.approx(model.score(old), abs=0.005)


def test_listings_need_a_site_only_where_the_model_knows_several():
    model = Forecaster().fit(site(0).assign(site="a"), VECTORS)
    assert model.score(site(1)) == model.score(site(1).assign(site="a"))
    with pytest.raises(InputError, match="names no site, and the model knows a, b"):
        model.update(site(1).assign(site="b")).predict(listing(), VECTORS)


@pytest.mark.parametrize("values", [[5, 10], ["short", "long"], pd.Categorical(["5", "10"])])
def test_a_covariate_is_learned_only_if_it_is_named(values):
    auctions = site(0, 3000).assign(timer=pd.Series(values).iloc[np.arange(3000) % 2].array)
    auctions["duration"] *= 1 + np.arange(3000) % 2
    asked = auctions.iloc[[0, 0]].assign(timer=values)
    named, unnamed = (
        Forecaster(covariates=names).fit(auctions, VECTORS).predict(asked).mean() for names in (["timer"], [])
    )
    assert named[1] / named[0] == pytest.approx(2, rel=0.15)
    assert unnamed[1] == unnamed[0]


@pytest.mark.parametrize(("values", "unseen"), [([5.0, 10.0], 60.0), (["short", "long"], "endless")])
def test_missing_and_unseen_values_are_allowed(values, unseen):
    auctions = site(0, 3000).assign(timer=np.array(values)[(np.arange(3000) % 4 == 0) * 1])
    auctions["duration"] *= 1 + (np.arange(3000) % 4 == 0)
    model, item = Forecaster(covariates=["timer"]).fit(auctions, VECTORS), auctions.iloc[[0] * 4]
    known = model.predict(item.assign(timer=[*values, None, unseen]))
    assert known.extrapolation.tolist() == [False, False, False, True]
    np.testing.assert_allclose(
        [known.mean()[2], *model.predict(item.drop(columns="timer")).mean()], known.mean()[:2] @ [0.75, 0.25], 0.07
    )
    new = model.predict(listing(timer=pd.Series([*values, None])), VECTORS).mean()
    assert new[0] < new[2] < new[1]
    assert model.update(site(1, 50)).configurations["timer"].isna().sum() > 0


def test_an_omitted_number_is_averaged_over_the_items_own_values():
    auctions = site(0, 1500).assign(stock=np.random.default_rng(0).uniform(0, 1, 1500).round(1))
    auctions["stock"] += auctions["product"].str.contains("Red") * 0.5
    auctions["duration"] = np.ceil(auctions["duration"] * 4 ** auctions["stock"])
    model, items = Forecaster(covariates=["stock"]).fit(auctions, VECTORS), items_of(site(0))
    given = auctions.assign(mean=model.predict(auctions).mean()).groupby("product")["mean"].mean()
    np.testing.assert_allclose(model.predict(items).mean(), given, rtol=0.03)
    np.testing.assert_allclose(model.explain(items)["duration_mean"], model.predict(items).mean(), rtol=1e-3)


def test_one_and_zero_are_yes_and_no():
    flag = np.arange(600) % 2
    auctions = site(0).assign(duration=lambda rows: rows["duration"] * (1 + flag))
    histories = [auctions.assign(flag=values) for values in (flag, np.array(["no", "yes"])[flag])]
    means = [Forecaster(covariates=["flag"]).fit(one, VECTORS).predict(one[:9]).mean() for one in histories]
    np.testing.assert_allclose(*means)


def test_a_model_with_no_history_learns_its_covariates_kinds_from_an_update():
    model = Forecaster(covariates=["timer", "slot"]).fit().update(site(0).assign(timer=5, slot="day"), VECTORS)
    assert not model.predict(items_of(site(0)).assign(timer=5, slot="day")).extrapolation.any()
    with pytest.raises(InputError, match="timer"):
        model.predict(listing(timer="long"), VECTORS)


def test_a_value_that_is_missing_for_a_reason_is_learned_as_such():
    auctions = site(0, 3000).assign(bonus=np.where(np.arange(3000) % 4, 5.0, np.nan))
    auctions["duration"] *= 1 + auctions["bonus"].isna()
    means = (
        Forecaster(covariates=["bonus"])
        .fit(auctions, VECTORS)
        .predict(auctions.iloc[[0, 0]].assign(bonus=[5, np.nan]))
        .mean()
    )
    assert means[1] / means[0] == pytest.approx(2, rel=0.2)
