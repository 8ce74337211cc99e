import hashlib
import io
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pandas as pd
import py7zr
import pytest
from markets import listing, synthetic

from adapt_kedro import InputError
from adapt_kedro.auctions.reader import Reading, read_history
from adapt_kedro.auctions.records import covariates_of, sound_auctions
from adapt_kedro.auctions.sources import bidoo
from adapt_kedro.auctions.sources import swoopo as published
from adapt_kedro.auctions.sources.ingest import ingest
from adapt_kedro.auctions.sources.options import Download, Market
from adapt_kedro.files.given import GivenTable


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A loopback server with two made-up configurations in the published form."""
    site = tmp_path / "site"
    site.mkdir()
    (site / published.CONFIGURATIONS_FILE).write_text(
        "desc,bidincrement,bidfee,retail\nMug,0.15,0.75,9\nPan,0.01,0.01,30\n"
    )
    with py7zr.SevenZipFile(site / published.DURATIONS_FILE, "w") as archive:
        archive.writestr("N,P\n4,0.5\n9,0.5\n", "targets_all/target_data_NP_0000.csv")
        archive.writestr("N,P\n569.0,1\n", "targets_all/target_data_NP_0001.csv")
    digests = {name: hashlib.sha256((site / name).read_bytes()).hexdigest() for name in published.SHA256}
    monkeypatch.setattr(published, "SHA256", digests)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site)) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{http.server_port}"
        yield site, Download(url=url, bidoo_url=url, cache_dir=tmp_path / "cache")
        http.shutdown()


def fetch(download, folder=None, source="swoopo"):
    return ingest(source, None, folder, Reading(), Market(), download)


def test_the_files_are_downloaded_once(server):
    site, download = server
    first = fetch(download)
    assert first.auctions["duration"].tolist() == [4, 9, 569]
    assert first.configurations["mislabelled"].tolist() == [False, True]
    for file in site.iterdir():
        file.unlink()
    pd.testing.assert_frame_equal(fetch(download).auctions, first.auctions)


def test_an_altered_file_is_refused_and_not_kept(server):
    site, download = server
    (site / published.CONFIGURATIONS_FILE).write_text("altered")
    with pytest.raises(InputError, match="SHA-256"):
        fetch(download)
    assert not list(download.cache_dir.iterdir())
    with pytest.raises(InputError, match="SHA-256"):
        fetch(download, str(site))


def test_a_failed_download_names_the_way_round(server):
    site, download = server
    (site / published.DURATIONS_FILE).unlink()
    with pytest.raises(InputError, match="swoopo_dir=FOLDER"):
        fetch(download)


def test_bidoo_is_downloaded_and_checked_as_swoopo_is(server, monkeypatch):
    site, download = server
    columns = {"item_category_encoded": [3, 0], "timer": [7, 5], "shipping_expenses": 1.0}
    pd.DataFrame(columns | {"log_price": np.log1p([20, 5]), "log_bid": np.log1p([3, 1.27])}).to_csv(site / bidoo.FILE)
    with pytest.raises(InputError, match=r"SHA-256.*bidoo_dir=FOLDER"):
        fetch(download, source="real")
    monkeypatch.setattr(bidoo, "SHA256", {bidoo.FILE: hashlib.sha256((site / bidoo.FILE).read_bytes()).hexdigest()})
    history = sound_auctions(*fetch(download, source="real")[:2])
    assert history["site"].tolist() == ["swoopo", "swoopo", "bidoo", "bidoo"]
    assert history[["product", "retail_price", "timer", "duration"]].iloc[2].tolist() == ["Gift Card", 20, 7, 299]


def test_a_folder_that_is_not_read_is_named(caplog):
    ingest("synthetic", None, "anywhere", Reading(), Market(configurations=3), Download())
    assert "--env swoopo" in caplog.text


def test_bidoo_is_read_whole(shared):
    records = ingest("bidoo", None, None, Reading(), Market(), Download(), shared / "bidoo")
    expected = pd.read_csv(shared / "bidoo" / "auctions.csv.gz")
    pd.testing.assert_frame_equal(sound_auctions(*records[:2])[expected.columns], expected, check_dtype=False)
    assert (len(records.configurations), covariates_of(records.configurations)) == (1_191, ["timer", "shipping"])


def test_a_history_comes_back_from_its_tables_as_it_was_read(tmp_path):
    history = listing(duration=[5, 9, 7, 8], site=list("abab"), timer=[10, None, 10, 5], lane=["x", "y", "x", None])
    history.assign(auction_id=list("pqrs")).to_csv(file := tmp_path / "mine.csv", index=False)
    reading = Reading(covariates=["timer", "lane"], order="newest_first")
    records = ingest("synthetic", GivenTable.of_file(file), None, reading, Market(), Download())
    stored = [pd.read_parquet(io.BytesIO(table.to_parquet())) for table in records[:2]]
    assert len(stored[0]) == 3
    pd.testing.assert_frame_equal(sound_auctions(*stored), read_history(file, reading)[0], check_like=True)


def test_the_published_data_is_read_whole(swoopo):
    assert (len(swoopo.auctions), len(swoopo.configurations)) == (115_831, 1_276)
    assert swoopo.configurations.query("mislabelled")["configuration"].tolist() == list(range(1196, 1276))


def test_synthetic_durations_follow_their_true_distributions():
    _, auctions, truth, _ = synthetic(100)
    np.testing.assert_allclose(truth.filter(regex="^p_").sum(axis=1), 1)
    relative = auctions["duration"] / truth["mean_duration"].to_numpy()[auctions["configuration"]]
    assert relative.mean() == pytest.approx(1, abs=0.04)
    assert set(truth["game"]) == {"GT1", "GT2"}
