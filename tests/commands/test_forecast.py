"""The verb `forecast`, on the files in tests/cases."""

import json
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from adapt_kedro import Forecaster, forecast_total, read_listings
from adapt_kedro.auctions.reports.glossary import TERMS
from adapt_kedro.cli import adapt_kedro

ROOT = Path(__file__).parents[2]


def run(line, status=0):
    result = CliRunner().invoke(adapt_kedro, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return json.loads(result.stdout) if "--json" in line else " ".join(result.output.split())


def stored(name):
    return pd.read_parquet(f"data/forecast/{name}.parquet")


@pytest.fixture(scope="module", autouse=True)
def here(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(shutil.copytree(ROOT / "tests" / "cases", tmp_path_factory.mktemp("forecast") / "exports"))
        run("train history.csv")
        yield Path.cwd()


def known(**columns):
    """Listings of the history's first products."""
    rows = pd.read_csv("history.csv").drop_duplicates("product")[
        ["product", "retail_price", "bid_fee", "bid_increment"]
    ]
    return rows.head(max(map(len, columns.values()))).assign(**columns)


def test_page_workbook_json_and_python_give_one_total(here, open_page):
    total = run("forecast listings.csv --days 7 --json")
    in_python = forecast_total(Forecaster.load("data/train/model"), read_listings("listings.csv"), days=7).iloc[0]
    assert {name: total[name] for name in in_python.index} == pytest.approx(in_python.to_dict())
    page = open_page(here / "data/forecast/report.html")
    assert f"These 54 auctions should bring in about {total['revenue_mean']:,.0f} over 7 days." in page
    assert all(text in page for text in ("00417", "电饭煲", "0.60 / 0.02", "no product like", "cannot show"))
    sheets = pd.read_excel("data/forecast/forecasts.xlsx", None, dtype={"SKU": str}, engine="calamine")
    for name in ("Revenue", "Profit"):
        expected = pytest.approx(total[f"{name.lower()}_mean"], abs=0.005)
        assert sheets["Listings"][f"{name}, whole quantity"].sum() == expected
        assert sheets["Summary"].set_index("Summary")["Value"][name] == expected
    typed = pd.read_csv("listings.csv", dtype=str)["SKU"].tolist()
    assert sheets["Listings"]["SKU"].tolist() == typed == stored("forecasts")["SKU"].tolist()
    assert stored("explanations")["duration_mean"].tolist() == pytest.approx(
        stored("forecasts")["duration_mean"].tolist(), rel=1e-3
    )


def test_the_biggest_loser_is_that_of_the_whole_quantity():
    (rows := known(quantity=[1, 20, 1], cost=[9000, 3000, 1])).to_csv("losers.csv", index=False)
    assert f"The biggest loser is {rows['product'].iloc[1]}" in run("forecast losers.csv")


def test_a_live_export_is_its_live_auctions_the_worst_first(here):
    rows = known(status=["live", "live", "ended"], bids=[310, 12, 500], cost=[1, 9000, 1])
    rows.to_csv("now.csv", index=False)
    said = run("forecast now.csv --next-bids 20")
    assert "These 2 live auctions should" in said
    assert "Left out: 1 row" in said
    assert said.index(rows["product"].iloc[1]) < said.index(rows["product"].iloc[0])
    assert (stored("forecasts")["duration_p10"] >= [310, 12]).all()
    assert "ends within 20 bids" in (here / "data/forecast/report.html").read_text(encoding="utf-8")


def test_an_unused_column_that_looks_like_a_cost_is_named():
    known(**{"Landed cost per piece": [10.5, 20]}).to_csv("landed.csv", index=False)
    assert '--column "cost=Landed cost per piece"' in run("forecast landed.csv")
    assert "After costs of 30.50," in run('forecast landed.csv --column "cost=Landed cost per piece"')


def test_a_what_if_is_the_first_sentence():
    known(quantity=[10, 10]).to_csv("week_ahead.csv", index=False)
    said = run("forecast week_ahead.csv --from 2027-03-29 --what-if bid_fee=0.66")
    change = json.loads(Path("data/forecast/total.json").read_text(encoding="utf-8"))["what_if"]
    assert change["revenue_change_p10"] < change["revenue_change"] < change["revenue_change_p90"]
    assert said.index("With bid fee 0.66, revenue from 29 March to 4 April 2027") < said.index("These 20 auctions")
    assert "All of this rests on theory" in said
    assert not list(Path("data/record").glob("forecasts/*"))


def test_a_schedule_of_no_auctions():
    known(quantity=[0, 0]).to_csv("idle.csv", index=False)
    assert "No auction is to run" in run("forecast idle.csv --from 2027-03-01 --what-if bid_fee=1")


@pytest.mark.parametrize(
    ("flags", "message"),
    [("--from 1/3/2027", "no date of the form"), ("--days 0", "forecast.days"), ("--from 2027-03-01", "listing 2, on")],
)
def test_a_period_that_cannot_be_meant_is_refused(flags, message):
    known(date=["2027-03-07", "2027-03-08"]).to_csv("dated.csv", index=False)
    assert message in run(f"forecast dated.csv {flags}", status=1)


def test_the_docs_show_the_pages_glossary():
    shown = (ROOT / "docs" / "glossary.md").read_text().splitlines()
    assert [line for line in shown if line.startswith("- ")] == [
        f"- **{word}**: {text}" for word, text in TERMS.items()
    ]
