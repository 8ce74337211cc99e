"""Numbers as people write them: `1,234.50`, `1.234,50 €`, `$ 12`, `75¢`."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from adapt_kedro.errors import InputError
from adapt_kedro.files.cells import SPREADSHEET_ERROR, Parsed, distinct_texts, matches, says_no_value
from adapt_kedro.files.options import FileOptions

_CENT = "cent"
_CURRENCIES = {
    **dict.fromkeys(["¢", "c", "ct", "cent", "cents"], _CENT),
    **dict.fromkeys(["$", "us$", "us $", "usd", "dollar", "dollars"], "$"),
    **dict.fromkeys(["€", "eur", "euro", "euros"], "€"),
    **dict.fromkeys(["£", "gbp"], "£"),
    **{sign: sign for sign in ["¥", "₹", "₽", "₩", "r$", "a$", "c$", "ca$", "aud", "cad", "chf", "jpy", "kr", "zł"]},
}
_AMOUNT = r"^(?P<sign>[-+]?) ?(?P<before>[^-+\d.,]*)(?P<digits>[-+]?[\d.,' ]*\d(?:e[-+]?\d+)?)(?P<after>\D*)$"
_MARKS = {"point": (".", ","), "comma": (",", ".")}


@dataclass(frozen=True)
class _Numerals:
    """A column's different texts, each read both ways."""

    codes: np.ndarray
    texts: pa.Array
    readings: dict[str, np.ndarray]
    currencies: np.ndarray

    def needs(self, mark: str) -> np.ndarray:
        """The texts that are numbers only with this decimal mark."""
        return ~np.isnan(self.readings[mark]) & np.isnan(self.readings[_other(mark)])

    def ambiguous(self) -> np.ndarray:
        point, comma = self.readings["point"], self.readings["comma"]
        return (point < comma) | (point > comma)

    def evident_mark(self) -> str | None:
        votes = {mark: self.needs(mark)[self.codes].sum() for mark in _MARKS}
        return max(votes, key=votes.__getitem__) if any(votes.values()) else None


def parse_numbers(
    columns: Mapping[str, pd.Series], options: FileOptions, source: str, rows: np.ndarray
) -> tuple[dict[str, Parsed], str | None]:
    """Reads all of a table's numbers together, because `0,75` in one column says what `1.234` means in another.

    Returns them, and the decimal mark that they share, if any.
    """
    decimal, parameter = options.decimal, options.parameter
    columns = {name: _unpacked(cells) for name, cells in columns.items()}
    stored = {name: _stored_numbers(cells) for name, cells in columns.items()}
    written = {
        name: _numerals(cells.where(np.isnan(stored[name]), None) if cells.dtype == object else cells)
        for name, cells in columns.items()
        if not _is_numeric(cells)
    }
    marks = {name: decimal or numerals.evident_mark() for name, numerals in written.items()}
    in_use = set(marks.values()) - {None}
    shared_mark = in_use.pop() if len(in_use) == 1 else None
    currency = _main_currency(list(written.values()))

    parsed = {name: Parsed(values, np.isnan(values)) for name, values in stored.items() if name not in written}
    for name, numerals in written.items():
        mark = marks[name] or shared_mark
        if mark is None and (ambiguous := numerals.ambiguous()).any():
            first = int(ambiguous[numerals.codes].argmax())
            at = numerals.codes[first]
            raise InputError(
                f"{source}, row {rows[first]}: {name} {numerals.texts[at].as_py()!r} could be "
                f"{numerals.readings['point'][at]:g} or {numerals.readings['comma'][at]:g}. "
                f"Set {parameter}.decimal to point or comma, whichever is the file's decimal mark."
            )
        parsed[name] = _combine(stored[name], numerals, mark or "point", currency, parameter)
    return parsed, decimal or shared_mark


def holds_numbers(cells: pd.Series) -> bool:
    """Whether every filled cell is a number. Words such as "none" are empty cells only beside a number."""
    if _is_numeric(cells):
        return True
    numerals = _numerals(cells)
    is_number = ~(np.isnan(numerals.readings["point"]) & np.isnan(numerals.readings["comma"]))
    blank = says_no_value(numerals.texts) if is_number.any() else ~matches(numerals.texts, ".")
    return bool(np.all(is_number | blank | matches(numerals.texts, SPREADSHEET_ERROR)))


def _other(mark: str) -> str:
    return "comma" if mark == "point" else "point"


def _is_numeric(cells: pd.Series) -> bool:
    return cells.dtype.kind in "iuf"


def _unpacked(cells: pd.Series) -> pd.Series:
    """Categories and Arrow decimals as the numbers that they are, which must not be taken for text."""
    inner = cells.cat.categories.dtype if isinstance(cells.dtype, pd.CategoricalDtype) else cells.dtype
    return cells if _is_numeric(cells) or isinstance(inner, pd.StringDtype) else cells.astype(object)


def _stored_numbers(cells: pd.Series) -> np.ndarray:
    """The cells that are numbers already, and so have no decimal mark to misread; NaN for the others."""
    if cells.dtype.kind == "f" and cells.dtype.itemsize < 8:
        # Widening would turn 0.15 into 0.150000006.
        distinct, codes = np.unique(cells.to_numpy(np.float32, na_value=np.nan), return_inverse=True)
        return distinct.astype(str).astype(np.float64)[codes]
    if _is_numeric(cells):
        return cells.to_numpy(np.float64, na_value=np.nan)
    if cells.dtype != object:
        return np.full(len(cells), np.nan)
    kinds = (float, int, np.integer, Decimal)
    return np.array(
        [cell if isinstance(cell, kinds) and not isinstance(cell, bool) else np.nan for cell in cells.to_numpy()],
        dtype=np.float64,
    )


def _numerals(cells: pd.Series) -> _Numerals:
    codes, texts = distinct_texts(cells)
    digits, currencies = texts, np.full(len(texts), "", dtype=object)
    if matches(texts, r"[^-\d.,]|,-").any():
        digits, currencies = _split_off_currency(texts)
    in_cents = currencies == _CENT
    readings = {mark: _read(digits, *_MARKS[mark]) / np.where(in_cents, 100, 1) for mark in _MARKS}
    return _Numerals(codes, texts, readings, currencies)


def _split_off_currency(texts: pa.Array) -> tuple[pa.Array, np.ndarray]:
    plain = pc.replace_substring(pc.replace_substring(pc.utf8_lower(texts), "−", "-"), "’", "'")
    plain = pc.replace_substring_regex(plain, r"(\d),[-–]+", r"\1,00")  # German shops write 20,- for 20,00.
    parts = pc.extract_regex(plain, _AMOUNT)
    sign, before, digits, after = (pc.struct_field(parts, at).fill_null("").cast(pa.string()) for at in range(4))
    words = pc.utf8_trim_whitespace(pc.binary_join_element_wise(before, after, " ")).dictionary_encode()
    known = [_CURRENCIES.get(word) if word else "" for word in words.dictionary.to_pylist()]
    currencies = np.array(known, dtype=object)[words.indices.to_numpy()]
    unknown = pd.isna(currencies)
    currencies[unknown] = ""
    return pc.if_else(pa.array(unknown), "", pc.binary_join_element_wise(sign, digits, "")), currencies


def _read(digits: pa.Array, mark: str, grouping: str) -> np.ndarray:
    ungrouped = rf"(\d+[{mark}]?\d*|[{mark}]\d+)(e[-+]?\d+)?"
    grouped = rf"[1-9]\d{{0,2}}([{grouping}' ]\d{{3}})+([{mark}]\d*)?"
    valid = matches(digits, rf"^[-+]?({ungrouped}|{grouped})$")
    bare = digits.filter(valid)
    for separator in (grouping, "'", " "):
        bare = pc.replace_substring(bare, separator, "")
    values = np.full(len(digits), np.nan)
    values[valid] = pc.replace_substring(bare, mark, ".").cast(pa.float64()).to_numpy()
    return values


def _main_currency(columns: list[_Numerals]) -> str:
    """The currency that most cells name. Cents go with any."""
    counts: dict[str, int] = {}
    for numerals in columns:
        for currency in sorted(set(numerals.currencies) - {"", _CENT}):
            counts[currency] = counts.get(currency, 0) + (numerals.currencies == currency)[numerals.codes].sum()
    return max(counts, key=counts.__getitem__, default="")


def _combine(stored: np.ndarray, numerals: _Numerals, mark: str, currency: str, parameter: str) -> Parsed:
    codes = numerals.codes
    blank = says_no_value(numerals.texts)
    named = numerals.currencies != ""
    foreign = named & (numerals.currencies != _CENT) & (numerals.currencies != currency)
    other_mark = numerals.needs(_other(mark))
    complaints = {
        "is not a number": np.isnan(numerals.readings[mark]) & ~blank & ~other_mark,
        f"is not a number with a decimal {mark} (see {parameter}.decimal)": other_mark,
        f"is in another currency than the rest ({currency})": foreign,
    }
    values = np.where(foreign, np.nan, numerals.readings[mark])[codes]
    is_text = np.isnan(stored)
    return Parsed(
        np.where(is_text, values, stored),
        blank[codes] & is_text,
        {complaint: found[codes] for complaint, found in complaints.items() if found.any()},
        named[codes] if named.any() else None,
    )
