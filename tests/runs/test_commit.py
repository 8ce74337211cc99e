"""Whatever stops a commit, the files and the catalog hold one run's results, and the next run succeeds."""

import errno
import itertools
import json
import os
import shutil
import signal
import sys
from contextlib import closing, suppress
from pathlib import Path

import pytest
from fsspec.implementations.memory import MemoryFileSystem
from kedro.io import DataCatalog
from kedro.pipeline import Node, Pipeline

from adapt_kedro import InputError
from adapt_kedro.datasets import ResultsFolder
from adapt_kedro.runs import run as runs
from adapt_kedro.runs.publishing import publish
from adapt_kedro.storage import commit
from adapt_kedro.storage.models import KeptModels
from adapt_kedro.storage.store import Store

PIPELINE = Pipeline([Node(lambda: None, None, ["model", "report", "total"])])
ENTRIES = {
    "model": ("adapt_kedro.datasets.ForecasterDataset", "train/model"),
    "report": ("text.TextDataset", "forecast/report.html"),
    "total": ("json.JSONDataset", "forecast/total.json"),
}
RUN = {"pipeline_names": ["forecast"], "run_id": "1", "env": None, "only_missing_outputs": False, "load_versions": {}}


def catalog_of(root):
    catalog = DataCatalog.from_config(
        {name: {"type": kind, "filepath": f"{root}/{path}"} for name, (kind, path) in ENTRIES.items()}
    )
    catalog["results"] = ResultsFolder(str(root))
    return catalog


@pytest.fixture
def start(tiny_model, monkeypatch):
    """A run whose nodes have all saved, and which has yet to publish."""
    monkeypatch.setattr(runs, "pipelines", {"forecast": PIPELINE})
    monkeypatch.setattr("adapt_kedro.runs.publishing.run_files", lambda *_: {"forecast/.run.yml": ""})

    def start_(root, label):
        run = runs.Run(RUN, PIPELINE, catalog := catalog_of(root), {})
        run.begin()
        for name, value in {"model": tiny_model(label), "report": label, "total": label}.items():
            catalog.save(name, value)
            run.work.note_saved(name)
        return closing(run)

    return start_


@pytest.fixture
def finish(start):
    def finish_(root, label):
        with start(root, label) as run:
            publish(run)

    return finish_


@pytest.fixture(params=["links", "no links"])
def has_links(request, monkeypatch):
    """Without links is how it goes on Windows."""
    if request.param == "no links":
        monkeypatch.setattr(commit, "_link", lambda *_, **__: False)
    return request.param == "links"


def in_files(root, model):
    """What a program that knows nothing of the catalog finds at each documented path."""
    found = [file.read_text().strip('"') for file in root.glob("forecast/[!.]*") if file.exists()]
    with suppress(InputError):
        found.append(model.load(root / "train/model").data)
    return found


def in_catalog(root):
    models = KeptModels(store := Store(str(root)), "train/model")
    store.recover()
    labels = {
        models.load().data,
        store.read("forecast/report.html").decode(),
        json.loads(store.read("forecast/total.json")),
    }
    assert len(labels) == 1
    versions = models.versions()
    assert [models.load_version(version.number).data for version in versions] == [v.data for v in versions]
    assert versions[-1].is_current
    return labels.pop(), [version.data for version in versions]


def is_tidy(root):
    hidden = {file.name for file in root.rglob(".*") if ".work" not in file.parts}
    links = [file for file in root.rglob("*") if file.is_symlink()]
    return not links and hidden <= {".run.yml", ".commit.lock", ".lineage.json", ".version.json"}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_kill_at_any_step_leaves_one_runs_results(has_links, start, finish, tiny_model, tmp_path):
    def killed_at(step):
        steps = itertools.count()

        def die(event, arguments):
            # Removals by a folder's descriptor only clear away what no longer counts.
            is_step = event == "os.rename" or (event == "os.remove" and os.path.lexists(arguments[0]))
            if is_step and next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)

        if child := os.fork():
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            assert status in (0, -signal.SIGKILL)
            return status != 0
        try:
            with start(root, "new") as run:
                sys.addaudithook(die)
                publish(run)
            os._exit(0)
        finally:
            os._exit(1)

    finish(tmp_path / "before", "old")
    outcomes = []
    for step in itertools.count():
        root = shutil.copytree(tmp_path / "before", tmp_path / str(step))
        if not killed_at(step):
            break
        found = in_files(root, tiny_model)
        assert len(set(found)) <= 1
        assert len(found) == 3 or not has_links
        # A copy, so that the next run too meets what the kill left.
        copy = shutil.copytree(root, tmp_path / f"read {step}", symlinks=True)
        (copy / ".commit.lock").unlink()  # as on Windows, where it goes with its holder
        label, kept = in_catalog(copy)
        assert set(found) <= {label}
        assert kept == (["old"] if label == "old" else ["old", "new"])
        finish(root, "next")
        assert in_catalog(root) == ("next", [*kept, "next"])
        assert is_tidy(root)
        assert not [path for path in root.glob(".work/*") if path.is_dir()]
        outcomes.append(label)
    assert len(outcomes) > 30
    assert [label for label, _ in itertools.groupby(outcomes)] == ["old", "new"]


@pytest.mark.parametrize("fault", [PermissionError, KeyboardInterrupt])
def test_a_refused_rename_or_ctrl_c_keeps_the_earlier_results(fault, has_links, start, finish, tiny_model, tmp_path):
    def refuse(source, target):
        if next(renames) == 0:
            raise fault(errno.EACCES, "Permission denied", str(source), None, str(target))
        return rename(source, target)

    rename = os.replace
    finish(tmp_path, "old")
    for step in itertools.count():
        renames = itertools.count(-step)
        with start(tmp_path, "new") as run, pytest.MonkeyPatch.context() as patch:
            patch.setattr(os, "replace", refuse)
            try:
                publish(run)
                break
            except (InputError, KeyboardInterrupt) as error:
                message = str(error)
        assert fault is KeyboardInterrupt or "The earlier results are kept" in message
        assert in_files(tmp_path, tiny_model) == ["old"] * 3
        assert is_tidy(tmp_path)
        assert in_catalog(tmp_path) == ("old", ["old"])
    assert step > 20
    assert in_catalog(tmp_path) == ("new", ["old", "new"])


def test_a_file_that_stays_open_in_excel_is_named(has_links, finish, tiny_model, tmp_path):
    def unless_open(action):
        def act(*paths, **options):
            if str(tmp_path / "forecast/total.json") in map(str, paths):
                raise PermissionError(errno.EACCES, "Permission denied", str(paths[-1]))
            return action(*paths, **options)

        return act

    finish(tmp_path, "old")
    with pytest.MonkeyPatch.context() as patch:
        for name in ("replace", "unlink"):
            patch.setattr(os, name, unless_open(getattr(os, name)))
        with pytest.raises(InputError, match=r"total\.json cannot be replaced.*earlier results are kept\. Close it"):
            finish(tmp_path, "new")
        assert in_files(tmp_path, tiny_model) == ["old"] * 3
    finish(tmp_path, "next")
    assert in_catalog(tmp_path) == ("next", ["old", "next"])


def test_a_connection_lost_at_any_step_leaves_one_runs_results(start, finish, tmp_path):
    def while_connected(action):
        def act(*arguments, **options):
            if next(calls) >= 0:
                raise ConnectionError
            return action(*arguments, **options)

        return act

    outcomes = []
    for step in itertools.count():
        finish(root := f"memory://{tmp_path.name}", "old")
        calls = itertools.count(-step)
        with start(root, "new") as run, pytest.MonkeyPatch.context() as patch, suppress(InputError):
            for name in ("pipe_file", "put_file", "cp_file", "rm_file"):
                patch.setattr(MemoryFileSystem, name, while_connected(getattr(MemoryFileSystem, name)))
            publish(run)
            break
        store = Store(root)
        found = {
            (store.read(name) or b"").strip(b'"').decode()
            for name in ("forecast/report.html", "train/model/model.json")
        }
        label, kept = in_catalog(root)
        assert found <= {label, ""}
        finish(root, "next")
        assert in_catalog(root) == ("next", [*kept, "next"])
        store.fs.rm(store.path(), recursive=True)
        outcomes.append(label)
    assert [label for label, _ in itertools.groupby(outcomes)] == ["old", "new"]


def test_a_users_own_files_in_a_results_folder_stay(finish, tmp_path):
    finish(tmp_path, "old")
    (notes := Path(tmp_path, "forecast", "notes.txt")).write_text("mine")
    finish(tmp_path, "new")
    assert notes.read_text() == "mine"
