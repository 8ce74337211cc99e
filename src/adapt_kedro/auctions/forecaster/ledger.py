"""Every auction that a model has seen, each once and as it was reported."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from adapt_kedro.auctions.forecaster.repeats import count_unmarked_repeats, supersede
from adapt_kedro.auctions.records import CONFIGURATION, OUTCOME
from adapt_kedro.errors import InputError
from adapt_kedro.files.cells import TEXT

# Memory grows by about 20 kB a listing.
MOST_LISTINGS = 500_000
MOST_SITES = 200
BATCH_COLUMNS = ["rows", "added", "finished", "corrected", "repeated"]


@dataclass(frozen=True)
class Ledger:
    listings: pd.DataFrame
    """Each distinct `site`, product, price, rule and set of covariates."""
    auctions: pd.DataFrame
    """Each auction's `listing`, as a position in `listings`; the `batch` that it came in; and what it has of OUTCOME.
    Those from a model of format 1 have a `count`."""
    batches: pd.DataFrame
    """The fit and each update: its rows, and how many were new, finished a running auction, or were known."""

    @classmethod
    def empty(cls, covariates: Sequence[str]) -> Self:
        kinds = {"site": str, "product": str} | dict.fromkeys([*CONFIGURATION[1:], *covariates], float)
        outcome = {"listing": np.int32, "batch": np.int32, "duration": np.int32, "finished": bool}
        tables = kinds, outcome, dict.fromkeys(BATCH_COLUMNS, np.int64)
        return cls(*(pd.DataFrame(columns=list(dtypes)).astype(dtypes) for dtypes in tables))

    @property
    def sites(self) -> list[str]:
        return list(self.listings["site"].unique())

    @property
    def counts(self) -> np.ndarray:
        if "count" in self.auctions:
            return self.auctions["count"].fillna(1.0).to_numpy()
        return np.ones(len(self.auctions))

    def with_sites(self, table: pd.DataFrame, source: str) -> pd.DataFrame:
        """`table`, in which rows that name no site belong to the history's only one, or to its unnamed one."""
        sites = self.sites
        if "site" in table and (table["site"] != "").all():
            return table
        if len(sites) > 1 and "" not in sites:
            row = f", row {(table['site'] == '').to_numpy().argmax()}," if "site" in table else ""
            raise InputError(
                f"{source}{row} names no site, and the model knows {', '.join(sites[:10])}. Add a column `site`."
            )
        usual = sites[0] if len(sites) == 1 else ""
        return table.assign(site=table["site"].replace("", usual) if "site" in table else usual)

    def extended(self, checked: pd.DataFrame, source: str, allow_repeats: bool = False) -> Self:
        """With a further batch of `checked` auctions."""
        checked, key = self.with_sites(checked, source), list(self.listings.columns)
        row, distinct = distinct_rows(checked[key])
        if len(self.listings):
            known, listings = distinct_rows(pd.concat([self.listings, distinct], ignore_index=True))
            row = known[len(self.listings) :][row]
        else:
            listings = distinct
        _check_size(listings, source)
        new = checked[[name for name in [*OUTCOME, "count"] if name in checked]].reset_index(drop=True)
        new = new.assign(listing=row, batch=np.int32(len(self.batches)), duration=new["duration"].astype(np.int32))
        if not allow_repeats and (repeats := count_unmarked_repeats(self.auctions, new)):
            raise InputError(
                f"About {repeats:,} of the {len(new):,} auctions in {source} repeat ones that the model has, and would "
                "count twice. Export only the new ones, or train on exports with an auction_id column. If they "
                "really are new, pass allow_repeats=True (train.allow_repeats=true in a pipeline)."
            )
        auctions = pd.concat([self.auctions, new], ignore_index=True) if len(self.auctions) else new
        counts = {"added": len(new), "finished": 0, "corrected": 0, "repeated": 0}
        if "auction_id" in new:
            kept, counts = supersede(auctions, listings, len(self.auctions), source)
            used, position = np.unique(auctions["listing"].to_numpy()[kept], return_inverse=True)
            auctions = auctions[kept].assign(listing=position.astype(np.int32)).reset_index(drop=True)
            listings = listings.iloc[used].reset_index(drop=True)
        batches = pd.concat([self.batches, pd.DataFrame([{"rows": len(new), **counts}])], ignore_index=True)
        return type(self)(listings, auctions, batches)

    def to_records(self, rows: np.ndarray | slice = slice(None)) -> pd.DataFrame:
        auctions = self.auctions.iloc[rows].reset_index(drop=True)
        described = self.listings.iloc[auctions["listing"]].reset_index(drop=True)
        return pd.concat([described, auctions.drop(columns="listing")], axis=1)


def distinct_rows(table: pd.DataFrame) -> tuple[np.ndarray, pd.DataFrame]:
    """Each row's position among the distinct rows, and those, in order of appearance."""
    row = np.zeros(len(table), np.int64)
    for _, column in table.items():
        codes, values = pd.factorize(column, use_na_sentinel=False)
        if len(values) > 1:
            row = pd.factorize(row * len(values) + codes)[0]
    first = np.flatnonzero(np.diff(np.maximum.accumulate(row), prepend=-1))
    distinct = table.iloc[first].reset_index(drop=True)
    return row.astype(np.int32), distinct.astype(dict.fromkeys(distinct.select_dtypes("category"), TEXT))


def _check_size(listings: pd.DataFrame, source: str) -> None:
    for count, most, what in (
        (len(listings), MOST_LISTINGS, "distinct configurations"),
        (listings["site"].nunique(), MOST_SITES, "sites"),
    ):
        if count > most:
            raise InputError(
                f"With {source} there are {count:,} {what}, and the limit is {most:,}. Keep the recent ones."
            )
