"""No setting is ignored or changed on its way to a run."""

import hashlib
import shutil
import subprocess
from pathlib import Path

import kedro
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from kedro.pipeline import Node, Pipeline

from adapt_kedro import open_catalog
from adapt_kedro.runs.config import conf_source
from adapt_kedro.runs.parameters import parse_parameters


def seeds(env=None, data_dir=None):
    return open_catalog(env, data_dir).load("train.auctions")["seeds"][0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("seeds=2, mdn.epochs=30,mdn.rate=0.01,", {"seeds": 2, "mdn": {"epochs": 30, "rate": 0.01}}),
        ("a=true,b=False,c=null,d=,e='true'", {"a": True, "b": False, "c": None, "d": None, "e": "true"}),
        (
            "sheet=2024.10,b=007,c=12:30,d=No,e=2024-01-31",
            {"sheet": "2024.10", "b": "007", "c": "12:30", "d": "No", "e": "2024-01-31"},
        ),
        ("reading.columns.duration=Bids #,x=1", {"reading": {"columns": {"duration": "Bids #"}}, "x": 1}),
        ("reading.columns.duration=[n]", {"reading": {"columns": {"duration": "[n]"}}}),
        ("fees=[0.5, 0.9],methods=[GT1,ADAPT+]", {"fees": [0.5, 0.9], "methods": ["GT1", "ADAPT+"]}),
        ("auctions=May, June.csv,listings=a=b.csv", {"auctions": "May, June.csv", "listings": "a=b.csv"}),
    ],
)
def test_values_are_taken_as_typed(text, expected):
    assert parse_parameters(text) == expected


@given(st.text(st.characters(exclude_characters=",'\""), min_size=1).map(str.strip).filter(lambda text: text != "null"))
def test_any_path_survives(path):
    assert parse_parameters(f"seeds=1,data_dir={path},auctions={path}") == {
        "seeds": 1,
        "data_dir": path,
        "auctions": path,
    }


@pytest.mark.parametrize("folder", ["2024.10", "007", "run:1", "week #3: [a]*", "Łódź, May", "true"])
def test_results_go_where_data_dir_says(folder, tiny, command, tmp_path):
    for _ in range(2):
        command("--pipelines=train", "--params", f"data_dir={folder}")
    assert [path.name for path in tmp_path.iterdir()] == [folder]
    assert seeds(data_dir=folder) == 8


def test_a_tilde_is_the_home_folder(tiny, command, history, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(home := tmp_path / "home"))
    home.mkdir()
    history.to_csv(home / "history.csv", index=False)
    command("--pipelines=train", "--params", "data_dir=~/x,auctions=~/history.csv")
    assert list(tmp_path.iterdir()) == [home]
    assert seeds(data_dir="~/x") == seeds(data_dir=home / "x") == 8


def test_python_gives_a_name_exactly(tiny, run_kedro, history):
    history.to_csv(name := "${week}, a=1 {2}.csv", index=False)
    run_kedro("train", "data", {"auctions": Path(name)})
    assert open_catalog().load("train.auctions")["data"][0].startswith(name)


@pytest.mark.parametrize("order", [1, -1])
def test_params_add_to_the_config_files(order, tiny, command):
    Path("run.yml").write_text("run:\n  pipelines: [train]\n  params:\n    seeds: 3\n    data_dir: file's\n")
    command(*["--config=run.yml", "--params=data_dir=typed", "--params=mdn.epochs=2"][::order])
    assert seeds(data_dir="typed") == 3


@pytest.mark.parametrize(
    ("content", "message"),
    [("seeds: 3", "needs a section `run:`"), ("run: {seeds: 3}", "has seeds under"), ("run: [", "cannot be read")],
)
def test_a_config_file_of_another_form_is_explained(content, message, tiny, command):
    Path("run.yml").write_text(content)
    assert message in command("--config=run.yml", status=2)


def test_local_settings_hold_under_any_environment(tiny, command, write_local, tmp_path):
    write_local("parameters.yml", {"seeds": 3, "data_dir": "mine", "source": "synthetic"})
    command("--pipelines=train", "--env=swoopo")
    assert seeds("swoopo") == seeds("swoopo", "mine") == 3
    command("--pipelines=train", "--params=seeds=4")
    assert seeds() == seeds(data_dir="mine") == 4


def test_a_conf_sources_own_local_folder_lies_under_the_environment(tiny, command, tmp_path):
    conf = shutil.copytree(conf_source(), tmp_path / "settings")
    (conf / "local" / "parameters.yml").write_text("seeds: 3")
    (conf / "local" / "globals.yml").write_text("data_dir: mine\nfolder: ignored")
    command("--pipelines=train", "--env=swoopo", f"--conf-source={conf}")
    assert seeds("swoopo", "mine") == 3


@pytest.mark.parametrize("env", [None, "swoopo"])
def test_the_archive_of_kedro_package_is_a_conf_source(env, tiny, command, write_local):
    # The command that `kedro package` runs.
    packing = ["tar", "--exclude=local/*.yml", "-czf", "conf.tar.gz", f"--directory={conf_source().parent}", "conf"]
    subprocess.run(packing, check=True)
    write_local("parameters.yml", {"seeds": 3})
    arguments = ["--pipelines=train", "--conf-source=conf.tar.gz", *[f"--env={env}"] * bool(env)]
    command(*arguments)
    assert seeds(env) == 3
    assert "Did you mean seeds" in command(*arguments, "--params=seedz=1", status=1)


def test_brackets_in_the_working_folders_name_hide_nothing(tiny, command, write_local, tmp_path, monkeypatch):
    write_local("parameters.yml", {"seeds": 3})
    (folder := tmp_path / "Auctions [2024]").mkdir()
    shutil.move("conf", folder)
    monkeypatch.chdir(folder)
    command("--pipelines=train")
    assert seeds() == 3


def test_a_run_is_repeated_from_its_run_file(tiny, command, history, write_local, tmp_path, monkeypatch):
    history.rename(columns={"duration": "${n}"}).to_csv("history.csv", index=False)
    write_local("parameters.yml", {"seeds": 3})
    command("--pipelines=train,forecast", "--params", r"auctions=history.csv,reading.columns.duration=\${n}")
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    command("--config=../data/train/run.yml", "--params=data_dir=again")
    first, second = (yaml.safe_load(Path(folder, "train/run.yml").read_bytes()) for folder in ("../data", "again"))
    assert first["inputs"] == {"auctions": hashlib.sha256(Path("../history.csv").read_bytes()).hexdigest()}
    assert first["results"]["train/auctions.parquet"] == second["results"]["train/auctions.parquet"]
    assert first["versions"]["kedro"] == kedro.__version__
    assert "same parameters, inputs, code and versions" in command("compare", "../data", "again")
    command("--config=../data/train/run.yml", "--params=data_dir=again,seeds=4")
    assert "seeds: 3 -> 4" in command("compare", "../data", "again")


def test_no_secret_is_stored(tiny, command, write_local):
    tiny.pipelines["mine"] = Pipeline([Node(len, "params:mine", "mine.count_json")])
    write_local("parameters.yml", {"mine": {"api_key": "hunter2", "url": "https://me:hunter2@host/x?sig=hunter2"}})
    command("--pipelines=mine")
    stored = [file.read_text() for file in Path("data/mine").iterdir()]
    assert "https://host/x" in "".join(stored)
    assert "hunter2" not in "".join(stored)
