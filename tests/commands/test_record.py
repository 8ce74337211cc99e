"""Forecasts kept by the verbs, and their record against sums taken straight from the files."""

import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from adapt_kedro.cli import adapt_kedro

MONDAY, WEEK = pd.Timestamp("2027-03-01"), pd.Timedelta(days=7)
TERMS = ["product", "retail_price", "bid_fee", "bid_increment"]


def run(line):
    result = CliRunner().invoke(adapt_kedro, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout) if "--json" in line else " ".join(result.stdout.split())


def record():
    return pd.DataFrame(run("record --json")["forecasts"])


def stored(name):
    return pd.read_parquet(f"data/record/{name}.parquet")


def write_weeks(auctions, a_week, weeks):
    """history.csv; then each week's export and schedule. Rows close at even steps, and week 0 starts on MONDAY."""
    position = np.arange(len(auctions)) - (len(auctions) - weeks * a_week)
    dates = MONDAY + pd.to_timedelta((position + 0.5) / a_week * 7, "D").round("s")
    auctions = auctions.assign(date=dates, auction_id=np.arange(len(auctions)))
    auctions[position < 0].to_csv("history.csv", index=False)
    for week in range(weeks):
        rows = auctions[position // a_week == week]
        rows.to_csv(f"week{week}.csv", index=False)
        rows[TERMS].value_counts().rename("quantity").to_csv(f"schedule{week}.csv")


def send(week, more=""):
    run(f"forecast schedule{week}.csv --from {MONDAY + week * WEEK:%F} --days 7 {more}")
    return json.loads(Path("data/forecast/total.json").read_text(encoding="utf-8"))


def test_four_weeks_of_bidoo(shared, tmp_path, monkeypatch):
    """Bidoo's auctions have no dates. These are made up: 150 rows a week, in the file's order."""
    monkeypatch.chdir(tmp_path)
    write_weeks(pd.read_csv(shared / "bidoo" / "auctions.csv.gz")[[*TERMS, "duration"]].tail(1000), 150, 4)
    run("train history.csv")
    sent, past = [], pd.read_csv("history.csv")
    for week in range(4):
        sent.append(send(week))
        run(f"update week{week}.csv")
    periods, items = record(), stored("items")
    assert periods["status"].tolist() == ["scored"] * 4
    for week, period in periods.iterrows():
        rows, item = pd.read_csv(f"week{week}.csv"), ["product", "retail_price"]
        taken = 0.14 * rows.groupby(item)["duration"].sum()
        assert (period["closed"], period["revenue_actual"]) == (150, pytest.approx(taken.sum()))
        assert period["revenue_forecast"] == pytest.approx(sent[week]["revenue_mean"])
        assert period["miss"] == pytest.approx(sent[week]["revenue_mean"] / taken.sum() - 1)
        ours = items[items["forecast"] == period["forecast"]].set_index(item).sort_index()
        assert ours["revenue_actual"].tolist() == pytest.approx(taken.tolist())
        simple = (0.14 * past.groupby(item).tail(50).groupby(item)["duration"].mean() * ours["auctions"]).dropna()
        assert ours["revenue_simple"][simple.index].tolist() == pytest.approx(simple.tolist())
        past = pd.concat([past, rows])
    page = (tmp_path / "data/train/report.html").read_text(encoding="utf-8")
    assert all(f"{taken:,.0f}" in page for taken in periods["revenue_actual"])


@pytest.fixture(scope="module")
def first_week_sent(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("record"))
        bids = np.random.default_rng(0).geometric([1 / 100, 1 / 200] * 120)
        goods = {"product": ["Kettle", "Drone"] * 120, "retail_price": [40, 90] * 120}
        write_weeks(pd.DataFrame(goods).assign(bid_fee=0.6, bid_increment=0.02, bids=bids), 40, 2)
        run("train history.csv")
        assert "No forecast has been kept" in run("record")
        return folder, send(0)


@pytest.fixture
def sent(first_week_sent, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(first_week_sent[0], tmp_path / "site"))
    return first_week_sent[1]


def test_a_forecast_outlives_a_retrain_and_a_rollback(sent, tmp_path, open_page):
    taken = 0.62 * pd.read_csv("week0.csv")["bids"].sum()
    assert f"The forecast for 1 to 7 March 2027 was {sent['revenue_mean']:,.0f}" in run("update week0.csv")
    # This history no longer holds the first week.
    run("train week1.csv")
    assert record()[["status", "revenue_actual"]].to_numpy().tolist() == [["scored", pytest.approx(taken)]]
    assert f"closed took {taken:,.0f}" in open_page(tmp_path / "site/data/record/report.html")
    run("rollback 1")
    assert record()[["status", "revenue_forecast"]].to_numpy().tolist() == [
        ["waiting", pytest.approx(sent["revenue_mean"])]
    ]


def test_the_last_forecast_made_in_time_stands(sent):
    send(0)
    send(0, "--set income_per_bid=0.3")
    run("update week0.csv")
    send(0)
    periods = record()
    assert periods["standing"].tolist() == ["replaced", "stands", "hindsight"]
    bids = pd.read_csv("week0.csv")["bids"].sum()
    assert periods["revenue_actual"].tolist() == pytest.approx([0.62 * bids, 0.32 * bids, 0.62 * bids])


def test_actual_is_what_closed_however_the_export_spells_it(sent):
    rows = pd.read_csv("week0.csv").assign(status="ended", product=lambda rows: rows["product"].str.upper())
    rows.loc[3, "bids"], rows.loc[5, "status"], rows.loc[7, "product"] = 0, "cancelled", "Teapot"
    rows.loc[[20, 21], ["status", "date"]] = "live", None
    rows.assign(site="main").to_csv("week0.csv", index=False)
    said, period = run("update week0.csv --history-site main"), stored("periods").iloc[0]
    by_status = 0.62 * rows.groupby("status")["bids"].sum()
    assert (period["closed"], period["revenue_actual"]) == (37, pytest.approx(by_status["ended"]))
    assert (period["running"], period["running_taken"]) == (2, pytest.approx(by_status["live"]))
    assert period["running_to_come"] > 0
    assert "It was for 40 auctions, and 37 closed" in said
    items = stored("items").set_index("product")
    assert items["auctions"].to_dict() == {"Kettle": 20, "Drone": 20, "Teapot": 0}
