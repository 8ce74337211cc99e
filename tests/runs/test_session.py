import builtins
import errno
import io
import logging
import sys
import threading
import time
from pathlib import Path

import pandas as pd
import pytest
from filelock import FileLock
from kedro.framework.session import KedroSession
from kedro.logging import RichHandler
from PIL import Image

from adapt_kedro import InputError, open_catalog
from adapt_kedro.runs.catalog import open_models


def interrupt():
    raise KeyboardInterrupt


@pytest.mark.parametrize("is_plain", [False, True])
def test_ctrl_c_publishes_nothing_and_holds_no_run_up(is_plain, tiny, run_kedro):
    def in_a_plain_session():
        with KedroSession.create() as session:
            session.run(pipeline_names=["update"])

    run_kedro("train", "data")
    tiny.during = interrupt
    with pytest.raises(KeyboardInterrupt) as _kept_as_a_notebook_keeps_it:
        in_a_plain_session() if is_plain else run_kedro("update", "data")
    with FileLock("data/.work/model.turn", timeout=0):
        assert open_catalog().load("model").data == "8"


def test_a_run_goes_on_while_another_publishes(tiny, run_kedro):
    def second_run():
        tiny.during = lambda: None
        run_kedro("train,forecast", "data", {"seeds": 3})
        assert open_catalog().load("forecast.report") == "Łódź 3"

    tiny.during = second_run
    run_kedro("train,forecast", "data")
    assert open_catalog().load("forecast.report") == "Łódź 8"
    assert [version.data for version in open_models().versions()] == ["3", "8"]


def test_a_partial_run_whose_input_was_replaced_meanwhile_saves_nothing(tiny, run_kedro):
    def second_run():
        tiny.during = lambda: None
        run_kedro("train,forecast", "data", {"seeds": 3})

    run_kedro("train,forecast", "data")
    tiny.during = second_run
    with pytest.raises(InputError, match=r"forecasts\.parquet was changed while this run was using it"):
        run_kedro("train,forecast", "data", from_nodes=["forecast.report"])
    assert open_catalog().load("forecast.report") == "Łódź 3"


def test_two_updates_at_once_both_count(tiny, run_kedro, caplog):
    def start_another():
        tiny.during = lambda: None
        second.start()
        while second.is_alive() and "Waiting for another run" not in caplog.text:
            time.sleep(0.01)

    run_kedro("train", "data")
    second, tiny.during = threading.Thread(target=run_kedro, args=("update", "data")), start_another
    run_kedro("update", "data")
    second.join()
    assert [version.data for version in open_models().versions()] == ["8", "8+", "8++"]


def test_an_update_never_undoes_a_rollback(tiny, run_kedro):
    run_kedro("train", "data")
    run_kedro("update", "data")
    tiny.during = open_models().restore
    with pytest.raises(InputError, match="train/model was changed while"):
        run_kedro("update", "data")
    tiny.during = lambda: None
    run_kedro("update", "data", only_missing_outputs=True)
    assert open_catalog().load("model").data == "8+"


def test_a_damaged_model_is_named_by_its_own_path(tiny, run_kedro):
    run_kedro("train", "data")
    Path("data/train/model/model.json").write_text("{")
    for pipeline in ("forecast", "update"):
        with pytest.raises(InputError, match="The model in data/train/model is damaged"):
            run_kedro(pipeline, "data")


def test_a_full_disk_is_a_message(tiny, run_kedro, command, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    run_kedro("train,forecast", "data")
    monkeypatch.setattr(pd.DataFrame, "to_parquet", full)
    assert "no room to write (No space left" in command("--pipelines=train,forecast", "--params=seeds=3", status=1)
    assert open_catalog().load("forecast.report") == "Łódź 8"


def test_tags_select_nodes(tiny, command):
    command("--pipelines=train", "--tags=read")
    command("--pipelines=train", "--tags=fit")
    assert tiny.ran == ["read", "fit"]
    for selection in ("--tags=absent", "--namespaces=train"):
        assert "Their tags are: fit, read." in command("--pipelines=train", selection, status=1)


def test_an_entry_takes_kedros_usual_options(tiny, command, write_local):
    def entry(kind, name, **options):
        return {"type": kind, "filepath": f"data/forecast/{name}", **options}

    ours = "adapt_kedro.datasets"
    write_local(
        "catalog.yml",
        {
            "forecasts": entry("pandas.ParquetDataset", "forecasts.parquet", versioned=True),
            "forecast.figure_revenue": entry(f"{ours}.FigureDataset", "f.png", versioned=True, save_args={"dpi": 10}),
            "forecast.spreadsheet": entry(
                f"{ours}.CsvDataset", "f.csv", save_args={"sep": ";"}, load_args={"sep": ";"}
            ),
        },
    )
    for seeds in (3, 4):
        command("--pipelines=train,forecast", f"--params=seeds={seeds}")
    first, _ = sorted(path.name for path in Path("data/forecast/forecasts.parquet").iterdir())
    catalog = open_catalog()
    assert catalog.load("forecasts")["model"][0] == catalog.load("forecast.spreadsheet")["model"][0] == "Łódź 4"
    assert Image.open(io.BytesIO(catalog.load("forecast.figure_revenue"))).size == (20, 10)
    assert "up to date" in command("--pipelines=train,forecast", "--params=seeds=4", "--only-missing-outputs")
    command("--pipelines=forecast", "--from-nodes=forecast.report", f"--load-versions=forecasts:{first}")
    assert catalog.load("forecast.report") == "Łódź 3"


def refuse_everything(table):
    raise ValueError("not valid")


def test_an_entrys_validator_still_applies(tiny, run_kedro, write_local, monkeypatch):
    monkeypatch.setattr(builtins, "refuse_everything", refuse_everything, raising=False)
    entry = {"type": "pandas.ParquetDataset", "filepath": "data/train/auctions.parquet"}
    write_local("catalog.yml", {"train.auctions": entry | {"validator": "builtins.refuse_everything"}})
    with pytest.raises(Exception, match="not valid"):
        run_kedro("train", "data")


@pytest.mark.parametrize("runner", ["ThreadRunner", "SequentialRunner"])
def test_kedros_other_ways_to_run_commit_too(runner, tiny, run_kedro):
    import kedro.runner

    run_kedro("train,forecast", "data", runner=getattr(kedro.runner, runner)(is_async=runner == "SequentialRunner"))
    assert open_catalog().load("forecast.report") == "Łódź 8"


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"seedz": 2}, "Did you mean seeds"),
        ({"mdn.epoch": 2}, "Did you mean mdn.epochs"),
        ({"reading.day_first": "soon"}, r"^reading\.day_first: Input should be a valid boolean[^\n\[]*$"),
        ({"reading.encoding": "runes"}, r"^reading\.encoding: 'runes' is not an encoding"),
        ({"seeds": "many"}, "whole number"),
        ({"auctions": ""}, "auctions is empty"),
        ({"auctions": "absent.csv"}, r"absent\.csv does not exist"),
        ({"auctions": "."}, "is not a file"),
        ({"data_dir": 2024.1}, "put it in quotes"),
        ({"data_dir": "{x}"}, "braces"),
        ({"data_dir": "zip://x::s3://bucket/a.zip"}, "cannot be a chain"),
        ({"data_dir": "nosuch://x"}, "nosuch://x cannot be opened"),
        ({"data_dir": __file__}, "Cannot use"),
    ],
)
def test_a_mistake_is_named_before_any_work(params, message, tiny, run_kedro):
    with pytest.raises(InputError, match=message):
        run_kedro("train", "data", params)
    assert not tiny.ran


@pytest.mark.parametrize(
    ("pipeline", "env", "message"),
    [("trian", None, "no pipeline trian.*train"), ("train", "swopo", "no environment swopo.*swoopo")],
)
def test_an_unknown_pipeline_or_environment_lists_the_known(pipeline, env, message, tiny, run_kedro):
    with pytest.raises(InputError, match=message):
        run_kedro(pipeline, "data", env=env)


def test_an_unknown_node_lists_the_known(tiny, run_kedro):
    with pytest.raises(InputError, match=r"fit.*The nodes are: train\.read, train\.fit"):
        run_kedro("train", "data", from_nodes=["fit"])


@pytest.mark.parametrize(
    ("entry", "message"),
    [({"sql": "SELECT 1"}, "needs a type"), ({"type": "pandas.SQLQueryDataset", "credentials": "shop"}, "needs shop")],
)
def test_a_catalog_entry_that_lacks_a_part_is_named(entry, message, tiny, run_kedro, write_local):
    write_local("catalog.yml", {"finished": entry})
    with pytest.raises(InputError, match=f"entry finished {message}"):
        run_kedro("train", "data")


def test_a_users_text_is_not_markup_to_kedros_own_log_handler(tiny, run_kedro, monkeypatch, capsys):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    monkeypatch.setattr(sys, "displayhook", sys.displayhook)
    monkeypatch.setattr(logging.getLogger(), "handlers", [RichHandler()])
    tiny.during = lambda: logging.getLogger("adapt_kedro").warning("Price [/b] [red]")
    run_kedro("train,forecast", "data")
    assert "Price [/b] [red]" in capsys.readouterr().out


def test_a_table_that_no_pipeline_writes_any_more_still_opens(tmp_path):
    table = pd.DataFrame({"data": ["synthetic market"], "shape": [1.5]})
    (tmp_path / "domain_shift").mkdir()
    table.to_parquet(tmp_path / "domain_shift" / "forecaster_mixtures.parquet")
    catalog = open_catalog(data_dir=tmp_path)
    assert catalog.keys() == ["domain_shift.forecaster_mixtures"]
    pd.testing.assert_frame_equal(catalog.load("domain_shift.forecaster_mixtures"), table)
    assert len(list(tmp_path.rglob("*"))) == 2
