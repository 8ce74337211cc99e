"""The analyst's day: train, forecast and recommend, from spreadsheets."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markets import history_of, listing, synthetic

from adapt_kedro import Forecaster, InputError, open_catalog

ROOT = Path(__file__).parents[2]
ODD_NAMES = ["=SUM(A1)", "<script>alert(1)</script>", "$5 off $x^$ Käse"]
HEADERS = {"product": "Product", "retail_price": "Retail Price", "bid_fee": "bidfee", "duration": "bids"}


@pytest.fixture(scope="module")
def trained(run_kedro, tmp_path_factory):
    folder = tmp_path_factory.mktemp("analyst")
    history = history_of(synthetic(100)).groupby("product").head(30)
    history.assign(winner="A. Bidder").rename(columns=HEADERS).to_excel(folder / "history.xlsx", index=False)
    listing(product=ODD_NAMES, bids_so_far=[0, 0, 400]).to_csv(
        folder / "listings.csv", index=False, sep=";", decimal=","
    )
    run_kedro("train", folder / "data", {"auctions": folder / "history.xlsx"})
    run_kedro("forecast,recommend", folder / "data", {"listings": folder / "listings.csv"})
    return folder


@pytest.fixture
def data(trained, tmp_path):
    return shutil.copytree(trained / "data", tmp_path / "data")


def test_forecasts_are_the_python_models(trained):
    catalog = open_catalog(data_dir=trained / "data")
    table = catalog.load("forecasts")
    np.testing.assert_array_equal(table["duration_mean"], catalog.load("model").predict(table).mean())
    assert table["duration_p10"][2] >= 400
    assert re.fullmatch(r"listings from listings.csv \[\w+\]; model of history.xlsx \[\w+\]", table["data"][0])
    assert catalog.load("recommendations").query("status == 'recommended'")["listing"].tolist() == [1, 2, 3]


@pytest.mark.parametrize(("pipeline", "sheet"), [("forecast", "forecasts.csv"), ("recommend", "recommendations.csv")])
def test_product_names_stay_text(pipeline, sheet, trained, open_page):
    folder = trained / "data" / pipeline
    assert pd.read_csv(folder / sheet)["product"].unique().tolist() == ["'=SUM(A1)", *ODD_NAMES[1:]]
    text = open_page(folder / "report.html")
    assert all(name in text for name in ODD_NAMES)


def test_own_columns_come_back_whatever_they_are_called(run_kedro, data, tmp_path):
    own = {"data": "a", "listing": "007", "advice": "b", "verdict": "c", "profit": "=1+1", "own_mean": "d"}
    listing(**own).to_csv(tmp_path / "listings.csv", index=False)
    run_kedro("forecast,recommend", data, {"listings": tmp_path / "listings.csv"})
    catalog = open_catalog(data_dir=data)
    for name in ("forecasts", "forecast.explanations", "recommendations", "recommend.choices"):
        row = catalog.load(name).iloc[0]
        assert row.iloc[-len(own) - 1 : -1].tolist() == list(own.values())
        assert (row["listing"], row["listing (yours)"]) == (1, "007")
    for workbook in ("forecast/forecasts.xlsx", "recommend/recommendations.xlsx"):
        assert pd.read_excel(data / workbook, dtype=str, engine="calamine").iloc[0, 1:8].tolist() == [
            *own.values(),
            "Kettle",
        ]


def test_a_covariate_is_compared_and_a_switch_is_worth_its_quantity(run_kedro, tmp_path, open_page):
    # `format` is also a column of the recommendations.
    formats = np.repeat(["slow", "quick"], 200)
    bids = np.random.default_rng(0).geometric(np.where(formats == "slow", 1 / 100, 1 / 300))
    listing(format=formats, duration=bids).to_csv(tmp_path / "history.csv", index=False)
    listing(format=["slow", "quick"], quantity=[7, 3]).to_csv(tmp_path / "listings.csv", index=False)
    given = {"auctions": tmp_path / "history.csv", "listings": tmp_path / "listings.csv"}
    run_kedro("train,recommend", tmp_path, given | {"reading.covariates": "format", "recommend.covariate": "format"})
    catalog = open_catalog(data_dir=tmp_path)
    choices = catalog.load("recommend.choices")
    assert choices["verdict"].tolist() == ["switch", "keep"]
    assert choices["recommended_format (yours)"].tolist() == ["quick", "quick"]
    assert catalog.load("recommend.summary_json")["gain"] == pytest.approx(7 * 200 * 0.72, rel=0.25)
    assert "Switch the rule of 1 listing" in open_page(tmp_path / "recommend" / "report.html")


def test_the_synthetic_market_never_replaces_a_real_model(run_kedro, data):
    with pytest.raises(InputError, match="would replace your model"):
        run_kedro("train", data, {"allow_synthetic": True})
    with pytest.raises(InputError, match="auctions is empty"):
        run_kedro("train", data, {"auctions": ""})
    assert Forecaster.load(data / "train" / "model").data.startswith("history.xlsx")


def test_real_listings_are_forecast_from_the_synthetic_market_only_on_request(run_kedro, trained, tmp_path):
    listings = {"listings": trained / "listings.csv"}
    run_kedro("train,forecast", tmp_path, {"synthetic.configurations": 100})
    listing(duration=[40, 90]).to_csv(tmp_path / "new.csv", index=False)
    for _ in range(2):
        with pytest.raises(InputError, match="allow_synthetic"):
            run_kedro("recommend", tmp_path, listings)
        # A few real auctions do not make it real.
        run_kedro(
            "train", tmp_path, {"train": {"update": True, "allow_repeats": True}, "auctions": tmp_path / "new.csv"}
        )
    run_kedro("forecast", tmp_path, listings | {"allow_synthetic": True})
    assert "made up" in open_catalog(data_dir=tmp_path).load("forecast.report")


def test_forecasting_imports_no_experiment_and_no_heavy_library():
    heavy = ["torch", "sklearn", "numba", "scipy.stats", "pooch", "adapt_kedro.auctions.experiments"]
    modules = ", ".join(f"adapt_kedro.pipelines.{name}" for name in ("train", "forecast", "recommend"))
    script = f"import sys, {modules}; print([name for name in {heavy} if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()[-1] == "[]"


def test_a_forecast_does_not_wait_for_matplotlib():
    script = "import sys, adapt_kedro.pipelines.forecast; print('matplotlib' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()[-1] == "False"


def test_extra_columns_never_reach_the_catalog(trained):
    tables = [pd.read_parquet(file) for file in trained.rglob("*.parquet")]
    assert len(tables) > 4
    assert not any("winner" in table or table.isin(["A. Bidder"]).any(axis=None) for table in tables)


def test_with_no_listings_the_example_is_forecast(run_kedro, data):
    run_kedro("forecast", data)
    assert "the built-in example" in open_catalog(data_dir=data).load("forecasts")["data"][0]


def test_an_update_adds_auctions_once_and_a_failed_one_leaves_the_model_whole(run_kedro, data, tmp_path):
    manifest, update = data / "train" / "model" / "model.json", {"train.update": True, "auctions": tmp_path / "new.csv"}
    before = manifest.read_bytes()
    listing(duration=[40, -1, 90]).to_csv(tmp_path / "new.csv", index=False)
    with pytest.raises(InputError, match="row 3: duration"):
        run_kedro("train", data, update)
    assert manifest.read_bytes() == before

    run_kedro("train", data, update | {"reading.set_aside": True})
    assert open_catalog(data_dir=data).load("train.set_aside")["row"].tolist() == [3]
    seen = Forecaster.load(manifest.parent).configurations
    assert seen.query("product == 'Kettle'")["auctions"].tolist() == [2]
    with pytest.raises(InputError, match="already seen"):
        run_kedro("train", data, update | {"reading.set_aside": True})


def test_a_forecast_never_passes_for_one_from_another_history(run_kedro, trained, data):
    with pytest.raises(InputError, match="put train in front"):
        run_kedro("forecast", data, {"auctions": trained / "listings.csv"})


def test_a_workbook_never_holds_only_some_of_the_listings(run_kedro, data, monkeypatch):
    monkeypatch.setattr("adapt_kedro.pipelines.listings.MOST_IN_A_WORKBOOK", 5)
    run_kedro("forecast", data)
    catalog = open_catalog(data_dir=data)
    assert "Open the CSV" in catalog.load("forecast.forecasts_xlsx")["note"][0]
    assert len(catalog.load("forecast.spreadsheet")) == 6


def test_a_missing_file_is_named(run_kedro, data):
    with pytest.raises(InputError, match=r"absent\.csv"):
        run_kedro("forecast", data, {"listings": "absent.csv"})


@pytest.mark.slow
def test_training_on_swoopo_leaves_out_the_mislabelled_configurations(run_kedro, shared, tmp_path):
    run_kedro("train", tmp_path, {"swoopo_dir": shared / "swoopo"}, env="swoopo")
    seen = open_catalog("swoopo", tmp_path).load("model").configurations
    assert set(seen["bid_fee"]) == {0.6, 0.75}
    assert seen["auctions"].sum() == 115_831 - 8_872
