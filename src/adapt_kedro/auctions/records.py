"""Auctions grouped by configuration: the form in which every model reads a history."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

# The paper's s = {r, v, b, d}, and what the winner of a fixed-price auction pays.
CONFIGURATION = ["product", "retail_price", "bid_fee", "bid_increment", "fixed_price"]
RULE = ["bid_fee", "bid_increment"]
# What is an auction's own. None of it is learned from but the first four.
OUTCOME = ["duration", "finished", "date", "sequence", "auction_id", "utc_offset", "income_per_bid", "cancelled"]
# What a run's tables add to the auctions' own columns.
LABELS = ["data", "configuration", "mislabelled", "twin"]


def prize(configurations: pd.DataFrame) -> np.ndarray:
    """v: what winning is worth before the price starts to rise."""
    return configurations["retail_price"].to_numpy(float) - configurations["fixed_price"].to_numpy(float)


def theory_bids(configurations: pd.DataFrame) -> np.ndarray:
    """v / (b + d): the duration at which bidders, taken together, pay what the prize is worth."""
    return prize(configurations) / configurations[RULE].to_numpy(float).sum(1)


def income_per_bid(table: pd.DataFrame) -> np.ndarray:
    """What the site keeps of each bid: the whole fee, unless the row says otherwise."""
    return table.get("income_per_bid", table["bid_fee"]).fillna(table["bid_fee"]).to_numpy(float)


def local_times(auctions: pd.DataFrame) -> pd.Series:
    """Each `date` as the site's clock showed it. Where a time had a zone, the `date` itself is in UTC."""
    if "utc_offset" not in auctions:
        return auctions["date"]
    return auctions["date"] + pd.to_timedelta(auctions["utc_offset"].fillna(0), unit="h")


def tabulate(records: pd.DataFrame, covariates: Sequence[str] = ()) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Checked auction records as two tables: numbered configurations, and auctions that refer to them.

    Auctions share a configuration only if their site and `covariates` agree too.
    """
    key = [*CONFIGURATION, *records.columns.intersection(["site"]), *covariates]
    number = records.groupby(key, sort=False, dropna=False, observed=True).ngroup().to_numpy()
    _, first = np.unique(number, return_index=True)
    configurations = records[key].iloc[first].reset_index(drop=True)
    configurations.insert(0, "configuration", configurations.index)
    auctions = records.drop(columns=key).reset_index(drop=True)
    auctions.insert(0, "configuration", number)
    return configurations, auctions


def untabulate(configurations: pd.DataFrame, auctions: pd.DataFrame) -> pd.DataFrame:
    """The `auctions` of these `configurations`, in their order, as a user would bring them."""
    position = pd.Index(configurations["configuration"]).get_indexer(auctions["configuration"])
    parts = configurations.iloc[position[position >= 0]], auctions[position >= 0]
    return pd.concat([part.drop(columns=LABELS, errors="ignore").reset_index(drop=True) for part in parts], axis=1)


def with_soundness(configurations: pd.DataFrame) -> pd.DataFrame:
    """With the column `mislabelled`, which is False wherever a source has not set it."""
    marked = configurations.get("mislabelled", pd.Series(False, configurations.index))
    return configurations.assign(mislabelled=marked.eq(True))


def sound(configurations: pd.DataFrame) -> pd.DataFrame:
    """Those whose source does not mark them as mislabelled."""
    return configurations[~configurations["mislabelled"]]


def sound_auctions(configurations: pd.DataFrame, auctions: pd.DataFrame) -> pd.DataFrame:
    """A run's records as a history for the Forecaster."""
    return untabulate(sound(configurations), auctions)


def covariates_of(configurations: pd.DataFrame) -> list[str]:
    """The names of the covariates that have a value somewhere in a history, or in a table of configurations."""
    others = configurations.drop(columns=[*LABELS, *CONFIGURATION, "site", *OUTCOME], errors="ignore")
    return list(others.columns[others.notna().any()])


def sites_of(configurations: pd.DataFrame) -> pd.Series:
    """Each configuration's site, which is "" where it has no name."""
    return configurations["site"] if "site" in configurations else pd.Series("", configurations.index)


@dataclass(frozen=True)
class History:
    """Configurations, and a tally of their auctions sorted by configuration and duration.

    Entry i stands for `count[i]` auctions of the configuration at position `row[i]`. A finished auction lasted
    `duration` rounds; an unfinished one lasts at least that many.
    """

    configurations: pd.DataFrame
    row: np.ndarray
    duration: np.ndarray
    finished: np.ndarray
    count: np.ndarray
    by_auction: bool = False
    """Whether every auction counts equally in a loss or a score, instead of every configuration."""

    @classmethod
    def from_tables(cls, configurations: pd.DataFrame, auctions: pd.DataFrame) -> Self:
        """Only configurations that have auctions are kept. An optional `count` column weights the auctions."""
        numbers, row = np.unique(auctions["configuration"].to_numpy(), return_inverse=True)
        duration = auctions["duration"].to_numpy(np.int64)
        span = int(duration.max(initial=0)) + 1
        keys, entry = np.unique((row * span + duration) * 2 + auctions["finished"].to_numpy(bool), return_inverse=True)
        count = np.bincount(entry, auctions["count"].to_numpy() if "count" in auctions else None).astype(float)
        kept = configurations.set_index("configuration").loc[numbers].drop(columns=LABELS, errors="ignore")
        return cls(kept, keys // 2 // span, keys // 2 % span, keys % 2 == 1, count)

    @classmethod
    def from_records(cls, records: pd.DataFrame) -> Self:
        return cls.from_tables(*tabulate(records))

    def to_records(self) -> pd.DataFrame:
        """One row an auction."""
        entry = np.repeat(np.arange(len(self.row)), self.count.astype(np.int64))
        listings = self.configurations.iloc[self.row[entry]].reset_index(drop=True)
        return listings.assign(duration=self.duration[entry], finished=self.finished[entry])

    def __len__(self) -> int:
        return len(self.configurations)

    def take(self, positions: np.ndarray) -> Self:
        """The configurations at `positions`, in their present order."""
        chosen = np.zeros(len(self), bool)
        chosen[positions] = True
        kept = chosen[self.row]
        row = (np.cumsum(chosen) - 1)[self.row[kept]]
        duration, finished, count = self.duration[kept], self.finished[kept], self.count[kept]
        return type(self)(self.configurations[chosen], row, duration, finished, count, self.by_auction)

    def entries(self, auctions: pd.DataFrame) -> np.ndarray:
        """The entry that stands for each of `auctions`."""
        row, span = self.configurations.index.get_indexer(auctions["configuration"]), self.duration.max() + 1
        wanted = (row * span + auctions["duration"].to_numpy()) * 2 + auctions["finished"].to_numpy(bool)
        return np.searchsorted((self.row * span + self.duration) * 2 + self.finished, wanted)

    def total(self, values: np.ndarray | float = 1.0) -> np.ndarray:
        """Each configuration's sum of `values` over its auctions."""
        return np.bincount(self.row, self.count * values, len(self))

    def average(self, values: np.ndarray) -> np.ndarray:
        return self.total(values) / self.total()

    @property
    def weights(self) -> np.ndarray:
        """What each configuration counts for."""
        return self.total() if self.by_auction else np.ones(len(self))

    @property
    def share(self) -> np.ndarray:
        """Each entry's share of its configuration's auctions: the 1/|N_i| of equations (4) and (6)."""
        return self.count / self.total()[self.row]
