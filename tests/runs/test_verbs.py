"""The analyst's week, by the plain commands, on the files in tests/cases."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from adapt_kedro import Forecaster, forecast_total, open_catalog, read_listings
from adapt_kedro.cli import VERBS, adapt_kedro

ROOT = Path(__file__).parents[2]
CASES = ROOT / "tests" / "cases"
RULE = "--set bid_fee=0.6 --set bid_increment=0.02"


def installed(folder, line):
    command = Path(sys.executable).with_name("adapt-kedro")
    return subprocess.run([command, *shlex.split(line)], cwd=folder, capture_output=True, encoding="utf-8")


def run(line, status=0):
    """In this process, which saves a second a command."""
    result = CliRunner().invoke(adapt_kedro, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stderr if status else json.loads(result.stdout) if "--json" in line else result.stdout


def stored(name):
    return open_catalog(data_dir="data").load(name)


@pytest.fixture(scope="module")
def week(tmp_path_factory):
    """The folder in which the README's commands ran, and what each printed."""
    folder, printed = shutil.copytree(CASES, tmp_path_factory.mktemp("week") / "my exports"), {}
    block = re.search(r"```sh\n(adapt-kedro train .*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    for line in block.splitlines():
        arguments = shlex.split(line, comments=True)[1:]
        done = installed(folder, shlex.join(arguments))
        assert done.returncode == 0, done.stderr
        printed[arguments[0]] = " ".join(done.stdout.split())
    return folder, printed


@pytest.fixture
def here(week, tmp_path, monkeypatch):
    """A copy of that folder, whose model is that of history.csv again."""
    monkeypatch.chdir(shutil.copytree(week[0], tmp_path / "exports"))
    return Path.cwd()


def test_the_readmes_week(week, here):
    printed = week[1]
    assert "300 auctions, 5 of them still running" in printed["train"]
    assert "These 54 auctions should bring in" in printed["forecast"]
    assert "now has 340. Of the other rows, 5 finished a running auction and 45 told nothing new" in printed["update"]
    assert re.search(r"1 .* history.csv \[\w+\] \* 2 .* history.csv \[\w+\] \+ week.csv", printed["models"])
    assert "now version 1" in printed["rollback"]
    assert len(Forecaster.load("data/train/model").auctions) == 300
    assert run("rollback 2 --json")["version"] == 2
    assert [model["current"] for model in run("models --json")["models"]] == [False, True]
    assert Forecaster.load("data/train/model").auctions["finished"].tolist() == [True] * 340


def test_the_weeks_reports_answer_first(here, open_page):
    new = pd.read_csv("week.csv").query("auction_id > 'A0300'")
    assert f"The actual revenue was {0.62 * new['bids'].sum():,.0f}" in open_page(here / "data/train/report.html")
    page, total = open_page(here / "data/forecast/report.html"), stored("forecast.total_json")
    assert f"should bring in about {total['revenue_mean']:,.0f}" in page
    assert all(text in page for text in ("00417", "电饭煲", "0.60 / 0.02", "no product like"))


def test_listings_come_back_as_they_went_in_and_json_is_alone_on_stdout(here):
    done = installed(here, "forecast listings.csv --json --quiet")
    total, forecasts = json.loads(done.stdout), stored("forecasts")
    assert done.stderr == ""
    assert total["auctions"] == 54
    assert total["revenue_mean"] == pytest.approx(forecasts["revenue_mean"] @ forecasts["quantity"])
    in_python = forecast_total(Forecaster.load("data/train/model"), read_listings("listings.csv")).iloc[0]
    assert {name: total[name] for name in in_python.index} == pytest.approx(in_python.to_dict())
    typed = pd.read_csv("listings.csv", dtype=str)["SKU"].tolist()
    assert (
        pd.read_excel("data/forecast/forecasts.xlsx", dtype=str, engine="calamine")["SKU"].tolist()
        == typed
        == list(forecasts["SKU"])
    )


def test_an_impossibly_long_auction_is_named_and_moves_no_other_product(here):
    listings = pd.read_csv("history.csv").drop_duplicates("product").iloc[1:]
    before = stored("model").predict(listings).mean()
    assert run("train outlier.csv --json")["too_long"] == 1
    assert stored("train.too_long")["row"].tolist() == [2]
    assert "1,000,000 bids on" in stored("train.report")
    np.testing.assert_allclose(stored("model").predict(listings).mean(), before, rtol=0.05)


def test_an_impossibly_long_auction_is_no_part_of_the_actual_revenue(here):
    rows = pd.read_csv("week.csv").query("auction_id > 'A0300'")
    rows.assign(bids=[1_000_000, *rows["bids"][1:]]).to_csv("slip.csv", index=False)
    assert run("update slip.csv --json")["check"]["revenue_actual"] == pytest.approx(0.62 * rows["bids"][1:].sum())


def test_a_history_in_which_nothing_has_ended_stops(here):
    assert "No auction has ended" in run("train unfinished.csv", status=1)
    assert len(run("models --json")["models"]) == 2


def test_a_heavy_tail_is_learned(here):
    run("train heavy_tail.csv")
    run("forecast heavy_tail.csv")
    forecasts = stored("forecasts")
    assert (forecasts["duration_p50"] / forecasts["retail_price"]).median() == pytest.approx(0.35, rel=0.2)
    assert (forecasts["duration_p90"] / forecasts["retail_price"]).median() == pytest.approx(10.8, rel=0.2)


def test_a_live_export_is_forecast_as_live(here, open_page):
    run("forecast live.csv --next-bids 20")
    forecasts = stored("forecasts")
    assert (forecasts["duration_p10"] >= [310, 12]).all()
    assert forecasts["ending_soon_probability"].between(0.01, 0.99).all()
    assert "ends within 20 bids" in open_page(here / "data/forecast/report.html")


def test_files_as_people_save_them(here):
    assert run("forecast markup_header.csv --json")["revenue_mean"] > 0
    assert run("recommend merged_cells.xlsx --json")["listings"] == 2
    assert stored("recommend.listings")["fixed_price"].tolist() == [49, 49]
    run("train narrow_space_times.csv")
    assert stored("model").auctions["date"].astype(str).tolist() == ["2024-01-31 10:00:00", "2024-02-01 21:15:00"]


def test_a_missing_column_is_given_once(here):
    assert "--set NAME=VALUE" in run("train no_rule_columns.csv", status=1)
    assert run(f"train no_rule_columns.csv {RULE} --json")["auctions"] == len(pd.read_csv("no_rule_columns.csv"))
    pd.read_csv("listings.csv").drop(columns=["Bid fee", "Bid increment"]).to_csv("bare.csv", index=False)
    run("forecast bare.csv --set bid_increment=0.05")
    assert stored("forecasts")[["bid_fee", "bid_increment"]].drop_duplicates().to_numpy().tolist() == [[0.6, 0.05]]


def test_an_update_reads_its_export_as_the_last_one_was_read(here):
    rows = pd.read_csv("history.csv").assign(timer=[5, 10] * 150, retail_price=lambda rows: rows["retail_price"] * 100)
    bare = rows.drop(columns=["bid_fee", "bid_increment"]).rename(columns={"bids": "Clicks"})
    bare[:100].to_csv("1.csv", index=False)
    bare[100:200].to_csv("2, ${week} #2.csv", index=False)
    rows[200:].assign(bid_fee=0.75).to_csv("3.csv", index=False)
    options = "--column duration=Clicks --covariate timer --price-unit cents --order newest_first"
    run(f"train 1.csv {RULE} {options} --set date=2024-01-01")
    run("update '2, ${week} #2.csv'")
    # The file's own columns outrank what was remembered, and a constant that they replace is not used again.
    run("update 3.csv")
    seen = stored("model").auctions
    assert seen["retail_price"].tolist() == pytest.approx(pd.read_csv("history.csv")["retail_price"].tolist())
    assert seen["bid_fee"].tolist() == [0.6] * 200 + [0.75] * 100
    assert seen["timer"].tolist() == rows["timer"].tolist()
    assert seen["date"].notna().sum() == 100
    bare[:5].to_csv("4.csv", index=False)
    assert "no column for bid_fee" in run("update 4.csv", status=1)


def test_one_sites_constants_are_never_taken_for_anothers(here):
    rows = pd.read_csv("no_rule_columns.csv")
    for part in range(3):
        rows[part::3].to_csv(f"{part}.csv", index=False)
    run(f"train 0.csv --set site=UK {RULE}")
    assert "no column for bid_fee" in run("update 1.csv --set site=DE", status=1)
    run("update 1.csv --set site=DE --set bid_fee=0.5 --set bid_increment=0.01")
    assert "no column for bid_fee" in run("update 2.csv", status=1)
    run("update 2.csv --set site=UK")
    assert stored("model").auctions.groupby("site")["bid_fee"].agg(set).to_dict() == {"UK": {0.6}, "DE": {0.5}}


def test_rows_without_ids_are_added_twice_only_on_request(here):
    for name in ("history", "week"):
        pd.read_csv(f"{name}.csv").drop(columns="auction_id").to_csv(f"{name}.csv", index=False)
    assert run("train history.csv --json")["check"] is None
    assert "--allow-repeats" in run("update week.csv", status=1)
    assert run("update week.csv --allow-repeats --json")["auctions"] == 390
    assert "already seen" in run(f"update {shutil.copy('week.csv', 'renamed.csv')}", status=1)


def test_an_update_says_where_the_market_has_drifted(here, open_page):
    later = pd.read_csv("history.csv").query("finished == 'yes'").assign(auction_id=lambda rows: rows.index)
    later.loc[later["product"] == "Robot vacuum", "bids"] *= 6
    later.to_csv("later.csv", index=False)
    assert run("update later.csv --json")["drifted"]
    assert re.search(r"drifted: .*longer for Robot vacuum", open_page(here / "data/train/report.html"))


def test_a_backtest_leaves_the_model_alone(here):
    small = "compute.workers=1,infernet.epochs=2,mdn.epochs=2"
    result = run(f"backtest history.csv --order oldest_first --params {small} --json")
    assert result["auctions"] > 0
    assert result["data"].startswith("history.csv")
    assert len(run("models --json")["models"]) == 2


@pytest.mark.parametrize("verb", [verb.name for verb in VERBS])
def test_every_verb_has_help_and_needs_its_file(verb, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "--json" in run(f"{verb} --help")
    if verb not in ("models", "rollback"):
        assert "Missing argument" in run(verb, status=2)
        assert "is empty" in run(f"{verb} ''", status=1)
