"""Whether amounts are dollars or cents: Byers et al.'s export and its copies use the same headers for both."""

import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, NoReturn

import numpy as np

from adapt_kedro.auctions.layouts import CENT_WORDS, DOLLAR_WORDS
from adapt_kedro.errors import InputError
from adapt_kedro.files import Table
from adapt_kedro.files.columns import header_key

logger = logging.getLogger(__name__)

Unit = Literal["dollars", "cents"]

PRICES = ("retail_price", "fixed_price", "final_price", "displayed_price", "cost")
_OPTIONS = {"bid_fee": "reading.fee_unit", "bid_increment": "reading.increment_unit"}
# No penny auction is known to charge this many dollars a bid, or fewer cents.
_LARGE = 10
# Cents among dollars are a hundred times too large; real rules differ by much less.
_OUT_OF_SCALE = 20


@dataclass(frozen=True)
class _Amounts:
    """A column of money, apart from the cells that name their own unit."""

    values: np.ndarray
    bare: np.ndarray
    unit: Unit | None

    @property
    def telling(self) -> np.ndarray:
        return self.values[self.bare & (self.values > 0)]

    @property
    def typical(self) -> float:
        return float(np.median(self.telling)) if self.telling.size else 0.0

    @property
    def mostly_whole(self) -> bool:
        return _most(_is_whole(self.telling))

    def dollars(self) -> np.ndarray:
        return np.where(self.bare, self.values / 100, self.values) if self.unit == "cents" else self.values


def as_dollars(table: Table) -> dict[str, np.ndarray]:
    """A DataFrame's amounts, which are dollars unless a header says otherwise."""
    amounts = {name: _amounts(table, name, None) for name in (*PRICES, *_OPTIONS) if name in table}
    fee = amounts["bid_fee"]
    if _has_raw_headers(table) and _could_be_cents(fee):
        raise InputError(
            f"{table.source}: {table.headers['bid_fee']} is about {fee.typical:g}, which looks like cents. "
            "Read the file with read_auctions, or give dollars in columns named bid_fee and bid_increment."
        )
    return {name: column.dollars() for name, column in amounts.items()}


def in_dollars(
    table: Table, fee_unit: Unit | None, increment_unit: Unit | None, price_unit: Unit | None
) -> dict[str, np.ndarray]:
    """A file's amounts. A cell's own sign counts first, then its header, the option, and what the numbers show."""
    money = {name: _amounts(table, name, price_unit).dollars() for name in PRICES if name in table}
    fee, increment = _amounts(table, "bid_fee", fee_unit), _amounts(table, "bid_increment", increment_unit)

    shown = _unit_shown_by_prices(table, increment, money)
    if shown == "cents" and increment.unit == "dollars":
        _contradict(table, "only as cents")
    if shown == "dollars" and increment.unit == "cents" and _prices_could_be_cents(table, price_unit):
        _contradict(table, "as if they were cents too")
    increment_is = increment.unit or shown
    fee_is = fee.unit or _work_out_fee(table, fee, increment, increment_is, money["retail_price"])
    increment_is = increment_is or _work_out_increment(table, increment, fee, fee_is)

    for name, column, unit in (("bid_fee", fee, fee_is), ("bid_increment", increment, increment_is)):
        if column.unit is None and unit == "cents":
            logger.info("%s: %s was read as cents.", table.source, table.headers[name])
        stray = _in_the_other_unit(column, unit)
        # A fee above the retail price is reported as that.
        stray &= (unit == "cents") | (column.values < money["retail_price"])
        other = (
            "dollars among cents" if unit == "cents" else f"cents among dollars (if not, set {_OPTIONS[name]}=dollars)"
        )
        table.problems.add(stray, f"{name} looks like {other}", column.values)
        money[name] = np.where(stray, np.nan, replace(column, unit=unit).dollars())
    return money


def _amounts(table: Table, name: str, stated: Unit | None) -> _Amounts:
    signed = table.parsed[name].has_currency
    bare = np.ones(len(table), dtype=bool) if signed is None else ~signed
    return _Amounts(table[name], bare, _unit_in_header(table.headers[name]) or stated)


def _unit_in_header(header: str) -> Unit | None:
    key = header_key(header)
    last_word = re.findall(r"[^\W_]+", f"- {header.casefold()}")[-1:]
    # `product` ends in "ct" and `percent` in "cent", so the short words must stand alone.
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


def _unit_shown_by_prices(table: Table, increment: _Amounts, money: Mapping[str, np.ndarray]) -> Unit | None:
    """A closing price is a whole number of increments, which usually holds in only one of the two units."""
    price = money.get("displayed_price", money.get("final_price"))
    if price is None or not increment.mostly_whole:
        return None
    usable = increment.bare & (increment.values > 0) & (price > 0) & (table.filled("is_fixed_price", 0) == 0)
    steps = price[usable] / increment.values[usable]
    bids = table.filled("duration", np.nan)[usable]
    as_dollars = np.where(np.isnan(bids), _is_whole(steps), np.abs(steps - bids) < 1)
    as_cents = np.where(np.isnan(bids), _is_whole(100 * steps), np.abs(100 * steps - bids) <= 1)
    if _most(as_dollars):
        return "dollars"
    return "cents" if _most(as_cents & ~as_dollars) else None


def _prices_could_be_cents(table: Table, price_unit: Unit | None) -> bool:
    retail = _amounts(table, "retail_price", price_unit)
    return retail.unit is None and retail.mostly_whole


def _contradict(table: Table, how: str) -> NoReturn:
    raise InputError(
        f"{table.source}: the closing prices fit the values of {table.headers['bid_increment']!r} {how}. "
        "Check its header and reading.increment_unit, and set reading.price_unit to the prices' unit, dollars or cents."
    )


def _work_out_fee(
    table: Table, fee: _Amounts, increment: _Amounts, increment_is: Unit | None, retail: np.ndarray
) -> Unit:
    if not _could_be_cents(fee):
        if increment.unit is None and increment_is == "cents" and fee.mostly_whole:
            _ask(table, "bid_fee", fee)
        return "dollars"
    above_retail = bool((fee.bare & (fee.values >= retail)).any())
    whole_increments = bool(_is_whole(increment.telling).all())
    if increment_is == "cents" or (
        increment_is is None and _has_raw_headers(table) and whole_increments and above_retail
    ):
        return "cents"
    if not whole_increments and (fee.values >= retail).all():
        return "dollars"  # And impossible, which the row checks say.
    _ask(table, "bid_fee", fee)


def _work_out_increment(table: Table, increment: _Amounts, fee: _Amounts, fee_is: Unit) -> Unit:
    if not increment.mostly_whole:
        return "dollars"
    if fee_is == "cents":
        return "cents"
    fees = fee.values[fee.values > 0]
    if fees.size and _is_whole(increment.telling).all() and increment.typical > np.median(fees):
        if increment.typical >= _LARGE or not _is_whole(fees).all():
            _ask(table, "bid_increment", increment)
    return "dollars"


def _ask(table: Table, name: str, column: _Amounts) -> NoReturn:
    first = int((column.bare & (column.values >= column.typical)).argmax())
    value = column.values[first]
    raise InputError(
        f"{table.source}, row {table.rows[first]}: {table.headers[name]} {value:g} could be {value:g} dollars or "
        f"{value:g} cents, and the file does not tell which.\nSet {_OPTIONS[name]} to dollars or cents. "
        "If the prices are in cents too, also set reading.price_unit to cents."
    )


def _in_the_other_unit(column: _Amounts, unit: Unit) -> np.ndarray:
    """The rows that came from a file in the other unit, as when two exports are joined."""
    if unit == "cents":
        return column.bare & (column.values > 0) & (column.values < 1)
    if column.unit == "dollars" or not column.telling.size:
        return np.zeros(len(column.values), dtype=bool)
    low_median = np.quantile(column.telling, 0.5, method="lower")
    return column.bare & _is_whole(column.values) & (column.values >= max(_LARGE, _OUT_OF_SCALE * low_median))
