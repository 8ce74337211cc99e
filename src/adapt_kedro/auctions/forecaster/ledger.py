"""Every auction that a model has seen, each once and as it was last reported."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from adapt_kedro.auctions.books.belief import MeanBids
from adapt_kedro.auctions.books.entries import CONFLICT, CORRECTED, FINISHED, KNOWN, NEW, WITHDRAWN
from adapt_kedro.auctions.books.identity import distinct_rows, respelt
from adapt_kedro.auctions.books.reconcile import Answers, reconcile
from adapt_kedro.auctions.reading.outliers import credible_time
from adapt_kedro.auctions.records import CONFIGURATION, OUTCOME, theory_bids
from adapt_kedro.errors import InputError
from adapt_kedro.files.cells import TEXT

__all__ = ["Answers", "Ledger", "Reconciliation", "distinct_rows"]

# Memory grows by about 20 kB a configuration.
MOST_CONFIGURATIONS = 500_000
MOST_SITES = 200
# The column of `batches` that counts each outcome.
COUNTED_AS = {
    NEW: "added",
    FINISHED: "finished",
    CORRECTED: "corrected",
    KNOWN: "repeated",
    WITHDRAWN: "withdrawn",
    CONFLICT: "in_conflict",
}
BATCH_COLUMNS = ["rows", *COUNTED_AS.values()]
SHOWN = ["auction_id", "product", "retail_price", "duration", "finished", "date", "site"]
# What a site keeps of its fee is taken from so many of its latest auctions.
RECENT = 200


@dataclass(frozen=True)
class Ledger:
    configurations: pd.DataFrame
    """Each distinct `site`, product, price, rule and set of covariates."""
    auctions: pd.DataFrame
    """Each auction's `configuration`, as a position; the `batch` that it came in; and what it has of OUTCOME.
    One that closed with no bid has a duration of 0. Those from a model of format 1 may have a `count`."""
    batches: pd.DataFrame
    """The fit and each update: its rows, and how many had each outcome."""
    withdrawn: pd.DataFrame
    """The cancelled auctions, written out in full. Nothing is learned from them."""

    @classmethod
    def empty(cls, covariates: Sequence[str]) -> Self:
        kinds = {"site": str, "product": str} | dict.fromkeys([*CONFIGURATION[1:], *covariates], float)
        outcome = {"configuration": np.int32, "batch": np.int32, "duration": np.int32, "finished": bool}
        tables = kinds, outcome, dict.fromkeys(BATCH_COLUMNS, np.int64)
        configurations, auctions, batches = (pd.DataFrame(columns=list(dtypes)).astype(dtypes) for dtypes in tables)
        return cls(configurations, auctions, batches, pd.DataFrame())

    @classmethod
    def from_tables(cls, tables: Mapping[str, pd.DataFrame]) -> Self:
        """Format 2 said `listing` for configuration, and knew of no cancelled auctions."""
        if "listings" not in tables:
            return cls(**tables)
        auctions = tables["auctions"].rename(columns={"listing": "configuration"})
        batches = tables["batches"].reindex(columns=BATCH_COLUMNS, fill_value=0)
        return cls(tables["listings"], auctions, batches, pd.DataFrame())

    def tables(self) -> dict[str, pd.DataFrame]:
        return {table.name: getattr(self, table.name) for table in fields(self)}

    @property
    def sites(self) -> list[str]:
        return list(self.configurations["site"].unique())

    @property
    def covariates(self) -> list[str]:
        return list(self.configurations.columns.drop(["site", *CONFIGURATION]))

    @property
    def counts(self) -> np.ndarray:
        if "count" in self.auctions:
            return self.auctions["count"].fillna(1.0).to_numpy()
        return np.ones(len(self.auctions))

    @property
    def too_long(self) -> np.ndarray:
        """Which auctions are impossibly long."""
        return self._credible_bids < self.auctions["duration"].to_numpy()

    def spells(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each auction's duration, whether it ended then, and its weight, as a model of durations should take them.

        An impossibly long auction is censored at a usual length, and one with no bid has no weight.
        """
        has_bids = self.auctions["duration"].to_numpy() > 0
        finished = self.auctions["finished"].to_numpy() & has_bids & ~self.too_long
        return self._credible_bids.clip(min=1), finished, self.counts * has_bids

    @cached_property
    def _credible_bids(self) -> np.ndarray:
        configuration, bids = (self.auctions[name].to_numpy() for name in ("configuration", "duration"))
        theory, site = theory_bids(self.configurations), pd.factorize(self.configurations["site"])[0]
        time = bids / theory[configuration]
        credible = credible_time(time, configuration, site[configuration])
        return np.where(credible < time, np.ceil(credible * theory[configuration]), bids).astype(bids.dtype)

    def as_in_books(self, listings: pd.DataFrame) -> pd.DataFrame:
        """Checked listings, spelt as the books are, and keeping as much of their fee as the latest auctions did."""
        listings = respelt(listings, self.configurations, self.covariates)
        if self._income_shares.empty:
            return listings
        share = self.with_sites(listings.filter(["site"]), "listings")["site"].map(self._income_shares).astype(float)
        usual = (share.to_numpy() * listings["bid_fee"]).round(9)
        return listings.assign(income_per_bid=listings.get("income_per_bid", usual).fillna(usual))

    @cached_property
    def _income_shares(self) -> pd.Series:
        if "income_per_bid" not in self.auctions:
            return pd.Series(dtype=float)
        given = self.to_records(np.flatnonzero(self.auctions["income_per_bid"].notna()))
        latest = given.sort_values(list(given.filter(["date", "batch", "sequence"])), na_position="first")
        sums = latest.groupby("site").tail(RECENT).groupby("site")[["income_per_bid", "bid_fee"]].sum()
        return sums["income_per_bid"] / sums["bid_fee"]

    def reconcile(
        self, checked: pd.DataFrame, source: str, answers: Answers | None = None, mean_bids: MeanBids | None = None
    ) -> "Reconciliation":
        """What a further export would do to the books. `mean_bids` is the forecast to hold its bids against."""
        export = self.with_sites(checked, source).filter([*self.configurations, *OUTCOME, "count"])
        export = export.assign(batch=np.int32(len(self.batches)), cancelled=export.get("cancelled", False))
        export = export.astype(dict.fromkeys(export.select_dtypes("category"), TEXT)).reset_index(drop=True)
        known = self.to_records().assign(cancelled=False)
        if len(self.withdrawn):
            known = pd.concat([known, self.withdrawn], ignore_index=True)
        compared = reconcile(known, export, self.covariates, source, answers or Answers(), mean_bids)
        counts = compared.rows["outcome"].value_counts().rename(COUNTED_AS).to_dict()
        batches = pd.concat([self.batches, pd.DataFrame([{"rows": len(export), **counts}])], ignore_index=True)
        after = self._of_records(compared.books, batches)
        _check_size(after.configurations, source)
        rows = pd.concat([compared.rows, compared.export.filter(SHOWN)], axis=1)
        if not any(after.sites):
            rows = rows.drop(columns="site")
        return Reconciliation(
            source, rows, compared.export, compared.as_known_before, after, compared.conflicts, compared.doubts
        )

    def extended(self, checked: pd.DataFrame, source: str, allow_repeats: bool = False) -> "Ledger":
        """With a further batch of `checked` auctions."""
        return self.reconcile(checked, source, Answers(allow_repeats)).settled()

    def to_records(self, rows: np.ndarray | slice = slice(None)) -> pd.DataFrame:
        auctions = self.auctions.iloc[rows].reset_index(drop=True)
        described = self.configurations.iloc[auctions["configuration"]].reset_index(drop=True)
        return pd.concat([described, auctions.drop(columns="configuration")], axis=1)

    def _of_records(self, books: pd.DataFrame, batches: pd.DataFrame) -> Self:
        # A covariate that was empty so far has just shown that it is text.
        books = books.astype({name: TEXT for name in self.covariates if books[name].dtype == object})
        withdrawn = books[books["cancelled"]].reset_index(drop=True)
        kept = books[~books["cancelled"]].reset_index(drop=True) if len(withdrawn) else books
        configuration, configurations = distinct_rows(kept[list(self.configurations)])
        auctions = kept.filter([*OUTCOME, "count", "batch"]).drop(columns="cancelled")
        auctions = auctions.assign(configuration=configuration).astype({"duration": np.int32, "batch": np.int32})
        return type(self)(configurations, auctions, batches, withdrawn)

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


@dataclass(frozen=True)
class Reconciliation:
    """An export, compared with the books."""

    source: str
    rows: pd.DataFrame
    """Each row's `outcome` and the `reason` for it, and then enough to know the auction by."""
    export: pd.DataFrame
    """The whole of each row, as the books spell it."""
    as_known_before: pd.DataFrame
    """The same, for the model before, to which a site that has only now got its name is still unnamed."""
    after: Ledger
    """Without the rows in conflict."""
    conflicts: list[str]
    doubts: list[str]

    @property
    def questions(self) -> list[str]:
        """About the rows in conflict, and then about the export as a whole."""
        return [*self.conflicts, *self.doubts]

    @cached_property
    def too_long(self) -> np.ndarray:
        """Which rows are among the impossibly long auctions of the books."""
        if not self.after.too_long.any():
            return np.zeros(len(self.export), bool)
        marks = ["site", *CONFIGURATION, "duration"]
        found = self.after.to_records(np.flatnonzero(self.after.too_long))
        return pd.MultiIndex.from_frame(self.export[marks]).isin(pd.MultiIndex.from_frame(found[marks]))

    def settled(self) -> Ledger:
        if self.questions:
            raise InputError("\n".join(self.questions))
        return self.after


def _check_size(configurations: pd.DataFrame, source: str) -> None:
    for count, most, what in (
        (len(configurations), MOST_CONFIGURATIONS, "distinct configurations"),
        (configurations["site"].nunique(), MOST_SITES, "sites"),
    ):
        if count > most:
            raise InputError(
                f"With {source} there are {count:,} {what}, and the limit is {most:,}. Keep the recent ones."
            )
