"""Whether amounts are dollars or cents: Byers et al.'s export and its copies use the same headers for both."""

import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from adapt_kedro.auctions.reading.layouts import CENT_WORDS, DOLLAR_WORDS
from adapt_kedro.errors import InputError
from adapt_kedro.files import Table
from adapt_kedro.files.columns import header_key

logger = logging.getLogger(__name__)

Unit = Literal["dollars", "cents"]

_PRICES = ("retail_price", "fixed_price", "final_price", "displayed_price", "cost")
_OPTIONS = {
    **dict.fromkeys(["bid_fee", "income_per_bid"], "fee_unit"),
    "bid_increment": "increment_unit",
    **dict.fromkeys(_PRICES, "price_unit"),
}
# A bid that brings in more than this many fees is in another unit.
_MOST_FEES = 2
# A bid rarely costs this many dollars, or fewer cents.
_LARGE = 10
# Cents among dollars are a hundred times too large; one site's rules differ by much less.
_OUT_OF_SCALE = 20


@dataclass(frozen=True)
class _Amounts:
    name: str
    values: np.ndarray
    bare: np.ndarray
    """The cells with no currency sign. The others are dollars already."""
    unit: Unit | None
    """What the header or an option says."""

    @cached_property
    def telling(self) -> np.ndarray:
        return self.values[self.bare & (self.values > 0)]

    @cached_property
    def typical(self) -> float:
        return float(np.median(self.telling)) if self.telling.size else 0.0

    @property
    def mostly_whole(self) -> bool:
        return _most(_is_whole(self.telling))

    @property
    def all_whole(self) -> bool:
        return bool(_is_whole(self.telling).all())

    def dollars(self) -> np.ndarray:
        return np.where(self.bare, self.values / 100, self.values) if self.unit == "cents" else self.values


def as_dollars(table: Table) -> dict[str, np.ndarray]:
    """A DataFrame's amounts, which are dollars unless a header says otherwise."""
    amounts = {name: _amounts(table, name, None) for name in _OPTIONS if name in table}
    fee = amounts["bid_fee"]
    if _has_raw_headers(table) and _could_be_cents(fee):
        raise InputError(
            f"{table.source}: {table.headers['bid_fee']} is about {fee.typical:g}, which looks like cents. "
            "Read the file with read_auctions, or give dollars in columns named bid_fee and bid_increment."
        )
    return {name: column.dollars() for name, column in amounts.items()}


def in_dollars(table: Table, stated: Mapping[str, Unit | None]) -> dict[str, np.ndarray]:
    """A file's amounts. A cell's own sign counts first, then its header, the `stated` option, and the numbers."""
    amounts = {name: _amounts(table, name, stated[option]) for name, option in _OPTIONS.items() if name in table}
    fee, increment, retail = amounts["bid_fee"], amounts["bid_increment"], amounts["retail_price"]
    for column in (fee, increment, retail):
        _refuse_dollars_as_cents(table, column)
    money = {name: column.dollars() for name, column in amounts.items()}

    shown = _unit_shown_by_prices(table, increment, money)
    increment_unit = increment.unit or shown
    fee_unit = fee.unit or _work_out_fee(table, fee, increment, increment_unit, money["retail_price"])
    increment_unit = increment_unit or _work_out_increment(table, increment, fee, fee_unit)
    if shown == "cents" and increment_unit == "dollars":
        raise InputError(
            f"{table.source}: the closing prices fit {table.headers['bid_increment']!r} only as cents, but its header "
            "or reading.increment_unit says dollars. Correct that, or give the number of bids and no prices."
        )
    said_to_be_cents = (increment.unit or fee_unit) == "cents"
    if shown == "dollars" and said_to_be_cents and retail.unit is None and retail.mostly_whole:
        raise InputError(
            f"{table.source}: the closing prices are in the same unit as {table.headers['bid_increment']!r}, "
            "so they may be cents too. Set reading.price_unit to dollars or cents."
        )

    for column, unit in ((fee, fee_unit), (increment, increment_unit)):
        if column.unit is None and unit == "cents":
            logger.info("%s: read %r as cents.", table.source, table.headers[column.name])
        stray = _note_the_other_unit(table, column, unit, money["retail_price"])
        money[column.name] = np.where(stray, np.nan, replace(column, unit=unit).dollars())
    if "income_per_bid" in table:
        money["income_per_bid"] = _income(table, money["bid_fee"], fee_unit)
    return money


def _income(table: Table, fee: np.ndarray, fee_unit: Unit) -> np.ndarray:
    """Beside a fee in cents it may be in either unit, and only one of them is anywhere near the fee."""
    income = _amounts(table, "income_per_bid", None)
    if income.unit is None and fee_unit == "cents" and income.typical > _MOST_FEES * np.nanmedian(fee):
        income = replace(income, unit="cents")
    dollars = income.dollars()
    table.problems.add(dollars > _MOST_FEES * fee, "income_per_bid is far above bid_fee (check its unit)", dollars)
    return dollars


def _amounts(table: Table, name: str, stated: Unit | None) -> _Amounts:
    signed = table.parsed[name].has_currency
    bare = np.ones(len(table), dtype=bool) if signed is None else ~signed
    return _Amounts(name, table[name], bare, _unit_in_header(table.headers[name]) or stated)


def _unit_in_header(header: str) -> Unit | None:
    key = header_key(header)
    # `direct` ends in "ct" and `percent` in "cent", so the short words must stand alone.
    last_word = re.findall(r"[^\W_]+", header.casefold())[-1:]
    if key.endswith("cents") or set(last_word) & set(CENT_WORDS):
        return "cents"
    return "dollars" if key.endswith(DOLLAR_WORDS) else None


def _is_whole(values: np.ndarray) -> np.ndarray:
    return np.abs(values - np.rint(values)) < 1e-6


def _most(found: np.ndarray) -> bool:
    return bool(2 * found.sum() > found.size)


def _has_raw_headers(table: Table) -> bool:
    return table.headers["bid_fee"].casefold() == "bidfee"


def _could_be_cents(fee: _Amounts) -> bool:
    return fee.unit is None and fee.typical >= _LARGE


def _refuse_dollars_as_cents(table: Table, column: _Amounts) -> None:
    if column.unit != "cents":
        return
    is_price = column.name in _PRICES
    if _most(~_is_whole(column.telling) if is_price else column.telling < 1):
        option = _OPTIONS[column.name]
        raise InputError(
            f"{table.source}: {table.headers[column.name]!r} is about {column.typical:g}, which looks like dollars, "
            f"but its header or reading.{option} says cents. Correct that. If the history is in cents and the "
            f"listings are not, set reading.listings.{option} to dollars."
        )


def _unit_shown_by_prices(table: Table, increment: _Amounts, money: Mapping[str, np.ndarray]) -> Unit | None:
    """A closing price is a whole number of increments, which usually holds in only one of the two units."""
    price = money.get("displayed_price", money.get("final_price"))
    if price is None or not increment.mostly_whole:
        return None
    usable = increment.bare & (increment.values >= 1) & (price > 0) & (price < 1e15)
    if "displayed_price" not in table:
        usable &= (table.filled("is_fixed_price", 0) == 0) & (table.filled("fixed_price", 0) == 0)
    steps = price[usable] / increment.values[usable]
    bids = table.filled("duration", np.nan)[usable]
    fits_dollars = np.where(np.isnan(bids), _is_whole(steps), np.abs(steps - bids) < 0.5)
    fits_cents = np.where(np.isnan(bids), _is_whole(100 * steps), np.abs(100 * steps - bids) < 1.5)
    if _most(fits_dollars):
        return "dollars"
    return "cents" if _most(fits_cents & ~fits_dollars) else None


def _work_out_fee(
    table: Table, fee: _Amounts, increment: _Amounts, increment_unit: Unit | None, retail: np.ndarray
) -> Unit:
    if not _could_be_cents(fee):
        if increment_unit == "cents" and fee.mostly_whole:
            raise _undecided(table, fee)
        return "dollars"
    if increment_unit == "cents":
        return "cents"
    impossible_as_dollars = fee.bare & (fee.values >= retail)
    if increment_unit is None and increment.all_whole and _has_raw_headers(table) and impossible_as_dollars.any():
        return "cents"
    if not increment.all_whole and impossible_as_dollars.all():
        return "dollars"  # The row checks then say what is wrong.
    raise _undecided(table, fee)


def _work_out_increment(table: Table, increment: _Amounts, fee: _Amounts, fee_unit: Unit) -> Unit:
    if not increment.mostly_whole:
        return "dollars"
    if fee_unit == "cents":
        return "cents"
    fees = fee.values[fee.values > 0]
    above_the_fee = fees.size and increment.all_whole and increment.typical > np.median(fees)
    if above_the_fee and (increment.typical >= _LARGE or not _is_whole(fees).all()):
        raise _undecided(table, increment)
    return "dollars"


def _undecided(table: Table, column: _Amounts) -> InputError:
    first = int((column.bare & (column.values >= column.typical)).argmax())
    return InputError(
        f"{table.source}, row {table.rows[first]}: {table.headers[column.name]} {column.values[first]:g} could be "
        f"dollars or cents, and the file does not tell which.\nSet reading.{_OPTIONS[column.name]} to dollars or "
        "cents. If the prices are in cents too, also set reading.price_unit to cents."
    )


def _note_the_other_unit(table: Table, column: _Amounts, unit: Unit, retail: np.ndarray) -> np.ndarray:
    """Finds the rows that came from a file in the other unit, as when two exports are joined."""
    values = column.values
    small = column.telling[column.telling < _LARGE]
    if unit == "cents":
        stray = column.bare & (values > 0) & (values < 1)
        table.problems.add(stray, f"{column.name} looks like dollars among cents", values)
    elif column.unit is None and small.size:
        # A fee at or above the retail price is reported as that.
        stray = column.bare & _is_whole(values) & (values >= max(_LARGE, _OUT_OF_SCALE * np.median(small)))
        stray &= (values < retail) | (column.name != "bid_fee")
        fix = f"if it is not, set reading.{_OPTIONS[column.name]} to dollars"
        table.problems.add(stray, f"{column.name} looks like cents among dollars ({fix})", values)
    else:
        stray = np.zeros(len(values), dtype=bool)
    return stray
