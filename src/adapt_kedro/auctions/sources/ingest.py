"""Every source of auctions as the same four tables."""

import logging
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from adapt_kedro.auctions.reader import Reading, read_history
from adapt_kedro.auctions.records import LABELS, tabulate, with_soundness
from adapt_kedro.auctions.sources.bidoo import read_bidoo
from adapt_kedro.auctions.sources.options import Download, Market
from adapt_kedro.auctions.sources.swoopo import read_swoopo
from adapt_kedro.errors import InputError
from adapt_kedro.files.given import GivenTable

SYNTHETIC = "synthetic market"
SITES = {"swoopo": read_swoopo, "bidoo": read_bidoo}
# Each value of the parameter `source`, and its real sites.
SOURCES = {"synthetic": [], "swoopo": ["swoopo"], "bidoo": ["bidoo"], "real": ["swoopo", "bidoo"]}

logger = logging.getLogger(__name__)


class Records(NamedTuple):
    configurations: pd.DataFrame
    auctions: pd.DataFrame
    # Known for synthetic durations only.
    true_distributions: pd.DataFrame
    set_aside: pd.DataFrame


def ingest(
    source: str,
    history: GivenTable | None,
    swoopo_dir: str | Path | None,
    reading: Reading,
    market: Market,
    download: Download,
    bidoo_dir: str | Path | None = None,
) -> Records:
    """A user's file if one is named, and otherwise the environment's source."""
    if source not in SOURCES:
        raise InputError(
            f"source must be one of {', '.join(SOURCES)}, not {source}. Your own file goes in auctions=FILE."
        )
    if history is not None:
        return records_of(*read_history(history.content, reading), reading, history.label)
    folders = {"swoopo": swoopo_dir, "bidoo": bidoo_dir}
    if sites := SOURCES[source]:
        tables = _joined([SITES[site](folders[site], download) for site in sites])
        return _records(f"{' and '.join(map(str.title, sites))}, real auctions", *tables)
    for site in (site for site, folder in folders.items() if folder is not None):
        logger.warning("This run is on the synthetic market. %s_dir is read only with --env %s or real.", site, site)
    # Here, because the simulation imports torch.
    from adapt_kedro.auctions.sources.synthetic import make_configurations, simulate

    configurations, counts = make_configurations(market)
    return _records(SYNTHETIC, configurations, *simulate(configurations, counts, market.noise, market.seed))


def records_of(auctions: pd.DataFrame, set_aside: pd.DataFrame, reading: Reading, data: str) -> Records:
    """The tables of a history that has been read, which `data` names."""
    if taken := [name for name in reading.covariates if name in LABELS]:
        raise InputError(
            f"A covariate cannot be called {taken[0]}, as the results have such a column. Give it another name, "
            f"and set reading.columns.THAT_NAME to {taken[0]}."
        )
    return _records(data, *tabulate(auctions, reading.covariates), set_aside=set_aside)


def from_data(table: pd.DataFrame, data: str) -> pd.DataFrame:
    """`table` with a last column that says which data it came from."""
    return table.drop(columns="data", errors="ignore").assign(data=data)


def _records(
    data: str,
    configurations: pd.DataFrame,
    auctions: pd.DataFrame,
    truth: pd.DataFrame | None = None,
    set_aside: pd.DataFrame | None = None,
) -> Records:
    if truth is None:
        truth = pd.DataFrame({"configuration": pd.Series(dtype="int64"), "mean_duration": 0.0, "nll": 0.0, "crps": 0.0})
    if set_aside is None:
        set_aside = pd.DataFrame({"file": pd.Series(dtype=str), "row": 0, "reason": pd.Series(dtype=str)})
    tables = with_soundness(configurations), auctions, truth, set_aside
    return Records(*(from_data(table, data) for table in tables))


def _joined(sites: list[tuple[pd.DataFrame, pd.DataFrame]]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each site's configurations are numbered on from the last one's."""
    first, parts = 0, []
    for tables in sites:
        parts.append([table.assign(configuration=table["configuration"] + first) for table in tables])
        first += len(tables[0])
    configurations, auctions = (pd.concat(tables, ignore_index=True) for tables in zip(*parts, strict=True))
    if "sequence" in auctions:
        # A site whose auctions have no order is all of one moment.
        auctions["sequence"] = auctions["sequence"].fillna(0).astype("int64")
    return configurations, auctions
