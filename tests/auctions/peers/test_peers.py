"""The peers on made-up sites whose truth is known. Each skips where its library is absent."""

import numpy as np
import pandas as pd
import pytest
from markets import VECTORS, items_of, listing, site
from scipy import stats

from adapt_kedro.auctions.distributions import DurationForecast
from adapt_kedro.auctions.experiments.contract import check_method
from adapt_kedro.auctions.peers.supply import Supply, ages_of

PEERS = {
    "WeibullRegression": ("lifelines", "weibull_regression", {"COMPONENTS_AND_PENALTIES": [(8, 0.001)]}),
    "NGBoost": ("ngboost", "ngboost", {"DEPTHS": [3], "MOST_ROUNDS": 50}),
    "LightGBMLSS": ("lightgbmlss", "lightgbmlss", {"LEAVES": [8], "ROUNDS": [30, 60]}),
    "MixtureNetwork": ("torch", "mixture_network", {"COMMONEST_ITEMS": [0], "EPOCHS": [25], "MEMBERS": 2}),
    "BoostedHazard": ("lightgbm", "boosted_hazard", {"PENALTIES_AND_SHARES": [(10, 1.0)], "MOST_ROUNDS": 150}),
}
TAKE_CENSORED_ROWS = ["WeibullRegression", "MixtureNetwork", "BoostedHazard"]


@pytest.fixture(params=PEERS)
def fit(request, monkeypatch):
    """Fits a peer with few settings to choose from, on a history whose last fifth is for validation."""
    library, name, fewer = PEERS[request.param]
    pytest.importorskip(library)
    module = pytest.importorskip(f"adapt_kedro.auctions.peers.{name}")
    for constant, value in fewer.items():
        monkeypatch.setattr(module, constant, value)

    def fit(history, **options):
        held_out = np.arange(len(history)) >= 0.8 * len(history)
        return getattr(module, request.param)().fit(history, VECTORS, held_out, **options)

    return fit


def diluted_site():
    """Kettles are a fifth or four fifths of each period's auctions, and twice the share gives 0.7 of the bids."""
    random = np.random.default_rng(0)
    kettles = np.tile([0.2, 0.8], 5).repeat(200)
    is_kettle = random.random(len(kettles)) < kettles
    share = np.where(is_kettle, kettles, 1 - kettles)
    durations = np.ceil(100 * share**-0.5 * random.weibull(2, len(share)))
    return listing(product=np.where(is_kettle, "Kettle", "Teapot"), duration=durations, sequence=np.arange(len(share)))


def test_a_peer_learns_each_items_mean_and_carries_only_ratios_to_another_site(fit):
    history = site(0, 1500).assign(site="ours")
    model, items = fit(history), items_of(history)
    actual = history.groupby("product")["duration"].mean().to_numpy()
    assert np.abs(np.log(model.predict(items).mean() / actual)).mean() < 0.13

    abroad = items.assign(site="theirs")
    in_cents = abroad.assign(product="Teapot", **abroad[["retail_price", "bid_fee", "bid_increment"]] * 100)
    np.testing.assert_allclose(model.predict(in_cents).mean(), model.predict(abroad).mean(), rtol=0.01)


def test_a_peer_reads_supply_in_a_schedule(fit):
    schedule = listing(product=["Kettle", "Teapot"], quantity=[800, 200])
    flooded, scarce = fit(diluted_site()).predict(schedule, days=7).mean()
    assert scarce / flooded == pytest.approx(2, rel=0.2)


@pytest.mark.parametrize("fit", TAKE_CENSORED_ROWS, indirect=True)
def test_a_running_auction_is_not_taken_for_a_finished_one(fit):
    durations = np.ceil(np.random.default_rng(0).exponential(200, 2000))
    history = listing(product=["Kettle", "Teapot"] * 1000, duration=durations.clip(max=150), finished=durations <= 150)
    assert fit(history).predict(listing()).cdf(140) == pytest.approx(stats.expon.cdf(140, scale=200), abs=0.04)


def test_weights_let_a_rare_configuration_count_as_much_as_a_common_one(fit):
    """On another site the two look alike, so the forecast is their weighted mixture."""
    random = np.random.default_rng(0)
    is_kettle = random.random(2000) < 0.9
    durations = np.ceil(random.exponential(np.where(is_kettle, 100, 300)))
    history = listing(product=np.where(is_kettle, "Kettle", "Teapot"), duration=durations, site="ours")
    history["retail_price"] = random.choice([99.0, 100.0, 101.0, 102.0, 103.0], 2000)
    weights = 1 / history.groupby(["product", "retail_price"])["duration"].transform("size")
    plain, weighted = (fit(history, weights=each).predict(listing(site="theirs")).cdf(150) for each in (None, weights))
    assert plain - weighted == pytest.approx(0.155, abs=0.06)


def test_binned_hazards_sum_to_one_though_some_bins_hold_no_round():
    pytest.importorskip("lightgbm")
    from adapt_kedro.auctions.peers.boosted_hazard import BinnedHazards

    hazards = BinnedHazards(np.array([[0.0, 0, 2, 2, 5]]), np.array([[9, 0.1, 9, 0.2, 0.5]]))
    rounds, per_round = np.arange(1, 101), np.array([0.1] * 2 + [0.2] * 3 + [0.5] * 95)
    survival = np.exp(-per_round.cumsum())
    np.testing.assert_allclose(hazards.survival_on(rounds)[0], survival)
    np.testing.assert_allclose(DurationForecast.of(hazards, 1).pmf(rounds), -np.diff(survival, prepend=1))


def test_supply_is_counted_by_the_week_with_dates_and_by_shares_without():
    days = pd.Timestamp("2026-01-01") + pd.to_timedelta([0, 7, 8, 9, 10, 11, 12, 13], "D")
    dated = listing(duration=np.ones(8), date=days)
    assert ages_of(dated).tolist() == [1, 0, 0, 0, 0, 0, 0, 0]
    np.testing.assert_allclose(np.exp(Supply.of(dated).past), [0.5] + [2] * 7)
    np.testing.assert_allclose(np.exp(Supply.of(dated).of_schedule(listing(quantity=[10, 4]), days=14)), 2)

    supply, schedule = Supply.of(diluted_site()), listing(product=["Kettle", "Teapot"], quantity=[8, 2])
    np.testing.assert_allclose(np.exp(supply.of_schedule(schedule, days=1)), [2, 0.5], rtol=0.1)


@pytest.mark.parametrize("fit", ["BoostedHazard"], indirect=True)
def test_a_peer_keeps_the_contract_of_a_method(fit):
    check_method("boosted_hazard")
