"""plan, recommend and backtest, as an analyst runs them."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from markets import listing

from adapt_kedro import open_catalog
from adapt_kedro.cli import adapt_kedro

PRODUCTS = ["Kettle", "=Drill", "Lamp"]


def run(command, status=0):
    result = CliRunner().invoke(adapt_kedro, shlex.split(command), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return json.loads(result.stdout) if "--json" in command else result.output


@pytest.fixture(scope="module")
def here(tmp_path_factory):
    generator, folder = np.random.default_rng(0), tmp_path_factory.mktemp("advice")
    item, step = generator.integers(3, size=600), generator.choice([0.06, 0.12], 600)
    mean = np.array([250, 150, 40])[item] * np.where(step == 0.06, 1.6, 1)
    date = (pd.Timestamp("2026-01-05") + pd.to_timedelta(np.arange(600) * 56 // 600, "D")).to_numpy()
    history = listing(
        product=np.array(PRODUCTS)[item], bid_increment=step, bids=generator.geometric(1 / mean), date=date
    )
    history.to_csv(folder / "history.csv", index=False)
    own = {"SKU": ["007", "008", "009"], "Max": ["", "8", ""], "held_by": "Ann"}
    listing(product=PRODUCTS, cost=80.125, **own).to_csv(folder / "candidates.csv", index=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        run("train history.csv")
        yield folder


def test_a_plan_has_one_total_on_its_page_in_its_workbook_and_in_a_forecast_of_its_file(here, open_page):
    total = run("plan candidates.csv --budget 4000 --json")
    table = open_catalog().load("plan.quantities")
    assert table["quantity"].tolist()[1:] == [8, 0]
    assert table[["held_by", "SKU", "held_by (yours)"]].iloc[1].tolist() == ["your most", "008", "Ann"]
    assert total["cost"] <= 4000

    again = run("forecast data/plan/schedule.csv --days 7 --json")
    for figure in ("auctions", "profit_mean", "profit_p10", "profit_p90", "loss_probability"):
        assert again[figure] == pytest.approx(total[figure], rel=0.01)
    book = pd.read_excel("data/plan/plan.xlsx", None, engine="calamine")
    summary = book["Summary"].set_index("Summary")["Value"]
    assert book["Listings"]["Profit on the whole quantity"].sum() == pytest.approx(total["profit_mean"])
    assert summary["Expected profit"] == pytest.approx(total["profit_mean"], abs=0.005)
    answer = (
        f"Run {total['auctions']} auctions in the next 7 days, for an expected profit of {total['profit_mean']:,.0f}"
    )
    assert answer in open_page(here / "data/plan/report.html")


def test_a_plan_with_no_room_says_so(here):
    assert "Run none of these candidates in the next 7 days" in run("plan candidates.csv --budget 0")
    assert "--auctions N" in run("plan candidates.csv --auctions -1", status=1)


def test_recommend_gives_each_listing_one_action(here, open_page):
    summary = run("recommend candidates.csv --json")
    assert summary["actions"] == {"switch": 2, "drop": 1, "trial": 0, "keep": 0}
    rows = pd.read_excel("data/recommend/recommendations.xlsx", engine="calamine")
    assert rows["New rule"].fillna("").tolist() == ["0.60 / 0.06", "0.60 / 0.06", ""]
    assert rows["Gain on the whole quantity"].sum() == pytest.approx(summary["gain"])
    assert "under every rule that you have run: Lamp" in open_page(here / "data/recommend/report.html")


@pytest.mark.parametrize("paper", [False, True])
def test_a_backtest_answers_in_money_and_scores_methods_only_if_asked(here, paper):
    asked = "backtest.methods=[GT1],backtest.protocols=[time]," * paper
    result = run(f"backtest history.csv --params {asked}compute.workers=1,money_backtest.stretches=2 --json")
    assert result["verdict"].startswith(f"The {result['auctions']} auctions of 19 February to 1 March 2026 took")
    assert open_catalog().load("backtest.scores").empty != paper
    assert len(run("models --json")["models"]) == 1
