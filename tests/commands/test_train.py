"""Training, and the options that an update remembers, by the plain commands on the files in tests/cases."""

import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from adapt_kedro import forecast_revenue, open_catalog
from adapt_kedro.cli import adapt_kedro

CASES = Path(__file__).parents[1] / "cases"
RULE = "--set bid_fee=0.6 --set bid_increment=0.02"


def run(line, status=0):
    """In this process, which saves a second a command."""
    result = CliRunner().invoke(adapt_kedro, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stderr if status else json.loads(result.stdout) if "--json" in line else result.stdout


def stored(name):
    return open_catalog(data_dir="data").load(name)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = shutil.copytree(CASES, tmp_path_factory.mktemp("train") / "my exports")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert "300 auctions, 5 of them still running" in run("train history.csv")
    return folder


@pytest.fixture(autouse=True)
def here(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(trained, tmp_path / "exports"))
    return Path.cwd()


def test_an_impossibly_long_auction_is_named_and_moves_no_other_product():
    listings = pd.read_csv("history.csv").drop_duplicates("product").iloc[1:]
    before = stored("model").predict(listings).mean()
    assert run("train outlier.csv --json")["too_long"] == 1
    assert stored("train.too_long")["row"].tolist() == [2]
    assert "1,000,000 bids on" in stored("train.report")
    np.testing.assert_allclose(stored("model").predict(listings).mean(), before, rtol=0.05)


def test_an_impossibly_long_auction_is_no_part_of_the_actual_revenue():
    rows = pd.read_csv("week.csv").query("auction_id > 'A0300'")
    rows.assign(bids=[1_000_000, *rows["bids"][1:]]).to_csv("slip.csv", index=False)
    assert run("update slip.csv --json")["check"]["revenue_actual"] == pytest.approx(0.62 * rows["bids"][1:].sum())


def test_a_history_in_which_nothing_has_ended_stops():
    assert "No auction has ended" in run("train unfinished.csv", status=1)
    assert len(run("models --json")["models"]) == 1


def test_a_heavy_tail_is_learned():
    run("train heavy_tail.csv")
    forecasts = forecast_revenue(stored("model"), pd.read_csv("heavy_tail.csv").assign(quantity=0))
    assert (forecasts["duration_p50"] / forecasts["retail_price"]).median() == pytest.approx(0.35, rel=0.2)
    assert (forecasts["duration_p90"] / forecasts["retail_price"]).median() == pytest.approx(10.8, rel=0.2)


def test_a_missing_column_is_given_once():
    assert "--set bid_fee=VALUE" in run("train no_rule_columns.csv", status=1)
    assert run(f"train no_rule_columns.csv {RULE} --json")["auctions"] == len(pd.read_csv("no_rule_columns.csv"))
    pd.read_csv("listings.csv").drop(columns=["Bid fee", "Bid increment"]).to_csv("bare.csv", index=False)
    run("forecast bare.csv --set bid_increment=0.05")
    assert stored("forecasts")[["bid_fee", "bid_increment"]].drop_duplicates().to_numpy().tolist() == [[0.6, 0.05]]


def test_an_update_reads_its_export_as_the_last_one_was_read():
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


def test_one_sites_constants_are_never_taken_for_anothers():
    rows = pd.read_csv("no_rule_columns.csv")
    for part in range(3):
        rows[part::3].to_csv(f"{part}.csv", index=False)
    run(f"train 0.csv --set site=UK {RULE}")
    assert "no column for bid_fee" in run("update 1.csv --set site=DE", status=1)
    run("update 1.csv --set site=DE --set bid_fee=0.5 --set bid_increment=0.01")
    assert "no column for bid_fee" in run("update 2.csv", status=1)
    run("update 2.csv --set site=UK")
    assert stored("model").auctions.groupby("site")["bid_fee"].agg(set).to_dict() == {"UK": {0.6}, "DE": {0.5}}


def test_an_update_says_where_the_market_has_drifted(here, open_page):
    later = pd.read_csv("history.csv").query("finished == 'yes'").assign(auction_id=lambda rows: rows.index)
    later["bids"] = later["bids"] * np.where(later["product"] == "Robot vacuum", 5, 1) + 1
    later.to_csv("later.csv", index=False)
    assert run("update later.csv --json")["drifted"]
    assert re.search(r"drifted: .*longer for Robot vacuum", open_page(here / "data/train/report.html"))


def test_training_afresh_holds_only_the_new_auctions_against_the_model_before():
    pd.concat([pd.read_csv("history.csv"), pd.read_csv("week.csv")]).to_csv("all.csv", index=False)
    summary = run("train all.csv --json")
    assert (summary["auctions"], summary["repeated"], summary["check"]["auctions"]) == (340, 50, 40)


def test_rows_without_ids_or_times_are_added_twice_only_on_request():
    for name in ("history", "week"):
        pd.read_csv(f"{name}.csv").drop(columns="auction_id").to_csv(f"{name}.csv", index=False)
    assert run("train history.csv --json")["check"] is None
    asked = run("update week.csv", status=1)
    assert "would count twice" in asked
    assert "allow" not in asked
    assert run("update week.csv --allow-repeats --json")["auctions"] == 390


def test_a_status_is_explained_once():
    rows = pd.read_csv("history.csv").rename(columns={"finished": "status"})
    rows["status"] = rows["status"].map({"yes": "settled", "no": "live"})
    rows[:100].to_csv("1.csv", index=False)
    rows[100:].to_csv("2.csv", index=False)
    assert "--status settled=MEANING" in run("train 1.csv", status=1)
    run("train 1.csv --status settled=ended")
    assert run("update 2.csv --json")["running"] == 5
