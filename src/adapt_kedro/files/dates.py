"""Dates as people and spreadsheets write them. A time with a zone is read as UTC, and any other as written."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from adapt_kedro.errors import InputError
from adapt_kedro.files.cells import Parsed, distinct_texts, matches, says_no_value

_DTYPE = "datetime64[us]"
_HOUR = np.timedelta64(1, "h")
_CLOCK = (
    r"(?i)(?:^|T|,? +(?:at +)?)(?P<hour>\d{1,2}):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:\.\d+)?))?"
    r" *(?P<half>[ap]\.? ?m\b\.?)?(?: Uhr)?(?: ?(?P<zone>Z|UTC|GMT|[A-Z]{1,3}[SDE]T)\b)?"
    r"(?: ?(?P<sign>[-+])(?P<zone_hour>\d\d?)(?::?(?P<zone_minute>\d\d))?$)?"
)
# Hours ahead of UTC. Other names, such as IST, mean several zones, and leave the time as written.
_ZONES = {"PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CST": -6, "CDT": -5, "EST": -5, "EDT": -4, "BST": 1}
_ZONES |= {"WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11}
_AMERICAN_ZONE = r"\b[PMCE][SD]T\b"
# A day's parts, once its punctuation is spaces.
_DAY_FIRST, _MONTH_FIRST = ("%d %m %Y", "%d %m %y"), ("%m %d %Y", "%m %d %y")
_EITHER = ("%Y %m %d", "%d %b %Y", "%b %d %Y", "%d %b %y", "%b %d %y", "%Y %b %d", "%b %Y")
_SIMPLER = {
    r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*": "",
    r"(?i)(\d)(st|nd|rd|th)\b( of\b)?": r"\1",
    r"(?i)(jan|feb|mar|apr|jun|jul|aug|sep|oct|nov|dec)(uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)\b": r"\1",
    r"^(now|today)$": "",  # pandas would give the time of reading.
    r"^((?:19|20)\d\d)(\d\d)(\d\d)$": r"\1 \2 \3",
    r"[-/.,年月日년월일 ]+": " ",
}
# Numbers that are dates: a spreadsheet's days (1954 to 2119), and Unix seconds and milliseconds (1973 to 2286).
_COUNTS = [(2e4, 8e4, "1899-12-30", 86_400), (1e8, 1e10, "1970-01-01", 1), (1e11, 1e13, "1970-01-01", 0.001)]


def parse_dates(cells: pd.Series, day_first: bool | None, name: str, source: str, rows: np.ndarray) -> Parsed:
    if cells.dtype.kind == "M" and not isinstance(cells.dtype, pd.ArrowDtype):
        moments = (cells.dt.tz_convert(None) if cells.dt.tz else cells).to_numpy(_DTYPE)
        ahead = (cells.dt.tz_localize(None).to_numpy(_DTYPE) - moments) / _HOUR if cells.dt.tz else None
        return Parsed(moments, np.isnat(moments), utc_offset=ahead)
    codes, texts = distinct_texts(cells)
    blank = says_no_value(texts)
    with suppress(pa.ArrowInvalid):  # Most large files have ISO dates throughout.
        filled = pc.if_else(pa.array(blank), None, texts)
        filled[:100].cast(pa.timestamp("us"))  # Failing on every row would be slow.
        return Parsed(filled.cast(pa.timestamp("us")).to_numpy(zero_copy_only=False)[codes], blank[codes])

    counted = _counted_moments(texts)
    days = pc.if_else(pa.array(np.isnat(counted)), pc.replace_substring_regex(texts, _CLOCK, " "), "")
    days = pc.utf8_trim_whitespace(days).dictionary_encode()
    day_codes = days.indices.to_numpy()
    both = _read_days(days.dictionary)[day_codes]
    by_day, by_month = both.T
    if day_first is None:
        day_first = _evident_order(by_day, by_month, texts)
    if day_first is None and (ambiguous := (by_day < by_month) | (by_day > by_month)).any():
        first = int(ambiguous[codes].argmax())
        at = codes[first]
        raise InputError(
            f"{source}, row {rows[first]}: {name} {texts[at].as_py()!r} could be {by_day[at].item():%d %B} or "
            f"{by_month[at].item():%d %B}. Set reading.day_first to true or false."
        )
    time_of_day, ahead = _time_of_day(texts)
    moments = np.where(np.isnat(counted), (by_day if day_first else by_month) + time_of_day, counted)
    unreadable = np.isnat(moments) & ~blank
    other_order = unreadable & ~np.isnat(by_month if day_first else by_day) & np.isnat(both).any(axis=1)
    complaints = {
        f"is not a date (to read no dates, set reading.columns.{name} to null)": unreadable & ~other_order,
        f"is not a date with the {'day' if day_first else 'month'} first (see reading.day_first)": other_order,
    }
    by_row = {complaint: found[codes] for complaint, found in complaints.items()}
    return Parsed(moments[codes], blank[codes], by_row, utc_offset=ahead[codes] if ahead.any() else None)


def _evident_order(by_day: np.ndarray, by_month: np.ndarray, texts: pa.Array) -> bool | None:
    only_by_day = (np.isnat(by_month) & ~np.isnat(by_day)).sum()
    only_by_month = (np.isnat(by_day) & ~np.isnat(by_month)).sum()
    if only_by_day or only_by_month:
        return bool(only_by_day > only_by_month)
    if matches(texts, r"^\d\d?\. ?\d\d?\. ?\d\d").any():
        return True
    return False if matches(texts, _AMERICAN_ZONE).any() else None


def _read_days(texts: pa.Array) -> np.ndarray:
    """A row for each text: the day that it means if days come first, and if months do."""
    for pattern, replacement in _SIMPLER.items():
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    parts = pc.utf8_trim_whitespace(texts).to_numpy(zero_copy_only=False)

    def read(formats: tuple[str, ...], days: np.ndarray) -> np.ndarray:
        for form in formats:
            unread = np.isnat(days)
            days[unread] = pd.to_datetime(parts[unread], format=form, errors="coerce").to_numpy(_DTYPE)
        return days

    either = read(_EITHER, np.full(len(parts), "NaT", dtype=_DTYPE))
    return np.column_stack([read(_DAY_FIRST, either.copy()), read(_MONTH_FIRST, either)])


def _floats(texts: pa.Array, present: np.ndarray) -> np.ndarray:
    return pc.if_else(pa.array(present), texts, "0").cast(pa.float64()).to_numpy()


def _counted_moments(texts: pa.Array) -> np.ndarray:
    counts = _floats(pc.replace_substring(texts, ",", "."), matches(texts, r"^\d+([.,]\d+)?$"))
    moments = np.full(len(texts), "NaT", dtype=_DTYPE)
    for low, high, origin, seconds in _COUNTS:
        within = (low <= counts) & (counts < high)
        moments[within] = np.datetime64(origin) + np.rint(counts[within] * seconds).astype("timedelta64[s]")
    return moments


def _time_of_day(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """In UTC, and how many hours ahead of that it was written."""
    clock = pc.extract_regex(texts, _CLOCK)
    part = {field.name: pc.struct_field(clock, field.name).fill_null("") for field in clock.type}
    hour, minute, second, zone_hour, zone_minute = (
        _floats(part[name], pc.binary_length(part[name]).to_numpy() > 0)
        for name in ("hour", "minute", "second", "zone_hour", "zone_minute")
    )
    hour = np.where(matches(part["half"], "."), hour % 12 + 12 * matches(part["half"], "[pP]"), hour)
    seconds = hour * 3600 + minute * 60 + second
    named = pc.ascii_upper(part["zone"]).to_pandas().map(_ZONES).fillna(0).to_numpy(float)
    stated = np.where(matches(part["sign"], "-"), -1, 1) * (zone_hour + zone_minute / 60)
    ahead = np.where(matches(part["sign"], "."), stated, named)
    microseconds = np.rint((seconds - 3600 * ahead) * 1e6).astype("timedelta64[us]")
    return np.where(seconds <= 86_400, microseconds, np.timedelta64("NaT", "us")), ahead
