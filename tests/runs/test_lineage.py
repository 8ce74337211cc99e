import os

import pytest

from adapt_kedro import InputError, open_catalog
from adapt_kedro.runs import lineage
from adapt_kedro.runs.catalog import open_models

EVERY_NODE = ["read", "fit", "forecast", "report"]


@pytest.fixture
def again(tiny, run_kedro, history, tmp_path):
    """After a whole run, runs only what is missing, and returns the nodes that ran."""
    history.to_csv("history.csv", index=False)

    def run(pipelines="train,forecast", **parameters):
        tiny.ran.clear()
        run_kedro(pipelines, "data", {"auctions": "history.csv", **parameters}, only_missing_outputs=True)
        return tiny.ran

    assert run() == EVERY_NODE
    return run


def test_nothing_runs_twice(again, capsys):
    assert again(**{"compute.workers": 2}) == again("forecast") == []
    assert "Every result is up to date" in capsys.readouterr().out


def test_other_parameters_renew_every_kind_of_result(again):
    assert again(seeds=3) == EVERY_NODE
    catalog = open_catalog()
    assert catalog.load("model").data == catalog.load("forecast.total_json")["model"] == "3"
    for name in ("forecasts", "forecast.spreadsheet", "forecast.forecasts_xlsx"):
        assert catalog.load(name)["model"][0] == catalog.load("forecast.report") == "Łódź 3"


def test_an_input_of_the_same_size_and_time_is_known_by_its_content(again, tmp_path):
    file, before = tmp_path / "history.csv", (tmp_path / "history.csv").stat()
    file.write_text(file.read_text().replace(",40", ",41"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert again() == EVERY_NODE


def test_other_code_renews_everything(again, monkeypatch):
    monkeypatch.setattr(lineage, "_code", lambda: "edited")
    assert again() == EVERY_NODE


def test_the_digest_of_the_code_follows_any_source_file(monkeypatch, tmp_path):
    monkeypatch.setattr(lineage, "__file__", str(tmp_path / "runs" / "lineage.py"))
    digests = set()
    for name in ("model.py", "report.html", ".model.py.swp"):
        (tmp_path / name).write_text(name)
        digests.add(lineage._code.__wrapped__())
    assert len(digests) == 2


@pytest.mark.parametrize(
    ("file", "first"),
    [
        ("train/auctions.parquet", "read"),
        ("train/model/model.json", "fit"),
        ("forecast/forecasts.csv", "forecast"),
        ("forecast/figure_revenue.png", "report"),
        ("forecast/.lineage.json", "forecast"),
    ],
)
def test_a_truncated_file_is_made_again(file, first, again):
    os.truncate(f"data/{file}", 1)
    assert again() == EVERY_NODE[EVERY_NODE.index(first) :]
    assert again() == []


def test_a_forecast_follows_the_model_that_is_current(again):
    again("train", seeds=3)
    assert again("forecast") == ["forecast", "report"]
    open_models().restore()
    assert again("forecast") == ["forecast", "report"]
    assert open_catalog().load("forecast.report") == "Łódź 8"


def test_a_partial_run_neither_builds_on_nor_sits_beside_other_results(again, run_kedro, capsys):
    parameters = {"auctions": "history.csv", "seeds": 3}
    with pytest.raises(InputError, match=r"auctions\.parquet came from other parameters"):
        run_kedro("train,forecast", "data", parameters, from_nodes=["train.fit"])
    run_kedro("train,forecast", "data", parameters, to_nodes=["forecast.forecast"])
    assert "Removed, as they came from the earlier results: forecast/figure_revenue.png" in capsys.readouterr().out
    assert "forecast.report" not in open_catalog().keys()  # noqa: SIM118 (not a dict)
    run_kedro("train,forecast", "data", parameters, from_nodes=["forecast.report"])
    assert open_catalog().load("forecast.report") == "Łódź 3"
