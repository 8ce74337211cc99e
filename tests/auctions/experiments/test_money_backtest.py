import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markets import listing
from scipy import stats
from sklearn.metrics import mean_pinball_loss

from adapt_kedro import Forecaster, ForecasterSettings, InputError, Rolling, backtest_revenue
from adapt_kedro.auctions.decisions.recent_average import recent_average
from adapt_kedro.auctions.experiments.money_backtest.running import completed_durations
from adapt_kedro.auctions.experiments.money_backtest.stretches import timeline
from adapt_kedro.auctions.reports.money_backtest import headline, page_part, revenue_figure

TWO = Rolling(stretches=2, tested_share=0.4)


def auctions(count=200, **more):
    generator = np.random.default_rng(0)
    product = generator.choice(["Kettle", "Teapot"], count)
    duration = generator.geometric(np.where(product == "Kettle", 1 / 100, 1 / 300))
    return listing(product=product, duration=duration, finished=True, **more)


def days(count=200):
    return (pd.Timestamp("2026-01-01") + pd.to_timedelta(np.arange(count) * 6, "h")).to_numpy()


@pytest.fixture(scope="module")
def run(vectors):
    return lambda history, models=None, **options: backtest_revenue(
        history, models, **{"rolling": TWO, "embeddings": vectors, **options}
    )


@pytest.fixture(scope="module")
def dated(run):
    return run(auctions(date=days()))


def test_the_scores_follow_from_each_auctions_forecast(dated):
    for method, row in dated.summary.set_index("method").iterrows():
        own = dated.forecasts[dated.forecasts["method"] == method]
        np.testing.assert_allclose(own["revenue"], auctions()["duration"][120:] * 0.72)
        losses = [mean_pinball_loss(own["revenue"], own[f"revenue_p{at}"], alpha=at / 100) for at in (10, 50, 90)]
        assert row["pinball"] == pytest.approx(np.mean(losses))
        assert row["relative_pinball"] == pytest.approx(row["pinball"] / 100)
        assert row["coverage"] == pytest.approx(0.8, abs=0.12)
        for table in (dated.stretches, dated.items):
            sums = table[table["method"] == method][["revenue", "revenue_mean"]].sum()
            np.testing.assert_allclose(sums, own[["revenue", "revenue_mean"]].sum())
    assert dated.items["miss"][:2].abs().is_monotonic_decreasing


def test_no_forecast_depends_on_its_own_stretch_or_a_later_one(run, dated):
    history = auctions(date=days())
    history.loc[120:, "duration"] *= 3
    changed = run(history.sample(frac=1, random_state=1))
    for before, after in ((dated.forecasts, changed.forecasts), (dated.stretches, changed.stretches)):
        first, forecast = before["stretch"] == 1, ["revenue_mean", "revenue_p10", "revenue_p90"]
        pd.testing.assert_frame_equal(before[first][forecast], after[first][forecast])
        assert (after["revenue_mean"] > 1.2 * before["revenue_mean"])[~first].all()


@given(
    day=st.lists(st.one_of(st.none(), st.integers(0, 6)), min_size=1, max_size=120),
    stretches=st.integers(1, 5),
    share=st.floats(0.01, 0.99),
)
def test_every_fit_ends_before_its_stretch_and_no_auction_is_tested_twice(day, stretches, share):
    date = pd.Timestamp("2026-01-01") + pd.to_timedelta(pd.Series(day, dtype=float), "D")
    line = timeline(auctions(len(day), site="").assign(date=date), Rolling(stretches=stretches, tested_share=share))
    assert len(line.auctions) + line.left_out == len(day)
    assert (len(line.starts) > 0) == (len(day) > 10)
    if len(line.starts):
        pasts, tested = zip(*line.rounds(), strict=True)
        assert len(line.starts) <= stretches
        assert pd.concat([pasts[0], *tested]).index.equals(line.auctions.index)
        assert line.order == "shuffled" or all(past["date"].max() < rows["date"].min() for past, rows in line.rounds())


def test_declared_row_order_is_time_and_a_site_without_any_is_left_out(run):
    history = pd.concat([auctions(site="a", sequence=np.arange(200)[::-1]), auctions(30, site="b", sequence=0)])
    result = run(history)
    assert result.summary.loc[0, ["order", "left_out", "auctions"]].tolist() == ["row order", 30, 80]
    assert result.summary["revenue"][0] == pytest.approx(auctions()["duration"][:80].sum() * 0.72)


def test_a_history_with_no_order_is_shuffled_and_says_so(run):
    result = run(auctions().sort_values("duration"))
    assert result.summary["revenue_mean"][0] == pytest.approx(result.summary["revenue"][0], rel=0.3)
    assert "no usable dates" in headline(result.summary, result.stretches)["verdict"]


def test_an_auction_that_is_listed_twice_is_not_tested_on_itself(run):
    history = auctions(auction_id=np.arange(200).astype(str))
    tested = run(pd.concat([history, history])).forecasts.query("method == 'ADAPT+'")
    assert len(tested) == tested["auction_id"].nunique() == 80


@pytest.mark.parametrize("kind", ["at random", "at a cap"])
def test_running_auctions_are_completed_to_what_they_truly_took(kind):
    whole = auctions(6000, site="")
    stopped = np.random.default_rng(1).geometric(1 / 400, 6000) if kind == "at random" else 300
    seen = whole.assign(duration=np.minimum(whole["duration"], stopped), finished=whole["duration"] < stopped)
    completed = seen.assign(duration=completed_durations(seen))
    assert seen["duration"].mean() < 0.75 * whole["duration"].mean()
    assert (completed["duration"] >= seen["duration"]).all()
    assert (completed["duration"] == seen["duration"])[seen["finished"]].all()
    for statistic in (np.mean, lambda bids: np.quantile(bids, 0.9)):
        found, true = (table.groupby("product")["duration"].apply(statistic) for table in (completed, whole))
        np.testing.assert_allclose(found, true, rtol=0.07)


def test_running_auctions_are_counted_and_named(run):
    history = auctions(date=days())
    history.loc[195:, ["duration", "finished"]] = 5, False
    result = run(history)
    running = result.forecasts[~result.forecasts["finished"]]
    assert running["revenue"].sum() > 5 * running["revenue_so_far"].sum()
    assert running.groupby("auction")["revenue"].nunique().tolist() == [1] * 5
    assert "still running: 5" in headline(result.summary, result.stretches)["verdict"]


def test_the_recent_average_is_of_an_items_last_fifty_finished_auctions():
    past = listing(duration=[*[9000] * 10, *range(1, 51), 7000], finished=[True] * 60 + [False], site="")
    asked = listing(
        product=["Kettle", "Kettle", "Teapot"], retail_price=[100.0, 100, 200], bid_fee=[0.6, 0.24, 0.6], site=""
    )
    bids = recent_average(past, asked)
    np.testing.assert_allclose(bids["mean"], [25.5, 51, 51])
    np.testing.assert_allclose(bids["p90"], np.quantile(range(1, 51), 0.9) * np.array([1, 2, 2]))


def test_a_researchers_model_is_scored_on_the_same_stretches_and_sees_no_outcome(run, dated):
    seen = []

    def mine(past, listings):
        seen.append((len(past), set(listings), listings["date"].dt.hour.max()))
        return recent_average(past, listings)

    models = {
        "mine": mine,
        "flat": lambda past, listings: np.full(len(listings), 200),
        "no drift": Forecaster(settings=ForecasterSettings(drift=None)),
    }
    history = auctions(date=days(), auction_id=np.arange(200).astype(str), timer=5.0)
    scores = run(history, models, covariates=["timer"]).summary.set_index("method")
    terms = {"site", "product", "retail_price", "bid_fee", "bid_increment", "fixed_price", "date", "timer"}
    assert seen == [(120, terms, 0), (160, terms, 0)]
    assert (
        scores["pinball"]["mine"] == scores["pinball"]["last-50 average"] == pytest.approx(dated.summary["pinball"][1])
    )
    assert scores["revenue_mean"]["flat"] == pytest.approx(80 * 200 * 0.72)
    assert scores["stretches_covered"].notna().tolist() == [True, False, False, False, True]


class OneExponential:
    def fit(self, history):
        self.mean = history["duration"].mean()
        return self

    def predict(self, listings):
        return stats.expon(scale=np.full(len(listings), self.mean))


def test_a_model_with_fit_and_predict_needs_only_a_cdf(run):
    model = OneExponential()
    rows = run(auctions(date=days()), {"ADAPT+": recent_average, "mine": model}).forecasts.query("method == 'mine'")
    mean = 0.72 * np.repeat([auctions()["duration"][:end].mean() for end in (120, 160)], 40)
    np.testing.assert_allclose(rows["revenue_mean"], mean, rtol=0.01)
    np.testing.assert_allclose(rows["revenue_p90"], np.log(10) * mean, rtol=0.01)
    assert not vars(model)


@pytest.mark.parametrize(("hours", "unit", "length"), [(6, "h", 10), (6, "D", 10), (7 * 24 / 20, "7D", 14)])
def test_a_stretch_is_a_schedule_as_long_as_its_dates(hours, unit, length):
    since = pd.to_timedelta(np.arange(200) * hours, "h").floor(unit)
    line = timeline(auctions(site="", date=(pd.Timestamp("2026-01-05") + since).to_numpy()), TWO)
    assert [each.days for _, rows in line.rounds() for each in line.schedules(rows)] == [length] * 2


def test_an_auction_with_no_bid_earns_not_even_its_fixed_price(run):
    history = auctions(date=days(), bid_increment=0.0, fixed_price=60.0, income_per_bid=0.01)
    history.loc[::2, "duration"] = 0
    summary = run(history).summary
    tested = history["duration"][120:]
    np.testing.assert_allclose(summary["revenue"], 0.01 * tested.sum() + 60 * (tested > 0).sum())
    np.testing.assert_allclose(summary["revenue_mean"], summary["revenue"], rtol=0.15)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda past, listings: [1.0], "1 forecasts for 40 listings"),
        (lambda past, listings: listings, "columns mean, p10, p50, p90"),
        (lambda past, listings: None, "columns mean, p10, p50, p90"),
        (lambda past, listings: np.full(len(listings), np.nan), "no finite forecast for '"),
        ("mine", "a Forecaster, or a function"),
    ],
)
def test_a_model_that_answers_wrongly_is_told_how(run, model, message):
    with pytest.raises(InputError, match=message):
        run(auctions(date=days()), {"ADAPT+": recent_average, "mine": model})


def test_a_history_too_short_to_hold_any_back_is_refused(run):
    with pytest.raises(InputError, match="the history has 10"):
        run(auctions(10))


def test_the_page_and_the_headline_give_the_summarys_figures(dated):
    ours = dated.summary.iloc[0]
    part = page_part(*dated[:3], revenue_figure(dated.stretches, "made up"))
    plain = json.loads(json.dumps(headline(dated.summary, dated.stretches), allow_nan=False))
    assert f"took {ours['revenue']:,.0f}, against a forecast of {ours['revenue_mean']:,.0f}" in part.verdict[0]
    assert (plain["pinball"], plain["last_50_average"]["pinball"]) == tuple(dated.summary["pinball"])
