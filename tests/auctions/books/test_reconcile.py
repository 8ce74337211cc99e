"""What becomes of each row of an export."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markets import VECTORS, listing, site

from adapt_kedro import Forecaster, InputError, read_auctions
from adapt_kedro.auctions.books.identity import category_keys, id_keys, name_keys
from adapt_kedro.auctions.forecaster.ledger import Answers, Ledger
from adapt_kedro.auctions.reader import check_export

TESTS = Path(__file__).parents[2]
NUMBERED = site(0, 60).assign(auction_id=np.arange(60).astype(str), finished=True)
DATED = NUMBERED.assign(date=pd.date_range("2026-03-01 00:10:07", periods=60, freq="317min"))
WITHOUT_IDS = DATED.drop(columns="auction_id")


def ledger_of(*exports):
    ledger = Ledger.empty([])
    for export in exports:
        ledger = ledger.extended(check_export(export), "week.csv")
    return ledger


def reconciled(history, export, **answers):
    return ledger_of(history).reconcile(check_export(export), "week.csv", Answers(**answers))


def outcomes(history, export, **answers):
    return reconciled(history, export, **answers).rows["outcome"].astype(str).value_counts().to_dict()


@pytest.mark.parametrize(
    ("keys", "same", "other"),
    [
        (id_keys, ["1141", "1141.0", "001141", "1,141", "1141,0"], "11410"),
        (id_keys, ["1234567890123456789", "1234567890123456789.0"], "1234567890123456790"),
        (name_keys, ["Straße  Café", "STRASSE CAFÉ"], "Strasse Cafe"),
        (name_keys, ["+50 bids", "'+50 Bids"], "50 bids"),
        (category_keys, ["TRUE", "1", "yes", "Y"], "no"),
        (category_keys, ["N", "n"], "F"),
    ],
)
def test_identity_is_by_meaning(keys, same, other):
    found = keys(pd.Series([*same, other]))
    assert (found == found[0]).tolist() == [True] * len(same) + [False]


def test_an_overlapping_export_counts_once_and_finishes_running_auctions():
    history, week = (read_auctions(TESTS / "cases" / name) for name in ("history.csv", "week.csv"))
    assert outcomes(history, week) == {"new": 40, "finished": 5, "known": 45}
    assert outcomes(week, history) == {"new": 250, "known": 50}


@pytest.mark.parametrize("history", [NUMBERED, DATED])
@pytest.mark.parametrize(
    "change", [{"product": "Kettle"}, {"retail_price": 77.0}, {"bid_fee": 0.5}, {"duration": NUMBERED["duration"] + 1}]
)
def test_corrections_of_any_field_are_accepted_in_any_number(history, change):
    after = reconciled(history, history.assign(**change)).settled()
    assert after.batches["corrected"].tolist() == [0, 60]
    expected = ledger_of(history.assign(**change)).to_records()
    pd.testing.assert_frame_equal(after.to_records(), expected, check_like=True)


def test_so_are_corrected_dates_and_corrections_without_ids():
    assert outcomes(DATED, DATED.assign(date=DATED["date"] + pd.Timedelta(days=3))) == {"corrected": 60}
    assert outcomes(WITHOUT_IDS, WITHOUT_IDS[50:].assign(duration=7)) == {"corrected": 10}
    rows = reconciled(NUMBERED, NUMBERED[:1].assign(duration=7)).rows
    assert rows["reason"].tolist() == [f"bids {NUMBERED['duration'][0]:.0f} → 7"]


def test_ids_that_differ_only_in_spelling_stay_apart_where_the_books_hold_both():
    both = listing(auction_id=["7", "007"], duration=[10, 20])
    after = ledger_of(both, both[1:].assign(duration=21))
    assert after.auctions.set_index("auction_id")["duration"].to_dict() == {"7": 10, "007": 21}
    assert ledger_of(both[:1], both[:1].assign(auction_id="7.0")).auctions["auction_id"].tolist() == ["7"]


def test_ids_that_do_not_identify_auctions_are_asked_about():
    with pytest.raises(InputError, match="gives one auction_id to two different auctions"):
        ledger_of(NUMBERED.assign(auction_id="0"))
    afresh = site(1, 60).assign(auction_id=NUMBERED["auction_id"])
    assert outcomes(NUMBERED, afresh) == {"in conflict": 60}
    assert outcomes(NUMBERED, afresh, accept=True) == {"new": 60}
    one_product = DATED.assign(product="Kettle", retail_price=99.0)
    next_year = one_product.assign(date=DATED["date"] + pd.Timedelta(days=365), duration=afresh["duration"] + 0)
    assert "share only their id and product" in reconciled(one_product, next_year).questions[0]
    assert len(ledger_of(NUMBERED.assign(site="a"), NUMBERED.assign(site="b")).auctions) == 120


@pytest.mark.parametrize("history", [NUMBERED, DATED])
def test_known_rows_under_new_ids_never_count_twice(history):
    renumbered = history[30:].assign(auction_id="A" + history["auction_id"])
    assert "under other ids" in reconciled(history[:50], renumbered).questions[0]
    assert outcomes(history[:50], renumbered, accept=True) == {"known": 20, "new": 10}


def test_a_cancelled_auction_stays_out_until_a_later_export_has_it_back():
    cancelled = DATED[:50].assign(cancelled=lambda rows: rows.index == 20)
    assert len(ledger_of(DATED[:30], cancelled, DATED[10:40]).auctions) == 49
    assert len(ledger_of(DATED[:30], cancelled, DATED[10:]).auctions) == 60


@pytest.mark.parametrize("size", [100, 20_000])
@pytest.mark.parametrize("rounding", [1, 10])
def test_with_no_ids_or_times_an_overlap_is_a_question_and_chance_repeats_are_not(size, rounding):
    past, new = (
        site(seed, size).assign(duration=lambda x: np.ceil(x["duration"] / rounding) * rounding) for seed in (0, 1)
    )
    assert len(ledger_of(past, new.sort_values("duration")).auctions) == 2 * size
    with pytest.raises(InputError, match="would count twice"):
        ledger_of(past, pd.concat([past[size // 2 :], new[: size // 2]]).sample(frac=1, random_state=0))


def test_with_no_ids_or_times_a_small_overlap_is_caught_and_the_whole_history_is_known():
    auctions = site(0, 400)
    with pytest.raises(InputError, match="would count twice"):
        ledger_of(auctions[:200], auctions[190:])
    assert outcomes(auctions[:200], auctions) == {"known": 200, "new": 200}
    assert outcomes(auctions[:200], auctions[190:], allow_repeats=True) == {"new": 210}


@pytest.mark.parametrize("step", ["D", "h", "min"])
def test_a_busy_site_without_ids_loses_no_auction_where_exports_meet(step):
    times = pd.date_range("2026-03-01", periods=6000, freq="37s").floor(step)
    auctions = site(0, 6000, level=0.2).assign(date=times)
    assert outcomes(auctions[:3001], auctions[3001:]) == {"new": 2999}
    since = auctions[times >= times[2500]]
    assert len(reconciled(auctions[:3001], since).settled().auctions) == 6000


def test_a_site_that_is_named_late_is_the_same_site_or_a_question():
    assert ledger_of(DATED[:40], DATED[30:].assign(site="main")).sites == ["main"]
    with pytest.raises(InputError, match="Which site are they of"):
        ledger_of(DATED[:30], DATED[30:].assign(site="main"))
    for answer, sites in (("MAIN", ["main"]), ("old", ["old", "main"])):
        assert reconciled(DATED[:30], DATED[30:].assign(site="main"), history_site=answer).settled().sites == sites
    with pytest.raises(InputError, match="they are of 'a' and 'b'"):
        ledger_of(DATED[:40], DATED.assign(site=["a", "b"] * 30))
    with pytest.raises(InputError, match="names no site in 30 of its rows"):
        ledger_of(DATED.assign(site=[""] * 30 + ["main"] * 30))


@pytest.fixture(scope="module")
def model():
    return Forecaster(covariates=["day"]).fit(site(0).assign(day=["Sat", "Sun"] * 300, income_per_bid=0.45), VECTORS)


@pytest.mark.parametrize(
    ("factor", "size", "asked"), [(0.5, 5, 0), (0.5, 40, 0), (2, 40, 0), (0.1, 40, 1), (6, 200, 1)]
)
def test_only_bids_far_from_the_forecast_are_not_believed(model, factor, size, asked):
    for seed in (1, 2, 3):
        export = site(seed, size, level=1.5 * factor).assign(day="Sat")
        assert len(model.reconcile(export).questions) == asked
    assert not model.reconcile(export, accept=True).questions


def test_listings_are_read_as_the_books_spell_them_and_keep_as_much_of_their_fee(model):
    checked = model.check_listings(listing(product="RED KETTLE", day="sat", bid_fee=0.8))
    assert checked[["product", "day", "income_per_bid"]].to_numpy().tolist() == [["Red kettle", "Sat", 0.6]]


@pytest.mark.parametrize("saved", ["format_1", "format_2"])
def test_an_older_model_opens_whole_and_its_next_overlapping_updates_count_right(saved):
    old = Forecaster.load(TESTS / "auctions" / "forecaster" / saved)
    known = old.auctions.drop(columns="batch").sample(frac=1, random_state=0)
    new = known.sample(60, replace=True, random_state=0).assign(
        duration=known["duration"].max() + np.arange(1, 61), finished=True
    )
    new = new.assign(auction_id=[f"new {number}" for number in range(60)])
    if "date" in known:
        new["date"] = known["date"].max() + pd.to_timedelta(np.arange(1, 61), unit="h")
    export = pd.concat([known[-50:], new], ignore_index=True)
    export["auction_id"] = export["auction_id"].fillna(export.index.astype(str).to_series(export.index))
    ledger = old.reconcile(export[:80], accept=True).settled()
    assert len(ledger.auctions) == len(known) + 30
    assert (
        len(ledger.extended(check_export(export[20:], covariates=ledger.covariates), "x").auctions) == len(known) + 60
    )


def test_swoopos_configurations_stay_as_published(swoopo):
    assert (len(swoopo.configurations), swoopo.configurations["mislabelled"].sum()) == (1276, 80)
