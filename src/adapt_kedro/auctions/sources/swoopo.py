"""The ADAPT paper's data, as its authors published it."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from adapt_kedro.auctions.sources.options import Download
from adapt_kedro.auctions.sources.published import published_folder

SITE = "swoopo"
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


def read_swoopo(given: str | Path | None, download: Download) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Configurations and auctions. A configuration's number is its published row."""
    import py7zr

    folder = published_folder(SHA256, "swoopo_dir", given, download.url, download.cache_dir)
    published = pd.read_csv(folder / CONFIGURATIONS_FILE)
    configurations = pd.DataFrame(
        {
            "configuration": published.index,
            "product": published["desc"].str.strip(),
            "retail_price": published["retail"],
            "bid_fee": published["bidfee"],
            "bid_increment": published["bidincrement"],
            "fixed_price": 0.0,
            "site": SITE,
            "mislabelled": published["bidfee"] == MISLABELLED_FEE,
        }
    )
    with tempfile.TemporaryDirectory() as unpacked, py7zr.SevenZipFile(folder / DURATIONS_FILE) as archive:
        archive.extractall(unpacked)
        files = (Path(unpacked, "targets_all", f"target_data_NP_{row:04d}.csv") for row in published.index)
        durations = [np.loadtxt(file, delimiter=",", skiprows=1, usecols=0, ndmin=1).astype(np.int64) for file in files]
    number = np.repeat(published.index, [len(own) for own in durations])
    return configurations, pd.DataFrame(
        {"configuration": number, "duration": np.concatenate(durations), "finished": True}
    )
