import json
import os
from pathlib import Path

import pandas as pd
import pytest
from kedro.pipeline import Node, Pipeline

from adapt_kedro import InputError, open_catalog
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
    with pytest.raises(InputError, match=r"auctions\.parquet came from other .*: seeds was 8 and is now 3\. "):
        run_kedro("train,forecast", "data", parameters, from_nodes=["forecast.report"])
    run_kedro("train,forecast", "data", parameters, to_nodes=["forecast.forecast"])
    assert "Removed, as they came from the earlier results: forecast/report.html" in capsys.readouterr().out
    assert "forecast.report" not in open_catalog()
    run_kedro("train,forecast", "data", parameters, from_nodes=["forecast.report"])
    assert open_catalog().load("forecast.report") == "Łódź 3"


def test_a_partial_run_names_the_input_that_has_changed(again, run_kedro, history):
    history[:2].to_csv("history.csv", index=False)
    with pytest.raises(InputError, match=r"auctions has changed\. .*run from train\.read"):
        run_kedro("train", "data", {"auctions": "history.csv"}, from_nodes=["train.fit"])


def test_a_node_that_is_skipped_between_two_that_run_mixes_nothing(again, run_kedro):
    Path("data/train/auctions.parquet").unlink()
    with pytest.raises(InputError, match=r"seeds was 8 and is now 3|came from a result that this run replaces"):
        run_kedro("train,forecast", "data", {"seeds": 3}, node_names=["train.read", "forecast.forecast"])
    assert open_catalog().load("forecast.report") == "Łódź 8"


def test_a_table_that_the_user_has_edited_is_built_on_when_they_say_so(again, run_kedro):
    open_catalog().save("forecasts", pd.DataFrame({"model": ["edited"]}))
    run_kedro("train,forecast", "data", {"auctions": "history.csv"}, from_nodes=["forecast.report"])
    assert open_catalog().load("forecast.report") == "edited"
    assert again() == ["forecast", "report"]


@pytest.mark.parametrize("resuming", ["--only-missing-outputs", "--from-nodes=forecast.report"])
def test_finished_nodes_survive_a_failure(resuming, tiny, command):
    arguments = ["--pipelines=train,forecast", "--params=seeds=3"]
    command("--pipelines=train,forecast")
    tiny.during = lambda: 1 / 0
    with pytest.raises(ZeroDivisionError):
        command(*arguments)
    assert open_catalog().load("model").data == "8"
    tiny.ran, tiny.during = [], lambda: None
    command(*arguments, resuming)
    assert tiny.ran == ["report"]
    assert open_catalog().load("forecast.report") == "Łódź 3"
    assert [version.data for version in open_models().versions()] == ["8", "3"]
    assert not [path for path in Path("data/.work").iterdir() if path.is_dir()]


def test_a_failed_runs_work_is_not_taken_for_other_parameters(tiny, command):
    tiny.during = lambda: 1 / 0
    with pytest.raises(ZeroDivisionError):
        command("--pipelines=train,forecast")
    tiny.ran, tiny.during = [], lambda: None
    command("--pipelines=train,forecast", "--params=seeds=3", "--only-missing-outputs")
    assert tiny.ran == EVERY_NODE


def test_a_settings_node_spares_the_nodes_whose_part_is_unchanged(tiny, command, write_local):
    def fit(name):
        return lambda chosen: tiny.ran.append(name) or {"chosen": chosen}

    def run(*arguments, status=0):
        tiny.ran.clear()
        printed = command("--pipelines=mine", *arguments, status=status)
        return printed if status else sorted(tiny.ran)

    tiny.pipelines["mine"] = Pipeline(
        [
            Node(lambda both: (both["a"], both["b"]), "params:mine", ["a", "b"], name="sort", tags="settings"),
            Node(fit("a"), "a", "mine.a_json", name="a"),
            Node(fit("b"), "b", "mine.b_json", name="b"),
            Node(fit("both"), "mine.a_json", "mine.both_json", name="both"),
        ]
    )
    write_local("parameters.yml", {"mine": {"a": 1, "b": 1}})
    assert run() == ["a", "b", "both"]
    assert run("--params=mine.b=2", "--only-missing-outputs") == ["b"]
    assert run("--params=mine.b=3", "--from-nodes=both") == ["both"]
    assert "mine.a was 1 and is now 2" in run("--params=mine.a=2", "--from-nodes=both", status=1)
    assert run("--params=mine.a=2", "--from-nodes=a") == ["a", "both"]


def test_an_earlier_releases_results_are_replaced_whole(tiny, run_kedro):
    (folder := Path("data/train")).mkdir(parents=True)
    for name in ("auctions.parquet", "dropped.png", "mine.txt"):
        (folder / name).write_text("old")
    lineage = {f"train/{name}": {"origin": "a", "checksum": "b"} for name in ("auctions.parquet", "dropped.png")}
    (folder / ".lineage.json").write_text(json.dumps(lineage))
    with pytest.raises(InputError, match=r"auctions\.parquet has no record of what it came from"):
        run_kedro("train", "data", from_nodes=["train.fit"])
    run_kedro("train", "data", only_missing_outputs=True)
    assert {file.name for file in folder.glob("[!.]*.*")} == {"auctions.parquet", "mine.txt", "run.yml"}
