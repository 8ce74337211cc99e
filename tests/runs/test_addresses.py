"""Results and inputs on an object store, which is a server on this machine, and inputs from a database."""

import itertools
import json
import os
import sqlite3
import threading
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import fsspec
import pytest
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server

from adapt_kedro import InputError, open_catalog
from adapt_kedro.datasets import InputFolder
from adapt_kedro.runs.catalog import open_models

# Every request takes some minutes: FAULT_STEP=1 pytest -k any_request
STEP = int(os.environ.get("FAULT_STEP", 53))


class Faulty:
    """A mock of S3 that answers with an error to one request, and to each retry of it."""

    def __init__(self):
        self.s3 = DomainDispatcherApplication(create_backend_app)
        self.fail_at(None)

    def fail_at(self, number):
        self.requests, self.number, self.failing = itertools.count(), number, None

    def __call__(self, environ, start_response):
        request = [environ[part] for part in ("REQUEST_METHOD", "PATH_INFO", "QUERY_STRING")]
        if next(self.requests) == self.number:
            self.failing = request
        if request != self.failing:
            self.failing = None
            return self.s3(environ, start_response)
        start_response("503 Service Unavailable" if request[0] == "HEAD" else "500 Internal Server Error", [])
        return [b""]


@pytest.fixture(scope="module")
def faulty():
    return Faulty()


@pytest.fixture(scope="module")
def credentials(faulty):
    server = make_server("127.0.0.1", 0, faulty, threaded=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AWS_MAX_ATTEMPTS", "1")
        patch.setenv("no_proxy", "127.0.0.1")
        patch.setattr("s3fs.S3FileSystem.retries", 1)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        given = {"key": "dummy", "secret": "dummy-secret", "endpoint_url": f"http://127.0.0.1:{server.port}"}
        fsspec.filesystem("s3", **given).mkdir("bucket")
        yield given
        server.shutdown()


@pytest.fixture
def s3(credentials, write_local):
    write_local("credentials.yml", {"s3": credentials})
    return fsspec.filesystem("s3", use_listings_cache=False, **credentials)


def test_a_run_reads_from_and_writes_to_an_object_store(s3, tiny, run_kedro, history, tmp_path):
    s3.pipe_file("bucket/in/history.csv", history.to_csv(index=False, sep=";", decimal=",").encode())
    given = {"auctions": "s3://bucket/in/history.csv"}
    run_kedro("train", "s3://bucket/out/", given | {"seeds": 3})
    run_kedro("train,forecast", "s3://bucket/out", given)
    assert s3.cat_file("bucket/out/forecast/report.html").decode() == "Łódź 8"
    assert not [path for path in s3.find("bucket/out") if ".commit" in path]
    catalog = open_catalog(data_dir="s3://bucket/out")
    assert catalog.load("train.auctions")["duration"].tolist() == [40, 90, 7]
    assert catalog.load("forecast.spreadsheet")["model"].tolist() == ["Łódź 8"]
    assert open_models(data_dir="s3://bucket/out").restore().data == catalog.load("model").data == "3"
    assert [path.name for path in tmp_path.iterdir()] == ["conf"]


def test_a_fault_at_any_request_loses_no_model_and_hides_no_failure(s3, faulty, tiny, run_kedro, tiny_model):
    def stored():
        return s3.cat(s3.find("bucket/faults/train"))

    run_kedro("train", "s3://bucket/faults")
    run_kedro("update", "s3://bucket/faults")
    before, models, failures = stored(), open_models(data_dir="s3://bucket/faults"), 0
    for number in itertools.count(step=STEP):
        faulty.fail_at(number)
        try:
            run_kedro("update", "s3://bucket/faults")
            has_failed = False
        except InputError:
            has_failed = True
        made = next(faulty.requests)
        faulty.fail_at(None)
        failures += has_failed
        with models.store.locked():
            after = stored()
        assert all(after[name] == before[name] for name in before if "/models/" in name)
        if after != before or not has_failed:
            assert [(version.data, version.is_current) for version in models.versions()][2:] == [("8++", True)]
            s3.rm(list(after))
            s3.pipe(before)
        if made <= number:
            break
    assert failures > 50 / STEP


def test_a_run_waits_for_another_machine_to_finish_saving(s3, tiny, run_kedro, monkeypatch):
    s3.pipe_file("bucket/busy/.commit.claim", json.dumps(["elsewhere", time.time()]).encode())
    waits = []
    clock = SimpleNamespace(time=time.time, sleep=lambda _: waits.append(s3.rm_file("bucket/busy/.commit.claim")))
    monkeypatch.setattr("adapt_kedro.storage.store.time", clock)
    run_kedro("train", "s3://bucket/busy")
    assert len(waits) == 1
    assert open_catalog(data_dir="s3://bucket/busy").load("model").data == "8"


def test_a_chained_address_is_never_a_local_folder(s3, tiny, run_kedro, history, tmp_path):
    s3.pipe_file("bucket/in/chained.csv", history.to_csv(index=False).encode())
    run_kedro("train", "simplecache::s3://bucket/chained", {"auctions": "simplecache::s3://bucket/in/chained.csv"})
    assert open_catalog(data_dir="s3://bucket/chained").load("train.auctions")["duration"].tolist() == [40, 90, 7]
    assert [path.name for path in tmp_path.iterdir()] == ["conf"]


@pytest.mark.parametrize("parameter", ["auctions", "data_dir"])
@pytest.mark.parametrize("start", ["postgresql+psycopg://me:hunter2", "nosuch://me:hunter/2", "nosuch://me:hunter@2#"])
def test_no_password_is_printed(parameter, start, tiny, command):
    printed = command("--pipelines=train", f"--params={parameter}={start}@127.0.0.1/shop", status=1)
    assert "://127.0.0.1/shop" in printed
    assert "hunter" not in printed


def test_a_file_system_that_kedro_does_not_know_serves_too(tiny, run_kedro, tmp_path):
    for pipeline in ("train", "forecast"):
        run_kedro(pipeline, address := f"memory://{tmp_path.name}/out")
    assert open_catalog(data_dir=address).load("forecasts")["model"].tolist() == ["Łódź 8"]


def test_a_folder_of_inputs_is_fetched(s3, credentials):
    s3.pipe({"bucket/games/prices.csv": b"a", "bucket/games/old/prices.csv": b"b"})
    dataset = InputFolder("games_dir", "s3://bucket/games/", credentials=credentials)
    assert {file.name: file.read_bytes() for file in dataset.load().iterdir()} == {"prices.csv": b"a"}


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"auctions": "s3://bucket/absent.csv"}, r"s3://bucket/absent\.csv does not exist"),
        ({"data_dir": "s3://absent/out"}, r"s3://absent/out.* (cannot be used|does not exist)"),
    ],
)
def test_a_wrong_address_stops_the_run_before_any_work(parameters, message, s3, tiny, run_kedro):
    with pytest.raises(InputError, match=message) as refusal:
        run_kedro("train", "data", parameters)
    assert "dummy-secret" not in str(refusal.value)
    assert not tiny.ran


def test_a_history_may_be_a_query(tiny, run_kedro, write_local, history, tmp_path):
    def run(**options):
        tiny.ran.clear()
        run_kedro("train", "data", {"auctions": "finished", "reading.columns.duration": "clicks"}, **options)
        return open_catalog().load("train.auctions")

    def define(sql):
        write_local("catalog.yml", {"finished": {"type": "pandas.SQLQueryDataset", "sql": sql, "credentials": "shop"}})

    write_local("credentials.yml", {"shop": {"con": f"sqlite:///{tmp_path / 'shop.db'}"}})
    define("SELECT * FROM auctions WHERE clicks > 10")
    with closing(sqlite3.connect("shop.db", isolation_level=None)) as database:
        history.rename(columns={"duration": "clicks"}).to_sql("auctions", database, index=False)
        first = run()
        assert first["duration"].tolist() == [40, 90]
        assert first["data"][0].startswith("finished [")
        run(only_missing_outputs=True)
        assert not tiny.ran
        database.execute("UPDATE auctions SET clicks = 41 WHERE clicks = 40")
        assert run(only_missing_outputs=True)["duration"].tolist() == [41, 90]
    define("SELECT * FROM absent")
    with pytest.raises(InputError, match=r"entry finished cannot be loaded.*no such table"):
        run()
    assert Path("data/train/auctions.parquet").exists()
