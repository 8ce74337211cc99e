import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pandas as pd
import py7zr
import pytest
from markets import synthetic

from adapt_kedro import InputError
from adapt_kedro.auctions.reader import Reading
from adapt_kedro.auctions.sources import swoopo as published
from adapt_kedro.auctions.sources.ingest import ingest
from adapt_kedro.auctions.sources.synthetic import Market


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
        yield site, published.Download(url=f"http://127.0.0.1:{http.server_port}", cache_dir=tmp_path / "cache")
        http.shutdown()


def fetch(download, folder=None):
    return ingest("swoopo", None, folder, Reading(), Market(), download)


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


def test_a_swoopo_folder_is_never_silently_ignored():
    with pytest.raises(InputError, match="--env swoopo"):
        ingest("synthetic", None, "anywhere", Reading(), Market(), published.Download())


def test_the_published_data_is_read_whole(swoopo):
    assert (len(swoopo.auctions), len(swoopo.configurations)) == (115_831, 1_276)
    assert swoopo.configurations.query("mislabelled")["configuration"].tolist() == list(range(1196, 1276))


def test_synthetic_durations_follow_their_true_distributions():
    _, auctions, truth, _ = synthetic(100)
    np.testing.assert_allclose(truth.filter(regex="^p_").sum(axis=1), 1)
    relative = auctions["duration"] / truth["mean_duration"].to_numpy()[auctions["configuration"]]
    assert relative.mean() == pytest.approx(1, abs=0.04)
    assert set(truth["game"]) == {"GT1", "GT2"}
