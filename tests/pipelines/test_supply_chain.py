import json
import re

import numpy as np
import pandas as pd
import pytest

from adapt_kedro.errors import InputError
from adapt_kedro.supply_chain.experiments import tournaments
from adapt_kedro.supply_chain.experiments.user_games import FORECASTER, SCORED, Forecasting, load_games
from adapt_kedro.supply_chain.forecaster.model import PriceForecaster
from adapt_kedro.supply_chain.prediction import ensemble
from adapt_kedro.supply_chain.prediction.predictors import METHODS

TINY = {"warm_up_games": 2, "group_games": 2, "final_games": 3, "profit_games": 2, "folds": 2, "draws": 1}
ODD_NAME = "<script>$x^$</script>"


@pytest.fixture(scope="module")
def simulated(run_kedro, tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    played, play = {}, tournaments.play

    def play_or_reuse(fixture, predictor):
        """The wiring needs 22 games but not 22 different ones."""
        kind = fixture.altered or ("3" if fixture.name == "2-1" else fixture.name[-1])
        if kind not in played:
            played[kind] = play(fixture, predictor)
        return played[kind]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tournaments, "play", play_or_reuse)
        patch.setattr(ensemble, "MOST_EPOCHS", 1)
        run_kedro("supply_chain", folder, {f"supply_chain.small.{name}": value for name, value in TINY.items()})
    return folder / "supply_chain"


def write_games(folder, simulated, last_days):
    """The opening of some simulated games, as a user's files. The last gets an awkward name."""
    folder.mkdir()
    for name in ("prices", "requests"):
        table = pd.read_parquet(simulated / f"{name}.parquet").astype({"game": str})
        table = table[table["day"] <= table["game"].map(last_days)].drop(columns=["data", "group"])
        table.replace({"game": {list(last_days)[-1]: ODD_NAME}}).to_csv(folder / f"{name}.csv", index=False)
    return folder


def headline_numbers(results):
    """Also checks that every stored table ends with `data`, and that MLflow would take the numbers' names."""
    assert {pd.read_parquet(path).columns[-1] for path in results.glob("*.parquet")} == {"data"}
    metrics = json.loads((results / "metrics.json").read_text())
    assert all(re.fullmatch(r"\w+", name) and isinstance(value, float) for name, value in metrics.items())
    return metrics


def test_the_experiments_run_and_every_table_says_that_it_is_simulated(simulated, open_page):
    tables = {path.stem: pd.read_parquet(path) for path in simulated.glob("*.parquet")}
    assert all(set(table["data"]) == {"simulated games"} for table in tables.values())
    methods = tables["scores"].groupby("experiment")["method"].agg(set)
    assert methods["learning curve"] == set(METHODS)
    assert methods["adaptation"] == methods["far adaptation"] == {"fixed", "learned", "mixed", "old stacked", "stacked"}
    assert tables["scores"]["rms"].between(0.02, 0.3).all()
    assert len(tables["profit_lost"].dropna()) == 15
    assert set(tables["claims"].query("experiment == 'worth'")["verdict"]) <= {"holds", "fails"}
    assert headline_numbers(simulated)["claims_that_hold"] == (tables["claims"]["verdict"] == "holds").sum()
    page = open_page(simulated / "report.html")
    assert all(title in page for title in ("Figure 3", "Table 4", "Figures 4 and 5", "Table 6"))
    assert all(page.index(claim) < page.index("Figure 3") for claim in tables["claims"]["claim"])


def test_a_users_games_are_scored_and_one_in_progress_is_forecast(run_kedro, simulated, tmp_path, open_page):
    games = write_games(tmp_path / "games", simulated, {"1-1": 25, "1-2": 25, "2-1": 8})
    run_kedro("price_forecast", tmp_path, {"games_dir": games})
    results = tmp_path / "price_forecast"

    scores = pd.read_parquet(results / "scores.parquet")
    assert scores["method"].tolist() == list(SCORED)
    assert (scores["test_games"] == 2).all()
    latest = pd.read_csv(results / "forecasts.csv").query("game == @ODD_NAME and day == 8")
    assert latest["forecast_day"].tolist() == [18] * 16
    assert latest["forecast_price"].between(1000, 3000).all()

    curves = pd.read_parquet(results / "acceptance_curves.parquet").query("game == @ODD_NAME")
    assert curves.groupby(["product", "days_ahead"])["win_chance"].diff().max() <= 1e-12
    # The area under a curve is the mean price to beat, which moves by nine tenths of the change from day 1 to day 10.
    area = curves.pivot_table("win_chance", "product", "days_ahead", aggfunc="sum") / 100
    change = pd.read_parquet(results / "predictions.parquet").query("game == @ODD_NAME and day == 8")[FORECASTER]
    np.testing.assert_allclose(area[10] - area[1], 0.9 * change, atol=0.02)
    page = open_page(results / "report.html")
    assert ODD_NAME in page
    assert "not a blind test" in page
    assert headline_numbers(results)["rms"] == scores.set_index("method")["rms"][FORECASTER]

    kept = PriceForecaster.load(results / "model")
    assert kept.games == ["1-1", "1-2"]
    again = kept.predict(*(pd.read_csv(games / f"{name}.csv") for name in ("prices", "requests")))
    np.testing.assert_allclose(again.query("game == @ODD_NAME and day == 8")["change"], change, atol=1e-6)
    assert set(pd.read_parquet(results / "learning_curve.parquet")["training_games"]) == {0, 1}


@pytest.mark.parametrize(("last_day", "methods", "words"), [(8, 0, "could not be checked"), (25, 3, "On your 1 game ")])
def test_no_labelled_game_or_one_is_enough(run_kedro, simulated, tmp_path, last_day, methods, words):
    run_kedro("price_forecast", tmp_path, {"games_dir": write_games(tmp_path / "games", simulated, {"1-1": last_day})})
    results = tmp_path / "price_forecast"
    assert len(pd.read_parquet(results / "scores.parquet")) == methods
    forecasts = pd.read_parquet(results / "forecasts.parquet")
    assert forecasts["forecast_price"].between(forecasts["forecast_price_p10"], forecasts["forecast_price_p90"]).all()
    assert words in (results / "report.html").read_text()
    assert ("rms" in headline_numbers(results)) == bool(methods)


def test_two_logs_of_one_game_are_not_scored_against_each_other(simulated, tmp_path):
    games = write_games(tmp_path / "games", simulated, {"1-1": 25, "3-1": 40})
    settings = Forecasting(seed=0, most_folds=None, curve_day=None, reading={})
    prices, requests = load_games(games, settings)
    assert {*prices["game"], *requests["game"]} == {"1-1"}
    assert (len(prices), len(requests)) == (41 * 16, prices["requests"].sum())
    assert prices.columns[-1] == requests.columns[-1] == "data"


@pytest.mark.slow
def test_the_real_games_are_predicted_better_than_by_the_baselines(run_kedro, shared, tmp_path, monkeypatch):
    # The networks that learn from nothing are the slow part, and are tested elsewhere.
    monkeypatch.setattr(ensemble, "MOST_EPOCHS", 1)
    run_kedro("price_forecast", tmp_path, {"games_dir": shared / "tac_scm" / "games"})
    scores = pd.read_parquet(tmp_path / "price_forecast" / "scores.parquet").set_index("method")
    assert scores.loc["no change", ["examples", "rms"]].tolist() == [15239, pytest.approx(0.0618, abs=5e-5)]
    assert scores["rms"].idxmin() == FORECASTER
    curve = pd.read_parquet(tmp_path / "price_forecast" / "learning_curve.parquet").query("method == @FORECASTER")
    assert curve["training_games"].tolist() == [0, 1, 2, 4]
    assert scores.loc[FORECASTER, "rms"] <= 0.048
    assert (curve["rms"] < 0.05).all()
    assert curve["coverage"].between(0.76, 0.84).all()
    brier = pd.read_parquet(tmp_path / "price_forecast" / "acceptance_scores.parquet").set_index("method")["brier"]
    assert brier["particle filter"] < 0.1 < brier["constant"]


def test_advice_on_a_missing_column_names_this_pipelines_parameter(run_kedro, tmp_path):
    for name in ("prices", "requests"):
        (tmp_path / f"{name}.csv").write_text("round,day,product\n1,1,1\n")
    with pytest.raises(InputError, match=r"set price_forecast\.reading\.columns\.game "):
        run_kedro("price_forecast", tmp_path / "results", {"games_dir": tmp_path})
