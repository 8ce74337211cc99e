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
from adapt_kedro.auctions.sources.ingest import Records, ingest
from adapt_kedro.auctions.sources.swoopo import Download
from adapt_kedro.auctions.sources.synthetic import Market

# A local copy of the Swoopo files; without one they are downloaded.
SWOOPO_DIR = os.environ.get("SWOOPO_DIR")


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
        return auctions.merge(configurations[~configurations["mislabelled"]]).drop(columns=["data", "mislabelled"])


@cache
def load(source: str) -> Data:
    records = ingest(source, None, SWOOPO_DIR if source == "swoopo" else None, Reading(), Market(), Download())
    return Data(records, embed(records.configurations["product"]))


def cpu_seconds(function: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start = time.process_time()
    result = function(*arguments)
    return time.process_time() - start, result


def show(title: str, table: pd.DataFrame, decimals: int = 3) -> None:
    print(f"\n{title}\n{table.round(decimals).to_string()}", flush=True)
