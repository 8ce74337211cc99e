"""Results and inputs on an object store, which is a server on this machine, and inputs from a database."""

import json
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import fsspec
import pytest
from moto.server import ThreadedMotoServer

from adapt_kedro import InputError, open_catalog
from adapt_kedro.runs.catalog import open_models
from adapt_kedro.runs.inputs import InputFolder


@pytest.fixture(scope="module")
def credentials():
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("no_proxy", "127.0.0.1")
        server.start()
        endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
        given = {"key": "dummy", "secret": "dummy-secret", "endpoint_url": endpoint}
        fsspec.filesystem("s3", **given).mkdir("bucket")
        yield given
        server.stop()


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
    assert catalog["forecasts"].preview()["data"] == [["Łódź 8"]]
    assert open_models(data_dir="s3://bucket/out").restore().data == catalog.load("model").data == "3"
    assert [path.name for path in tmp_path.iterdir()] == ["conf"]


def test_a_folder_of_inputs_is_fetched(s3, credentials):
    s3.pipe({"bucket/games/prices.csv": b"a", "bucket/games/old/prices.csv": b"b"})
    dataset = InputFolder("games_dir", "s3://bucket/games/", credentials=credentials)
    assert {file.name: file.read_bytes() for file in dataset.load().iterdir()} == {"prices.csv": b"a"}


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"auctions": "s3://bucket/absent.csv"}, r"s3://bucket/absent\.csv does not exist"),
        ({"data_dir": "s3://absent/out"}, r"s3://absent/out.* (cannot be used|does not exist)"),
        ({"data_dir": "s3://bucket/busy"}, "another machine is saving"),
    ],
)
def test_a_wrong_or_busy_address_stops_the_run_before_any_work(parameters, message, s3, tiny, run_kedro):
    s3.pipe_file("bucket/busy/.commit.claim", json.dumps(["elsewhere", time.time()]).encode())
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
