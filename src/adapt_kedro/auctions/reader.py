"""A user's auction history and listings, from a file or a DataFrame, checked and in one form.

A history has `product`, `retail_price`, `bid_fee`, `bid_increment`, `fixed_price`, `duration` and `finished`; then
`date`, `auction_id`, `site`, `income_per_bid`, `utc_offset`, `sequence` and `cancelled` where its source has them; then
its covariates. Listings have the first five, `cost` and `bids_so_far`; then `quantity`, `site`, `date` and
`income_per_bid` where their source has them; then covariates and the user's own columns. Amounts are dollars, and
`bid_increment` is what a bid adds to the winner's bill: 0 in fixed-price and 100%-off auctions.
"""

import logging
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from adapt_kedro.auctions.reading.covariates import (
    Covariates,
    covariate_columns,
    covariate_values,
    warn_of_slips,
    with_covariates,
)
from adapt_kedro.auctions.reading.layouts import COST_WORDS, HISTORY, HISTORY_NAMES, LISTINGS, SEQUENCE, UTC_OFFSET
from adapt_kedro.auctions.reading.live import IN_A_FILE, IN_MEMORY, progress_of
from adapt_kedro.auctions.reading.money import as_dollars, in_dollars
from adapt_kedro.auctions.reading.options import AuctionFileOptions, Reading
from adapt_kedro.auctions.reading.outliers import describe_too_long, is_impossibly_long, name_too_long
from adapt_kedro.auctions.reading.rows import Money, auction_columns, auction_states, listing_columns, note_totals
from adapt_kedro.errors import InputError
from adapt_kedro.files import (
    Layout,
    NamedTable,
    Table,
    TableSource,
    beside,
    own_columns,
    read_frame,
    read_table,
)
from adapt_kedro.files.columns import header_key

__all__ = [
    "LISTING_COLUMNS",
    "Export",
    "ListingsFile",
    "NamedTable",
    "Reading",
    "check_auctions",
    "check_export",
    "check_listings",
    "read_auctions",
    "read_export",
    "read_history",
    "read_listings",
    "read_listings_file",
]

logger = logging.getLogger(__name__)

LISTING_COLUMNS = [
    *("product", "retail_price", "bid_fee", "bid_increment", "fixed_price", "cost", "bids_so_far"),
    *("quantity", "site", "date", "income_per_bid"),
]
"""Our columns in checked listings. Any other is a covariate or the user's own."""


@dataclass(frozen=True)
class Export:
    """A history, and what a report should say about how it was read."""

    auctions: pd.DataFrame
    set_aside: pd.DataFrame
    """The `file`, `row` and `reason` of each row left out."""
    source: str
    rows: np.ndarray
    """Each auction's row in the file."""
    headers: dict[str, str]
    """The header that each column was read from."""
    unused: list[str]
    """The other headers."""

    @property
    def too_long(self) -> pd.DataFrame:
        """The `file`, `row` and `reason` of each auction that is kept although it is impossibly long."""
        found = is_impossibly_long(self.auctions)
        return name_too_long(self.auctions[found], self.source, self.rows[found])


@dataclass(frozen=True)
class ListingsFile:
    """Listings, and what a report should say about how they were read."""

    listings: pd.DataFrame
    """The index is each row's position in the file."""
    closed: int
    """How many rows of a live export were left out, because they are over."""
    cost_headers: list[str]
    """The unused columns that look like a cost, if the retail price stands in for it."""


def read_auctions(path: TableSource, **options: Any) -> pd.DataFrame:
    """Reads a history from CSV, TSV, Excel or parquet, one row an auction. The options are those of `Reading`."""
    return _with_warning(read_export(path, Reading().with_options(options))).auctions


def read_history(path: TableSource, reading: Reading) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The auctions that were not cancelled, and the `file`, `row` and `reason` of each row set aside."""
    export = _with_warning(read_export(path, reading))
    return _not_cancelled(export.auctions), export.set_aside


def read_export(path: TableSource, reading: Reading, usual: Reading | None = None) -> Export:
    """Reads a history from a path, from a `NamedTable` in memory, or from the DataFrame that a query gave.

    `usual` is how an earlier export was read. It yields to `reading`, and its headers and constants to the file's own.
    """
    usual, strict = usual or Reading(), reading.constants
    may_lack = usual.columns.keys() - _unread(usual.columns) - reading.columns.keys()
    reading = reading.over(usual)
    reading.check_names()
    covariates = covariate_columns(reading.covariates, required=True, headers=reading.columns)
    table = read_table(path, with_covariates(HISTORY, covariates), reading, may_lack, strict, usual.constants)
    money, states = _money_of_file(table, reading), auction_states(table, reading.statuses)
    columns = auction_columns(table, money, states)
    if reading.order:
        columns["sequence"] = np.arange(len(table))[:: 1 if reading.order == "oldest_first" else -1]
    auctions = _as_frame(columns | covariate_values(table, covariates))
    warn_of_slips(table, reading.covariates)
    if table.unused:
        logger.info("%s: did not use %s.", table.source, ", ".join(map(repr, table.unused)))
    impossible = table.problems.mask()
    if table.problems:
        if impossible.all():
            raise InputError(f"{table.problems.describe()}\nNo other row is left. Correct them.")
        if not reading.set_aside:
            raise InputError(
                f"{table.problems.describe()}\nCorrect them, or set reading.set_aside to true to go on without them."
            )
        logger.warning("%s: %d of %d rows were set aside.", table.source, impossible.sum(), len(table))
    kept = ~impossible & _has_begun(table, states)
    if not kept.all():
        auctions = auctions[kept].reset_index(drop=True)
    headers = {name: table.headers[name] for name in table.positions}
    return Export(auctions, table.problems.to_frame(), table.source, table.rows[kept], headers, table.unused)


def read_listings(path: TableSource, reading: Reading | None = None, **options: Any) -> pd.DataFrame:
    """Reads the auctions to forecast. An impossible row always stops it, and a live export's closed ones are left out.

    `reading` may be shared with the history. The keywords are options of `Reading` too.
    """
    return read_listings_file(path, reading, **options).listings


def read_listings_file(path: TableSource, reading: Reading | None = None, **options: Any) -> ListingsFile:
    reading = (reading or Reading()).with_options(options)
    reading.check_names()
    own = reading.listings
    headers = reading.columns | own.columns
    merged = reading.model_copy(update=own.model_dump(exclude_defaults=True) | {"columns": headers})
    covariates = covariate_columns(reading.covariates, required=False, headers=headers)
    may_lack = {*HISTORY_NAMES, *reading.covariates} - set(own.columns) - (_unread(headers) & {"date", "site"})
    strict = own.constants | options.get("constants", {})
    table = read_table(
        path,
        with_covariates(LISTINGS, covariates),
        merged,
        may_lack=may_lack,
        constants=strict,
        # The day on which a history's auctions ended is not the listings' day.
        defaults={name: value for name, value in reading.constants.items() if name != "date"},
        keep_others=True,
    )
    money, others = _money_of_file(table, merged), own_columns(table, _read_into_ours(table))
    progress = progress_of(table, others, IN_A_FILE, money["retail_price"], headers, reading.statuses | own.statuses)
    ours = listing_columns(table, money, progress.bids_so_far) | covariate_values(table, covariates)
    listings = beside(_all_or_error(table, ours), others, _reserved(others, _unread(headers), may_lack))
    if progress.closed.any():
        logger.info("%s: %d auctions have closed, and were left out.", table.source, progress.closed.sum())
        listings = listings[~progress.closed]
    cost_headers = [] if "cost" in table else [header for header in others if COST_WORDS.search(header.casefold())]
    return ListingsFile(listings, int(progress.closed.sum()), cost_headers)


def check_export(frame: pd.DataFrame, source: str = "history", covariates: Covariates = ()) -> pd.DataFrame:
    """A history in memory, checked as a file is. Amounts are dollars; messages count rows from 0, as `iloc` does."""
    wanted = covariate_columns(covariates, required=True)
    table = read_frame(frame, replace(HISTORY, columns=(*wanted, *HISTORY.columns, SEQUENCE, UTC_OFFSET)), source)
    states = auction_states(table, {}, in_memory=True)
    checked = _all_or_error(table, auction_columns(table, as_dollars(table), states) | covariate_values(table, wanted))
    begun = _has_begun(table, states)
    return checked if begun.all() else checked[begun]


def check_auctions(frame: pd.DataFrame, source: str = "history", covariates: Covariates = ()) -> pd.DataFrame:
    """The same, without the cancelled auctions, which only the books have a use for."""
    return _not_cancelled(check_export(frame, source, covariates))


def check_listings(frame: pd.DataFrame, source: str = "listings", covariates: Covariates = ()) -> pd.DataFrame:
    """Listings in memory, checked as a history is, with their index and own columns. A history passes for listings."""
    if isinstance(frame, pd.DataFrame) and frame.shape == (0, 0):
        frame = pd.DataFrame(columns=["product", "retail_price", "bid_fee", "bid_increment"])
    wanted = covariate_columns(covariates, required=False)
    table = read_frame(frame, with_covariates(_listings_layout(frame), wanted), source)
    taken = {table.positions[name] for name in _read_into_ours(table)}
    others = frame.iloc[:, [at for at in range(frame.shape[1]) if at not in taken]]
    money = as_dollars(table)
    progress = progress_of(table, others, IN_MEMORY, money["retail_price"], {}, {})
    ours = listing_columns(table, money, progress.bids_so_far)
    if progress.closed.any():  # Each row must have its forecast, but these add nothing to a total.
        ours["quantity"] = np.where(progress.closed, 0, ours.get("quantity", 1))
    return beside(_all_or_error(table, ours | covariate_values(table, wanted)), others, LISTING_COLUMNS)


def _with_warning(export: Export) -> Export:
    if len(too_long := export.too_long):
        logger.warning("%s", describe_too_long(too_long))
    return export


def _has_begun(table: Table, states: np.ndarray) -> np.ndarray:
    if (scheduled := states == "scheduled").any():
        if scheduled.all():
            raise InputError(f"No auction in {table.source} has begun. They can be forecast, but not learned from.")
        logger.info("%s: %d auctions have not begun, and were left out.", table.source, scheduled.sum())
    return ~scheduled


def _not_cancelled(auctions: pd.DataFrame) -> pd.DataFrame:
    if "cancelled" in auctions:
        auctions = auctions[~auctions["cancelled"]].drop(columns="cancelled")
    return auctions.reset_index(drop=True)


def _reserved(others: pd.DataFrame, unread: set[str], may_lack: set[str]) -> list[str]:
    """A column that was left unread must not be read when the listings are checked again."""
    names = (unread - may_lack) | ({"status"} if unread & {"status", "bids_so_far"} else set())
    keys = {key for column in (*LISTINGS.columns, *IN_MEMORY.columns) if column.name in names for key in column.ranks}
    return [*LISTING_COLUMNS, *(header for header in others if header_key(header) in keys)]


def _unread(headers: dict[str, str]) -> set[str]:
    return {name for name, header in headers.items() if not header}


def _listings_layout(frame: pd.DataFrame) -> Layout:
    """In memory, closing prices matter only where a flag says that they are fixed prices."""
    keys = {header_key(str(header)) for header in getattr(frame, "columns", ())}
    if any(keys & column.ranks.keys() for column in LISTINGS.columns if column.name == "is_fixed_price"):
        return LISTINGS
    return Layout([column for column in LISTINGS.columns if not (column.incidental and column.kind == "number")])


def _read_into_ours(table: Table) -> list[str]:
    return [column.name for column in table.layout.columns if column.name in table.positions and not column.incidental]


def _money_of_file(table: Table, options: AuctionFileOptions) -> Money:
    """The amounts in dollars, after the checks that only a file needs."""
    if not len(table):
        raise InputError(f"{table.source} has a header but no rows.")
    note_totals(table)
    if "fixed_price" in table and "is_fixed_price" not in table and "fixed_price" not in options.columns:
        _refuse_flags_as_prices(table)
    return in_dollars(table, options.model_dump())


def _refuse_flags_as_prices(table: Table) -> None:
    """A column called "Fixed price" may hold amounts, or say which auctions have one."""
    fixed = table.filled("fixed_price", 0)
    marked = (fixed == 1) | np.isnan(fixed)
    if table.parsed["fixed_price"].has_currency is None and marked.any() and np.all(marked | (fixed == 0)):
        ones = fixed == 1
        if ones.any() or marked.all():
            header = table.headers["fixed_price"]
            raise InputError(
                f"{table.source}, row {table.rows[ones.argmax()]}: {header!r} could hold yes and no, or amounts. Set "
                f"reading.columns.is_fixed_price to {header!r} for the first, reading.columns.fixed_price for amounts."
            )


def _all_or_error(table: Table, columns: dict[str, Any]) -> pd.DataFrame:
    if table.problems:
        raise InputError(table.problems.describe())
    return _as_frame(columns)


def _as_frame(columns: dict[str, Any]) -> pd.DataFrame:
    """Copies only the arrays that are views of the caller's data."""
    owned = {
        name: np.require(values, requirements=("W", "O")) if isinstance(values, np.ndarray) else values
        for name, values in columns.items()
    }
    return pd.DataFrame(owned, copy=False)
