"""A user's auction history and listings, from a file or a DataFrame, checked and in one form.

A history has `product`, `retail_price`, `bid_fee`, `bid_increment`, `fixed_price`, `duration`, `finished` and, where
the source has one, `date`. Listings have the first five, `cost` and `bids_so_far`. Amounts are dollars, and
`bid_increment` is what a bid adds to the winner's bill: 0 in fixed-price and 100%-off auctions.
"""

import logging
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError, field_validator

from adapt_kedro.auctions.reading.layouts import HISTORY, LISTINGS
from adapt_kedro.auctions.reading.money import Unit, as_dollars, in_dollars
from adapt_kedro.auctions.reading.rows import Money, auction_columns, listing_columns, note_totals
from adapt_kedro.errors import InputError
from adapt_kedro.files import FileOptions, Table, read_frame, read_table

__all__ = ["Reading", "check_auctions", "check_listings", "read_auctions", "read_history", "read_listings"]

logger = logging.getLogger(__name__)

_HISTORY_NAMES = [column.name for column in HISTORY.columns]
_NAMES = list(dict.fromkeys(_HISTORY_NAMES + [column.name for column in LISTINGS.columns]))


class AuctionFileOptions(FileOptions):
    """How to read one file of auctions. A unit applies to amounts whose cell and header name none."""

    fee_unit: Unit | None = None
    increment_unit: Unit | None = None
    price_unit: Unit | None = None
    """The unit of the retail, fixed and final prices and the cost. None means dollars."""

    @field_validator("columns")
    @classmethod
    def _know_the_names(cls, columns: dict[str, str]) -> dict[str, str]:
        if unknown := [name for name in columns if name not in _NAMES]:
            raise ValueError(
                f"{unknown[0]!r} is not one of {', '.join(_NAMES)}. Write our name, then the file's header"
            )
        return columns


class Reading(AuctionFileOptions):
    """The parameter block `reading`."""

    set_aside: bool = False
    """Whether a history's impossible rows are left out and listed, instead of stopping the run."""
    listings: AuctionFileOptions = AuctionFileOptions()
    """The options in which the listings' file differs from the history's."""


def read_auctions(path: str | PathLike[str], **options: Any) -> pd.DataFrame:
    """Reads a history from CSV, TSV, Excel or parquet, one row an auction. The options are those of `Reading`."""
    try:
        reading = Reading(**options)
    except ValidationError as error:
        faults = [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}." for fault in error.errors()]
        raise InputError("\n".join([*faults, f"The options are {', '.join(Reading.model_fields)}."])) from None
    return read_history(path, reading)[0]


def read_history(path: str | PathLike[str], reading: Reading) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The auctions, and the `file`, `row` and `reason` of each row set aside."""
    table = read_table(path, HISTORY, reading)
    auctions = pd.DataFrame(auction_columns(table, _money_of_file(table, reading)))
    if table.problems:
        impossible = table.problems.mask()
        if impossible.all():
            raise InputError(f"{table.problems.describe()}\nNo other row is left. Correct them.")
        if not reading.set_aside:
            raise InputError(
                f"{table.problems.describe()}\nCorrect them, or set reading.set_aside to true to go on without them."
            )
        logger.warning("%s: %d of %d rows were set aside.", table.source, impossible.sum(), len(table))
        auctions = auctions[~impossible].reset_index(drop=True)
    return auctions, table.problems.to_frame()


def read_listings(path: str | PathLike[str], reading: Reading | None = None) -> pd.DataFrame:
    """Reads the auctions to forecast. Every row is wanted, so an impossible one always stops it."""
    reading = reading or Reading()
    own = reading.listings.model_dump(exclude_defaults=True)
    options = reading.model_copy(update=own | {"columns": reading.columns | reading.listings.columns})
    table = read_table(path, LISTINGS, options, may_lack=set(_HISTORY_NAMES) - set(reading.listings.columns))
    return _all_or_error(table, listing_columns(table, _money_of_file(table, options)))


def check_auctions(frame: pd.DataFrame, source: str = "history") -> pd.DataFrame:
    """A history in memory, checked as a file is. Amounts are dollars; messages count rows from 0, as `iloc` does."""
    table = read_frame(frame, HISTORY, source)
    return _all_or_error(table, auction_columns(table, as_dollars(table)))


def check_listings(frame: pd.DataFrame, source: str = "listings") -> pd.DataFrame:
    """Listings in memory, checked as `check_auctions` checks a history. A history passes for its own listings."""
    if isinstance(frame, pd.DataFrame) and frame.shape == (0, 0):
        frame = pd.DataFrame(columns=["product", "retail_price", "bid_fee", "bid_increment"])
    table = read_frame(frame, LISTINGS, source)
    return _all_or_error(table, listing_columns(table, as_dollars(table)))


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
    return pd.DataFrame(columns)
