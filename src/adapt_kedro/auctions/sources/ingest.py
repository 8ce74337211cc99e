"""The three sources of auctions, each as the same four tables."""

from pathlib import Path
from typing import Literal, NamedTuple

import pandas as pd

from adapt_kedro.auctions.reader import Reading, read_history
from adapt_kedro.auctions.records import tabulate
from adapt_kedro.auctions.sources.swoopo import MISLABELLED_FEE, Download, download_swoopo, read_swoopo
from adapt_kedro.auctions.sources.synthetic import Market, make_configurations, simulate
from adapt_kedro.errors import InputError
from adapt_kedro.files.given import GivenTable

SYNTHETIC = "synthetic market"
SWOOPO = "Swoopo, real auctions"


class Records(NamedTuple):
    configurations: pd.DataFrame
    auctions: pd.DataFrame
    # Known for synthetic durations only.
    true_distributions: pd.DataFrame
    set_aside: pd.DataFrame


def ingest(
    source: Literal["synthetic", "swoopo"],
    history: GivenTable | None,
    swoopo_dir: str | Path | None,
    reading: Reading,
    market: Market,
    download: Download,
) -> Records:
    """A user's file if one is named, and otherwise the environment's source."""
    if source not in ("synthetic", "swoopo"):
        raise InputError(f"source must be synthetic or swoopo, not {source}. Your own file goes in auctions=FILE.")
    if swoopo_dir is not None and history is not None:
        raise InputError("auctions and swoopo_dir name two different histories. Give one of them.")
    if swoopo_dir is not None and source != "swoopo":
        raise InputError("swoopo_dir is read only with --env swoopo. Add that, or leave swoopo_dir out.")
    truth = pd.DataFrame({"configuration": pd.Series(dtype="int64"), "nll": 0.0, "crps": 0.0})
    set_aside = pd.DataFrame({"file": pd.Series(dtype=str), "row": 0, "reason": pd.Series(dtype=str)})
    if history is not None:
        records, set_aside = read_history(history.content, reading)
        data, (configurations, auctions) = history.label, tabulate(records)
    elif source == "swoopo":
        folder = download_swoopo(download) if swoopo_dir is None else Path(swoopo_dir).expanduser()
        data, (configurations, auctions) = SWOOPO, read_swoopo(folder)
    else:
        data, (configurations, counts) = SYNTHETIC, make_configurations(market)
        auctions, truth = simulate(configurations, counts, market.noise, market.seed)
    configurations["mislabelled"] = (configurations["bid_fee"] == MISLABELLED_FEE) & (data == SWOOPO)
    return Records(*(from_data(table, data) for table in (configurations, auctions, truth, set_aside)))


def from_data(table: pd.DataFrame, data: str) -> pd.DataFrame:
    """`table` with a first column that says which data it came from."""
    return table.assign(data=data)[["data", *table.columns.drop("data", errors="ignore")]]
