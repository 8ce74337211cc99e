"""The data and the clock that the auction benchmarks share."""

import os
import time
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import pandas as pd

from adapt_kedro.auctions.embeddings import embed
from adapt_kedro.auctions.experiments.splits import Split, assign_roles, build_splits
from adapt_kedro.auctions.reader import Reading
from adapt_kedro.auctions.records import sound
from adapt_kedro.auctions.sources.ingest import Records, ingest
from adapt_kedro.auctions.sources.options import Download, Market

# Local copies of the sites' files; without them they are downloaded.
SWOOPO_DIR, BIDOO_DIR = os.environ.get("SWOOPO_DIR"), os.environ.get("BIDOO_DIR")


class Data(NamedTuple):
    records: Records
    embeddings: pd.DataFrame

    @property
    def name(self) -> str:
        return self.records.configurations["data"].iloc[0]

    def splits(self, protocol: str, seeds: int = 8) -> list[Split]:
        configurations, auctions = self.records[:2]
        return build_splits(assign_roles([protocol], configurations, auctions, seeds)[0], configurations, auctions)

    def history(self) -> pd.DataFrame:
        """One row an auction, as a user would bring it, without the mislabelled configurations."""
        configurations, auctions = self.records[:2]
        return auctions.merge(sound(configurations)).drop(columns=["data", "mislabelled"])


@cache
def load(source: str) -> Data:
    swoopo, bidoo = (None, None) if source == "synthetic" else (SWOOPO_DIR, BIDOO_DIR)
    records = ingest(source, None, swoopo, Reading(), Market(), Download(), bidoo)
    return Data(records, embed(records.configurations["product"]))


def cpu_seconds(function: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start = time.process_time()
    result = function(*arguments)
    return time.process_time() - start, result


def show(title: str, table: pd.DataFrame, decimals: int = 3) -> None:
    print(f"\n{title}\n{table.round(decimals).to_string()}", flush=True)
