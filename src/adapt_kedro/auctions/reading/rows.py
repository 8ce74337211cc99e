"""From a table as it was written to auctions as they were played, and which of its rows are impossible."""

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from adapt_kedro.auctions.reading.statuses import UNKNOWN, State, ask_about, is_vague, states_of
from adapt_kedro.files import Table

logger = logging.getLogger(__name__)

MAX_AMOUNT = 1e9
MAX_BIDS = 10_000_000
MAX_QUANTITY = 1_000_000
_TOTALS = r"(?i)(grand |sub-? ?)?totals?:?|sum:?|summe:?|gesamt:?|average:?"

Money = Mapping[str, np.ndarray]


def auction_columns(table: Table, money: Money, states: np.ndarray) -> dict[str, Any]:
    """A history's columns. Impossible rows are noted in `table.problems` and are still among them."""
    columns = _configurations(table, money)
    duration = _durations(table, money, columns["fixed_price"], np.isin(states, ("cancelled", "scheduled")))
    table.problems.add(duration < 0, "duration is negative", duration)
    columns["duration"] = _count(table, "duration", duration)
    columns["finished"] = states == "ended"
    columns |= _optional(table, "date", "auction_id", "site") | _income(table, money)
    if (ahead := _utc_offset(table)) is not None:
        columns["utc_offset"] = ahead
    if "sequence" in table:
        columns["sequence"] = np.nan_to_num(table["sequence"]).astype(np.int64)
    if (cancelled := states == "cancelled").any():
        columns["cancelled"] = cancelled
    return columns


def auction_states(table: Table, meanings: Mapping[str, State], in_memory: bool = False) -> np.ndarray:
    """The State of each row of a history. Yes-or-no columns say who runs, where there are any."""
    said = states_of(table, meanings)
    running = (table.filled("finished", 1) != 1) | (table.filled("censored", 0) != 0)
    if "status" in table:
        ask_about(table, said == UNKNOWN, in_memory)
        if "finished" not in table and "censored" not in table:
            ask_about(table, is_vague(table, meanings) & ~(said == "ended").any(), in_memory)
            running = said == "running"
    cancelled = (said == "cancelled") | (table.filled("cancelled", 0) == 1)
    return np.select([cancelled, said == "scheduled", running], ["cancelled", "scheduled", "running"], "ended")


def listing_columns(table: Table, money: Money, bids_so_far: np.ndarray | float) -> dict[str, Any]:
    """The columns of listings. Impossible rows are noted in `table.problems`."""
    columns = _configurations(table, money)
    columns["cost"] = _amount(table, money, "cost", columns["retail_price"])
    bids = table.filled("bids_so_far", bids_so_far)
    table.problems.add(bids < 0, "bids_so_far is negative", bids)
    columns["bids_so_far"] = _count(table, "bids_so_far", bids)
    if "quantity" in table:
        quantity = table.filled("quantity", 1)
        table.problems.add(quantity < 0, "quantity is negative", quantity)
        table.problems.add(quantity > MAX_QUANTITY, f"quantity is above the limit of {MAX_QUANTITY:,}", quantity)
        columns["quantity"] = np.nan_to_num(quantity).astype(np.int64)
    columns |= _optional(table, "site", "date") | _income(table, money)
    if (ahead := _utc_offset(table)) is not None:  # A schedule goes by the site's own calendar.
        columns["date"] = columns["date"] + pd.to_timedelta(ahead, unit="h").as_unit("us").to_numpy()
    return columns


def note_totals(table: Table) -> None:
    """A spreadsheet's sums would pass for one very long auction."""
    totals = pd.Series(table["product"]).str.fullmatch(_TOTALS).to_numpy(dtype=bool)
    table.problems.add(totals, "looks like a row of totals, not an auction", table["product"])


def _utc_offset(table: Table) -> np.ndarray | None:
    if "date" not in table:
        return None
    return table["utc_offset"] if "utc_offset" in table else table.parsed["date"].utc_offset


def _income(table: Table, money: Money) -> dict[str, Any]:
    return {"income_per_bid": _amount(table, money, "income_per_bid", np.nan)} if "income_per_bid" in table else {}


def _optional(table: Table, *names: str) -> dict[str, Any]:
    return {name: table[name] for name in names if name in table}


def _configurations(table: Table, money: Money) -> dict[str, Any]:
    problems = table.problems
    product = _products(table)
    retail, fee = money["retail_price"], money["bid_fee"]
    for name in ("retail_price", "bid_fee"):
        problems.add(money[name] <= 0, f"{name} is zero or negative", money[name])
    problems.add(retail > MAX_AMOUNT, f"retail_price is above the limit of {MAX_AMOUNT:,.0f}", retail)

    free, fixed_flag = table.filled("is_free", 0) == 1, table.filled("is_fixed_price", 0) == 1
    fixed = _amount(table, money, "fixed_price", 0.0)
    paid = money.get("final_price", table.filled("final_price", np.nan))
    takes_final_price = fixed_flag & ~free & (fixed == 0)
    problems.add(
        takes_final_price & ~(paid >= 0), "is marked as fixed-price, but has no fixed_price or final_price to pay"
    )
    problems.add(free & (fixed > 0), "is marked as 100% off, but has a fixed_price", fixed)
    if takes_final_price.any():
        fixed = np.where(takes_final_price, paid, fixed)

    # The price that bids push up is not what the winner of these auctions pays.
    no_increment = free | fixed_flag | (fixed > 0)
    increment = _amount(table, money, "bid_increment", np.nan)
    problems.add(table.parsed["bid_increment"].empty & ~no_increment, "bid_increment is missing")

    # The margin makes 0.3 - 0.1 equal to 0.2.
    unplayable = (retail > 0) & (retail - fixed - fee <= 5e-10)
    problems.add(unplayable & (fixed <= 0), "bid_fee is at or above retail_price", fee)
    problems.add(unplayable & (fixed > 0), "bid_fee is at or above retail_price less fixed_price", fee)
    return {
        "product": product,
        "retail_price": retail,
        "bid_fee": fee,
        "bid_increment": np.where(no_increment, 0.0, increment),
        "fixed_price": fixed,
    }


def _products(table: Table) -> pd.api.extensions.ExtensionArray:
    product = table["product"]
    unnamed = np.asarray(product == "-")
    if "slug" in table and unnamed.any():
        slugs = pd.Series(table["slug"]).str.replace("-", " ").str.strip()
        unnamed, product = unnamed & (slugs == "").to_numpy(), pd.Series(product).mask(unnamed, slugs).array
    table.problems.add(unnamed, "product is missing")
    return product


def _amount(table: Table, money: Money, name: str, default: float | np.ndarray) -> np.ndarray:
    """An amount that may be zero or left out."""
    if name not in table:
        return table.filled(name, default)
    table.problems.add(money[name] < 0, f"{name} is negative", money[name])
    table.problems.add(money[name] > MAX_AMOUNT, f"{name} is above the limit of {MAX_AMOUNT:,.0f}", money[name])
    empty = table.parsed[name].empty
    return np.where(empty, default, money[name]) if empty.any() else money[name]


def _count(table: Table, name: str, bids: np.ndarray) -> np.ndarray:
    table.problems.add(bids > MAX_BIDS, f"{name} is above the limit of {MAX_BIDS:,} bids", bids)
    return np.where((bids >= 0) & (bids <= MAX_BIDS), bids, 0).astype(np.int64)


def _durations(table: Table, money: Money, fixed_price: np.ndarray, unplayed: np.ndarray) -> np.ndarray:
    """The number of bids as given, or else the closing price over the increment. The `unplayed` need neither."""
    problems = table.problems
    given = table.filled("duration", np.nan)
    absent = (table.parsed["duration"].empty if "duration" in table else ~problems.mask()) & ~unplayed
    if "final_price" not in table and "displayed_price" not in table:
        problems.add(absent, "duration is missing")
        return given

    price = money["displayed_price"] if "displayed_price" in table else money["final_price"]
    if "displayed_price" not in table:
        # What such a winner paid says nothing about the number of bids.
        price = np.where((fixed_price > 0) | ((table.filled("is_free", 0) == 1) & (price == 0)), np.nan, price)
    elif "final_price" in table and not any(name in table for name in ("is_free", "is_fixed_price", "fixed_price")):
        problems.add(
            absent & (np.abs(price - money["final_price"]) > 0.005),
            f"{table.headers['displayed_price']} and {table.headers['final_price']} differ "
            "(mark it as fixed-price or 100% off, or set reading.columns.displayed_price to the closing price)",
        )
    increment = money["bid_increment"]
    with np.errstate(over="ignore"):
        steps = np.minimum(price / np.where(increment > 0, increment, np.nan), np.finfo(np.float64).max)
    derived = np.floor(steps + 0.5)
    problems.add(
        absent & np.isnan(steps) & ~problems.mask(),
        "duration is missing, and does not follow without a closing price and an increment above 0",
    )
    _warn(table, absent & (np.abs(steps - derived) > 0.01), "price over increment is not whole, and was rounded")
    _warn(table, np.abs(given - steps) > 1.5, "the duration is not the price over the increment; the duration was used")
    return np.where(absent, derived, given)


def _warn(table: Table, where: np.ndarray, what: str) -> None:
    if where.any():
        logger.warning("%s, row %d (%d in all): %s.", table.source, table.rows[where.argmax()], where.sum(), what)
