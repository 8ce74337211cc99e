import numpy as np
import pandas as pd
import pytest

from adapt_kedro.errors import InputError
from adapt_kedro.supply_chain.experiments import tournaments
from adapt_kedro.supply_chain.prediction import ensemble
from adapt_kedro.supply_chain.prediction.predictors import ADDITIVE, HEURISTIC, M5, METHODS, NO_CHANGE, OURS

TINY = {"warm_up_games": 2, "group_games": 2, "final_games": 3, "profit_games": 2, "folds": 2, "draws": 1}
ODD_NAME = "<script>$x^$</script>"


@pytest.fixture(scope="module")
def simulated(run_kedro, tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    played, play = {}, tournaments.play

    def play_or_reuse(fixture, predictor):
        """The wiring needs 17 games but not 17 different ones."""
        kind = fixture.altered or fixture.name[-1]
        if kind not in played:
            played[kind] = play(fixture, predictor)
        return played[kind]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tournaments, "play", play_or_reuse)
        patch.setattr(ensemble, "MOST_EPOCHS", 1)
        patch.setattr(ensemble, "MOST_TREE_ROWS", 100)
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


def test_the_experiments_run_and_every_table_says_that_it_is_simulated(simulated):
    tables = {path.stem: pd.read_parquet(path) for path in simulated.glob("*.parquet")}
    assert all(set(table["data"]) == {"simulated games"} for table in tables.values())
    methods = tables["scores"].groupby("experiment")["method"].agg(set)
    assert methods["learning curve"] == set(METHODS)
    assert methods["adaptation"] == {"fixed", "learned", "mixed", "old stacked", "stacked"}
    assert tables["scores"]["rms"].between(0.02, 0.3).all()
    assert len(tables["profit_lost"].dropna()) == 4
    page = (simulated / "report.html").read_text()
    assert all(title in page for title in ("Figure 3", "Table 4", "Figures 4 and 5", "Table 6"))


def test_a_users_games_are_scored_and_one_in_progress_is_forecast(run_kedro, simulated, tmp_path):
    games = write_games(tmp_path / "games", simulated, {"1-1": 25, "1-2": 25, "2-1": 8})
    run_kedro("price_forecast", tmp_path, {"games_dir": games})
    results = tmp_path / "price_forecast"

    scores = pd.read_parquet(results / "scores.parquet")
    assert scores["method"].tolist() == list(METHODS)
    assert (scores["test_games"] == 2).all()
    latest = pd.read_csv(results / "forecasts.csv").query("game == @ODD_NAME and day == 8")
    assert latest["forecast_day"].tolist() == [18] * 16
    assert latest["forecast_price"].between(1000, 3000).all()

    curves = pd.read_parquet(results / "acceptance_curves.parquet").query("game == @ODD_NAME")
    assert curves.groupby(["product", "days_ahead"])["win_chance"].diff().max() <= 1e-12
    # The area under a curve is the mean price to beat, which moves by nine tenths of the change from day 1 to day 10.
    area = curves.pivot_table("win_chance", "product", "days_ahead", aggfunc="sum") / 100
    change = pd.read_parquet(results / "predictions.parquet").query("game == @ODD_NAME and day == 8")[OURS]
    np.testing.assert_allclose(area[10] - area[1], 0.9 * change, atol=0.02)
    assert "<script>" not in (results / "report.html").read_text()


def test_one_game_is_too_few(run_kedro, simulated, tmp_path):
    with pytest.raises(InputError, match="at least 2"):
        run_kedro("price_forecast", tmp_path, {"games_dir": write_games(tmp_path / "games", simulated, {"1-1": 25})})


def test_the_real_games_are_predicted_better_than_by_the_baselines(run_kedro, shared, tmp_path):
    run_kedro("price_forecast", tmp_path, {"games_dir": shared / "tac_scm" / "games"})
    scores = pd.read_parquet(tmp_path / "price_forecast" / "scores.parquet").set_index("method")
    assert scores.loc["no change", ["examples", "rms"]].tolist() == [15239, pytest.approx(0.0618, abs=5e-5)]
    assert scores.loc[OURS, "rms"] <= 0.054 < scores.loc[[NO_CHANGE, HEURISTIC, M5, ADDITIVE], "rms"].min()
    brier = pd.read_parquet(tmp_path / "price_forecast" / "acceptance_scores.parquet").set_index("method")["brier"]
    assert brier["particle filter"] < 0.1 < brier["constant"]


def test_advice_on_a_missing_column_names_this_pipelines_parameter(run_kedro, tmp_path):
    for name in ("prices", "requests"):
        (tmp_path / f"{name}.csv").write_text("round,day,product\n1,1,1\n")
    with pytest.raises(InputError, match=r"set price_forecast\.reading\.columns\.game "):
        run_kedro("price_forecast", tmp_path / "results", {"games_dir": tmp_path})
