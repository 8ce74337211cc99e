"""Updates and rollbacks by the plain commands, on the files in tests/cases/books."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from adapt_kedro import Forecaster, open_catalog
from adapt_kedro.cli import adapt_kedro

CASES = Path(__file__).parents[1] / "cases"


def run(line, status=0):
    result = CliRunner().invoke(adapt_kedro, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stderr if status else json.loads(result.stdout) if "--json" in line else result.stdout


def stored(name):
    return open_catalog(data_dir="data").load(name)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = shutil.copytree(CASES / "books", tmp_path_factory.mktemp("books") / "my exports")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        run("train history.csv")
    return folder


@pytest.fixture(autouse=True)
def here(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(trained, tmp_path / "exports"))
    return Path.cwd()


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("float_ids.csv", {"auctions": 240, "repeated": 60}),
        ("capitals.csv", {"auctions": 240, "products": 6, "corrected": 0}),
        ("site_added.csv", {"auctions": 240, "sites": ["main"]}),
        ("corrections.csv", {"auctions": 240, "corrected": 5}),
    ],
)
def test_an_overlap_counts_once_however_it_is_spelt(file, expected):
    summary = run(f"update {file} --json")
    assert {name: summary[name] for name in expected} == expected
    assert summary["check"]["auctions"] == (stored("train.reconciliation")["outcome"] == "new").sum() == 40


@pytest.mark.parametrize(
    ("file", "question", "answer", "auctions"),
    [
        ("reused_ids.csv", "50 of the ids .* belong to other auctions", "--accept", 250),
        ("cents.csv", "price_unit", "--price-unit cents", 240),
        ("tenfold.csv", "times the bids that the model expects", "--accept", 240),
    ],
)
def test_a_question_changes_nothing_until_it_is_answered(file, question, answer, auctions):
    asked = run(f"update {file} --quiet", status=1)
    assert re.search(question, asked)
    assert answer.split()[0] in asked
    assert "allow" not in asked
    assert len(Forecaster.load("data/train/model").auctions) == 200
    summary = run(f"update {file} {answer} --json")
    assert (summary["auctions"], summary["configurations"]) == (auctions, 6)


def test_rows_in_conflict_can_be_set_aside_and_are_listed():
    assert run("update reused_ids.csv --set-aside --json")["auctions"] == 200
    assert stored("train.reconciliation").query("outcome == 'in conflict'")["row"].tolist() == list(range(62, 112))


def test_cancelled_auctions_are_withdrawn_and_actual_means_money_taken():
    summary = run("update cancelled.csv --json")
    assert (summary["auctions"], summary["withdrawn"], summary["taken_out"]) == (231, 9, 1)
    bids = pd.read_csv("cancelled.csv").groupby("status")["bids"].sum()
    taken = 0.62 * bids["ended"] + 0.6 * bids["live"]
    assert summary["check"]["revenue_actual"] == pytest.approx(taken)
    page = stored("train.report")
    assert f"was {taken:,.0f}. The 2 still running may bring {summary['check']['revenue_to_come']:,.0f} more" in page


def test_an_auction_with_no_bid_earns_nothing_and_income_per_bid_is_remembered():
    summary = run("update no_bids.csv --set income_per_bid=0.4 --json")
    assert (summary["auctions"], summary["no_bids"]) == (240, 5)
    assert summary["check"]["revenue_actual"] == pytest.approx(0.42 * pd.read_csv("no_bids.csv")["bids"].sum())
    run("forecast listings.csv")
    rows = stored("forecasts")
    assert rows["revenue_mean"].tolist() == pytest.approx(0.42 * rows["duration_mean"])
    sold = (rows["revenue_mean"] - rows["expected_profit"]) / pd.read_csv("listings.csv")["Supplier cost"]
    assert sold.between(0.85, 0.999).all()


def test_the_same_auctions_on_another_clock_are_refused_as_repeats():
    run("train berlin.csv")
    for file in ("utc.csv", "no_seconds.csv"):
        assert "All 200 auctions" in run(f"update {file}", status=1)
    assert "already seen" in run(f"update {shutil.copy('berlin.csv', 'renamed.csv')}", status=1)


def test_a_stray_byte_garbles_no_other_row():
    run("train stray_byte.csv")
    assert set(stored("model").auctions["product"]) == {"Café grinder", "Théière"}


def test_long_ids_stay_exact_and_odd_columns_do_no_harm():
    ids = ["1234567890123456789", "1234567890123456790", "", "7"]
    run("train long_ids.parquet")
    assert stored("model").auctions["auction_id"].tolist() == ids
    run("forecast long_ids.parquet")
    written = pd.read_csv("data/forecast/forecasts.csv", dtype=str, keep_default_na=False)
    assert written["auction_id"].tolist() == ids


def test_the_supplier_cost_is_the_cost_and_a_late_site_column_changes_no_forecast():
    plain = run("forecast listings.csv --json")
    assert stored("forecasts")["cost"].tolist() == pd.read_csv("listings.csv")["Supplier cost"].tolist()
    pd.read_csv("listings.csv").assign(site="main", product=lambda x: x["product"].str.upper()).to_csv("named.csv")
    assert run("forecast named.csv --json")["revenue_mean"] == pytest.approx(plain["revenue_mean"])


def test_a_market_that_halves_is_learned_and_the_page_says_how_far():
    later = pd.read_csv("history.csv").drop(columns="auction_id")
    later.assign(bids=later["bids"] // 2 + 1, date=pd.to_datetime(later["date"]) + pd.Timedelta(days=50)).to_csv(
        "x.csv"
    )
    printed = " ".join(run("update x.csv").split())
    market = stored("train.check").iloc[0]
    change = 1 - market["revenue_forecast_now"] / market["revenue_forecast"]
    assert "auctions lasted shorter than expected" in printed
    assert f"forecast for the same auctions is {change:.0%} lower" in printed
    assert change > 0.3


def test_after_a_rollback_no_page_describes_the_abandoned_model_as_current(here):
    def out_of_date():
        pages = (here / "data").glob("*/report.html")
        return {page.parent.name: page.read_text(encoding="utf-8").count("Out of date.") for page in pages}

    run("update corrections.csv")
    run("forecast listings.csv")
    as_written = stored("train.report")
    assert "now version 1" in run("rollback")
    assert len(Forecaster.load("data/train/model").auctions) == 200
    assert out_of_date() == {"train": 1, "forecast": 1}
    assert run("rollback 2 --json")["version"] == 2
    assert out_of_date() == {"train": 0, "forecast": 0}
    assert stored("train.report") == as_written
    assert [model["current"] for model in run("models --json")["models"]] == [False, True]
