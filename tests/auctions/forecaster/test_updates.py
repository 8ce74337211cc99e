"""The ledger, and the level that drifts."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markets import VECTORS, items_of, listing, site

from adapt_kedro import Forecaster, InputError, read_auctions
from adapt_kedro.auctions.forecaster.ledger import Ledger
from adapt_kedro.auctions.reader import check_auctions

CASES = Path(__file__).parents[2] / "cases"
NUMBERED = site(0, 60).assign(auction_id=np.arange(60).astype(str), finished=True)


def ledger_of(*batches):
    ledger = Ledger.empty([])
    for batch in batches:
        ledger = ledger.extended(check_auctions(batch), "week.csv")
    return ledger


def test_an_overlapping_export_counts_once_and_finishes_running_auctions():
    ledger = ledger_of(read_auctions(CASES / "history.csv"), read_auctions(CASES / "week.csv"))
    assert len(ledger.auctions) == 340
    assert ledger.batches.iloc[1].to_dict() == {"rows": 90, "added": 40, "finished": 5, "corrected": 0, "repeated": 45}


@settings(max_examples=25)
@given(
    st.lists(st.lists(st.tuples(st.integers(0, 9), st.sampled_from([0.3, 0.6, 1])), min_size=1), min_size=1, max_size=3)
)
def test_in_any_order_of_exports_each_auction_stands_once_at_its_furthest(exports):
    batches = []
    for export in exports:
        rows, progress = map(np.array, zip(*export, strict=True))
        batch = NUMBERED.iloc[rows]
        batches.append(batch.assign(duration=np.ceil(batch["duration"] * progress), finished=progress == 1))
    ledger, outcome = ledger_of(*batches), ["duration", "finished"]
    expected = pd.concat(batches).groupby("auction_id")[outcome].max()
    assert (
        ledger.auctions.set_index("auction_id")[outcome].sort_index().to_numpy().tolist()
        == expected.to_numpy().tolist()
    )
    assert (ledger.batches["rows"] == ledger.batches.drop(columns="rows").sum(axis=1)).all()


def test_a_later_export_corrects_an_auction_and_sites_number_theirs_apart():
    corrected = ledger_of(NUMBERED, NUMBERED[:20].assign(duration=[7, *NUMBERED["duration"][1:20]]))
    assert corrected.auctions.set_index("auction_id").loc["0", "duration"] == 7
    assert corrected.batches["corrected"].tolist() == [0, 1]
    assert len(ledger_of(NUMBERED.assign(site="a"), NUMBERED.assign(site="b")).auctions) == 120


def test_ids_that_do_not_identify_auctions_are_refused():
    with pytest.raises(InputError, match=r"week\.csv gives the auction_id '0' to two different auctions"):
        ledger_of(NUMBERED.assign(auction_id="0"))
    with pytest.raises(InputError, match="numbers its rows afresh"):
        ledger_of(NUMBERED, site(1, 60).assign(auction_id=NUMBERED["auction_id"]))


@pytest.mark.parametrize("size", [100, 20_000])
@pytest.mark.parametrize("rounding", [1, 10])
def test_without_ids_an_overlap_is_caught_and_chance_repeats_are_not(size, rounding):
    past, new = (
        site(seed, size).assign(duration=lambda x: np.ceil(x["duration"] / rounding) * rounding) for seed in (0, 1)
    )
    assert len(ledger_of(past, new).auctions) == 2 * size
    with pytest.raises(InputError, match="would count twice"):
        ledger_of(past, pd.concat([past[size // 2 :], new[: size // 2]]).sample(frac=1, random_state=0))


def test_repeats_can_be_allowed_and_the_old_model_is_left_alone():
    model = Forecaster().fit(site(0), VECTORS)
    assert len(model.update(site(0), allow_repeats=True).auctions) == 2 * len(model.auctions) == 1200


def test_one_odd_listing_moves_its_own_forecast_and_not_the_sites(model, vectors, history):
    asked = pd.concat([listing(), history[::3000]])
    updated = model.update(listing(duration=np.arange(300, 900, 20)), vectors)
    change = updated.predict(asked, vectors).mean() / model.predict(asked, vectors).mean()
    assert change[0] > 1.25
    assert np.median(change[1:]) < 1.1


def test_a_week_of_other_products_is_not_taken_for_drift():
    auctions = site(0, 4000)
    lasting = auctions["product"].str.contains("console|drill")
    auctions.loc[lasting, "duration"] *= 2
    model = Forecaster().fit(auctions[:3000], VECTORS).update(auctions[3000:][lasting[3000:]])
    assert model.levels["level"].tolist() == pytest.approx([1, 1], abs=0.03)


def test_a_model_with_no_history_can_be_updated_again_and_again():
    model = Forecaster().fit()
    for product in ("Kettle", "Teapot", "Kettle"):
        model = model.update(listing(product=product, duration=[20, 30, 45]), VECTORS)
    assert model.configurations["auctions"].tolist() == [6, 3]
    assert model.predict(listing()).mean() < 0.7 * Forecaster().fit().predict(listing()).mean()


@pytest.mark.parametrize("time", ["date", "sequence"])
def test_a_slow_drift_is_followed_whatever_the_order_of_the_rows(time):
    flat, step = site(0, 6000), np.arange(6000)
    clock = pd.Timestamp("2023-01-01") + pd.to_timedelta(step // 16, "D") if time == "date" else step
    rising = flat.assign(duration=np.ceil(flat["duration"] * 2 ** (step / 6000)), **{time: clock})
    before, after = (Forecaster().fit(one.sample(frac=1, random_state=0), VECTORS) for one in (flat, rising))
    items = items_of(flat)
    assert np.mean(after.predict(items).mean() / before.predict(items).mean()) == pytest.approx(2, rel=0.1)
    if time == "date":
        dated = after.predict(
            items.iloc[[0] * 3].assign(date=pd.to_datetime(["2023-01-15", "2024-01-12", "2026-01-01"]))
        )
        assert dated.mean()[0] < 0.65 * dated.mean()[1]
        assert dated.log_mean_error[2] > 2 * dated.log_mean_error[1]


def test_a_mistyped_year_does_not_hide_a_change():
    auctions = site(0, 3000).assign(date=pd.date_range("2024", periods=3000, freq="h"))
    auctions.loc[2500:, "duration"] *= 2
    mistyped = auctions.assign(date=auctions["date"].mask(auctions.index == 5, pd.Timestamp("2204")))
    means = [Forecaster().fit(one, VECTORS).predict(items_of(site(0))).mean() for one in (auctions, mistyped)]
    np.testing.assert_allclose(*means, rtol=0.01)
