"""A user's auction history and listings, from a file or a DataFrame, checked and in one form.

A history has `product`, `retail_price`, `bid_fee`, `bid_increment`, `fixed_price`, `duration` and `finished`; then
`date`, `auction_id`, `site` and `sequence` where its source has them; then its covariates. Listings have the first
five, `cost` and `bids_so_far`; then `quantity`, `site` and `date` where their source has them; then covariates and the
user's own columns. Amounts are dollars, and `bid_increment` is what a bid adds to the winner's bill: 0 in fixed-price
and 100%-off auctions.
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
from adapt_kedro.auctions.reading.layouts import HISTORY, HISTORY_NAMES, LISTINGS, SEQUENCE
from adapt_kedro.auctions.reading.live import IN_A_FILE, IN_MEMORY, bids_of_the_running
from adapt_kedro.auctions.reading.money import as_dollars, in_dollars
from adapt_kedro.auctions.reading.options import AuctionFileOptions, Reading
from adapt_kedro.auctions.reading.outliers import name_impossibly_long
from adapt_kedro.auctions.reading.rows import Money, auction_columns, listing_columns, note_totals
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
    "NamedTable",
    "Reading",
    "check_auctions",
    "check_listings",
    "read_auctions",
    "read_export",
    "read_history",
    "read_listings",
]

logger = logging.getLogger(__name__)

LISTING_COLUMNS = [
    *("product", "retail_price", "bid_fee", "bid_increment", "fixed_price", "cost", "bids_so_far"),
    *("quantity", "site", "date"),
]
"""Our columns in checked listings. Any other is a covariate or the user's own."""


@dataclass(frozen=True)
class Export:
    """A history, and what a report should say about how it was read."""

    auctions: pd.DataFrame
    set_aside: pd.DataFrame
    """The `file`, `row` and `reason` of each row left out."""
    too_long: pd.DataFrame
    """The same, of each auction that is kept although it is impossibly long."""
    headers: dict[str, str]
    """The header that each column was read from."""
    unused: list[str]
    """The other headers."""


def read_auctions(path: TableSource, **options: Any) -> pd.DataFrame:
    """Reads a history from CSV, TSV, Excel or parquet, one row an auction. The options are those of `Reading`."""
    return read_export(path, Reading().with_options(options)).auctions


def read_history(path: TableSource, reading: Reading) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The auctions, and the `file`, `row` and `reason` of each row set aside."""
    export = read_export(path, reading)
    return export.auctions, export.set_aside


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
    columns = auction_columns(table, _money_of_file(table, reading))
    if reading.order:
        columns["sequence"] = np.arange(len(table))[:: 1 if reading.order == "oldest_first" else -1]
    auctions = _as_frame(columns | covariate_values(table, covariates))
    warn_of_slips(table, ["site", *reading.covariates])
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
        auctions = auctions[~impossible].reset_index(drop=True)
    too_long = name_impossibly_long(auctions, table.source, table.rows[~impossible])
    headers = {name: table.headers[name] for name in table.positions}
    return Export(auctions, table.problems.to_frame(), too_long, headers, table.unused)


def read_listings(path: TableSource, reading: Reading | None = None, **options: Any) -> pd.DataFrame:
    """Reads the auctions to forecast. Every row is wanted, so an impossible one always stops it.

    `reading` may be shared with the history. The keywords are options of `Reading` too.
    """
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
    counted = "bids_so_far" in table or "bids_so_far" in headers
    so_far = 0 if counted else bids_of_the_running(table, others, IN_A_FILE, money["retail_price"], headers)
    ours = listing_columns(table, money, so_far) | covariate_values(table, covariates)
    # A column that was left unread must not be read when the listings are checked again.
    unread = {key for column in LISTINGS.columns if column.name in _unread(headers) - may_lack for key in column.ranks}
    reserved = [*LISTING_COLUMNS, *(header for header in others if header_key(header) in unread)]
    return beside(_all_or_error(table, ours), others, reserved)


def check_auctions(frame: pd.DataFrame, source: str = "history", covariates: Covariates = ()) -> pd.DataFrame:
    """A history in memory, checked as a file is. Amounts are dollars; messages count rows from 0, as `iloc` does."""
    wanted = covariate_columns(covariates, required=True)
    table = read_frame(frame, replace(HISTORY, columns=(*wanted, *HISTORY.columns, SEQUENCE)), source)
    return _all_or_error(table, auction_columns(table, as_dollars(table)) | covariate_values(table, wanted))


def check_listings(frame: pd.DataFrame, source: str = "listings", covariates: Covariates = ()) -> pd.DataFrame:
    """Listings in memory, checked as a history is, with their index and own columns. A history passes for listings."""
    if isinstance(frame, pd.DataFrame) and frame.shape == (0, 0):
        frame = pd.DataFrame(columns=["product", "retail_price", "bid_fee", "bid_increment"])
    wanted = covariate_columns(covariates, required=False)
    table = read_frame(frame, with_covariates(_listings_layout(frame), wanted), source)
    taken = {table.positions[name] for name in _read_into_ours(table)}
    others = frame.iloc[:, [at for at in range(frame.shape[1]) if at not in taken]]
    money, counted = as_dollars(table), "bids_so_far" in table or others.columns.empty
    so_far = 0 if counted else bids_of_the_running(table, others, IN_MEMORY, money["retail_price"], {})
    ours = listing_columns(table, money, so_far) | covariate_values(table, wanted)
    return beside(_all_or_error(table, ours), others, LISTING_COLUMNS)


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
