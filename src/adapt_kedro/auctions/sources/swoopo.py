"""The ADAPT paper's data, as its authors published it."""

import hashlib
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pooch
import py7zr

from adapt_kedro.errors import InputError
from adapt_kedro.learning.options import Options

CONFIGURATIONS_FILE, DURATIONS_FILE = "target_datakey_all.csv", "targets_all.7z"
SHA256 = {
    CONFIGURATIONS_FILE: "ec9d57c55bde854c685107f1f48fa850503de3bd05f14f0c575266375e0bbec2",
    DURATIONS_FILE: "7efb87f9c37a8d8bb86d4bed94d580f9800991c10e909e81b39008756ac8be29",
}
MISLABELLED_FEE = 0.01
MISLABELLED_NOTE = (
    "The 80 Swoopo configurations with a fee of 0.01 are mislabelled: their durations are copies of auctions at a "
    "fee of 0.75. The paper's splits keep them, so fee_shift rewards a model that ignores the fee."
)


class Download(Options):
    url: str = "https://raw.githubusercontent.com/YogaWang7/ADAPT/1b999ec9491b8bf0a1d88878842397c82c758d76/data"
    cache_dir: Path | None = None


def download_swoopo(download: Download) -> Path:
    """The folder that holds both files, fetching those that it lacks."""
    folder = download.cache_dir or pooch.os_cache("adapt-kedro")
    for name, digest in SHA256.items():
        url = f"{download.url.rstrip('/')}/{name}"
        try:
            pooch.retrieve(url, f"sha256:{digest}", fname=name, path=folder)
        except (OSError, ValueError) as error:
            cause = "its SHA-256 is not the published one" if "SHA256" in str(error) else type(error).__name__
            raise InputError(
                f"Could not download {url} ({cause}). Check the connection, or put {' and '.join(SHA256)} "
                "in a folder and pass --params swoopo_dir=FOLDER."
            ) from error
    return Path(folder)


def read_swoopo(folder: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Configurations and auctions. A configuration's number is its published row."""
    for name, digest in SHA256.items():
        if not (folder / name).is_file():
            raise InputError(f"{folder / name} does not exist. swoopo_dir must hold {' and '.join(SHA256)}.")
        if hashlib.sha256((folder / name).read_bytes()).hexdigest() != digest:
            raise InputError(
                f"{folder / name} is not the published file: its SHA-256 differs. Fetch it again, or pass "
                "your own data as --params auctions=FILE."
            )
    published = pd.read_csv(folder / CONFIGURATIONS_FILE)
    configurations = pd.DataFrame(
        {
            "configuration": published.index,
            "product": published["desc"].str.strip(),
            "retail_price": published["retail"],
            "bid_fee": published["bidfee"],
            "bid_increment": published["bidincrement"],
            "fixed_price": 0.0,
        }
    )
    with tempfile.TemporaryDirectory() as unpacked, py7zr.SevenZipFile(folder / DURATIONS_FILE) as archive:
        archive.extractall(unpacked)
        files = (Path(unpacked, "targets_all", f"target_data_NP_{row:04d}.csv") for row in published.index)
        durations = [pd.read_csv(file)["N"].to_numpy(np.int64) for file in files]
    number = np.repeat(published.index, [len(own) for own in durations])
    return configurations, pd.DataFrame(
        {"configuration": number, "duration": np.concatenate(durations), "finished": True}
    )
