import logging
import sys
from pathlib import Path

import pandas as pd
import pytest
from filelock import FileLock
from kedro.framework.session import KedroSession
from kedro.logging import RichHandler

from adapt_kedro import InputError, open_catalog


def interrupt():
    raise KeyboardInterrupt


@pytest.mark.parametrize("is_plain", [False, True])
def test_ctrl_c_unlocks_the_folders_and_saves_nothing(is_plain, tiny, run_kedro):
    def in_a_plain_session():
        with KedroSession.create(runtime_params={"seeds": 3}) as session:
            session.run(pipeline_names=["train", "forecast"])

    run_kedro("train", "data")
    tiny.during = interrupt
    with pytest.raises(KeyboardInterrupt) as _kept_as_a_notebook_keeps_it:
        in_a_plain_session() if is_plain else run_kedro("train,forecast", "data", {"seeds": 3})
    for folder in ("train", "forecast"):
        with FileLock(f"data/{folder}/.lock", timeout=0):
            assert not Path("data", folder, ".pending").exists()
    assert open_catalog().load("model").data == "8"


def test_two_runs_never_write_to_one_folder(tiny, run_kedro):
    def second_run():
        with pytest.raises(InputError, match="Another run is writing to data/forecast"):
            run_kedro("forecast", "data")

    tiny.during = second_run
    run_kedro("train,forecast", "data")
    assert open_catalog().load("forecast.report") == "Łódź 8"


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
        ({"data_dir": "nosuch://x"}, "nosuch://x cannot be opened"),
        ({"data_dir": __file__}, "Cannot write to"),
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
