"""Names, and the words for yes and no."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from adapt_kedro.files import limits
from adapt_kedro.files.cells import (
    SPREADSHEET_ERROR,
    TEXT,
    Parsed,
    as_texts,
    distinct_texts,
    matches,
    plain_texts,
    says_no_value,
)

_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
_ODD_SPACE = re.compile(r"(?:[^\S ]|[\x00-\x1f\x7f])+")
_SHORTENED_NUMBER = r"^\d([.,]\d+)?[eE]\+\d\d$"
FLAGS = {
    **dict.fromkeys(["1", "1.0", "1,0", "true", "t", "yes", "y", "x", "ja", "wahr", "oui", "vrai", "sí", "si"], 1.0),
    **dict.fromkeys(["0", "0.0", "0,0", "false", "f", "no", "n", "nein", "falsch", "non", "faux", "falso"], 0.0),
}


def parse_text(cells: pd.Series) -> Parsed:
    """Names that look the same become the same, however their accents and spaces were stored."""
    codes, typed = distinct_texts(cells, plain=False)
    texts = pc.utf8_trim_whitespace(typed)
    if (unusual := matches(texts, r"[^ -~]")).any():
        tidied = pa.array(map(_tidy, texts.filter(unusual).to_pylist()), texts.type)
        texts = pc.replace_with_mask(texts, pa.array(unusual), tidied)
    lengths = pc.utf8_length(texts).to_numpy()
    complaints = {
        f"is longer than {limits.MAX_TEXT_LENGTH:,} characters": lengths > limits.MAX_TEXT_LENGTH,
        "is a spreadsheet error": matches(texts, SPREADSHEET_ERROR),
    }
    texts = pc.if_else(pa.array(np.logical_or.reduce(list(complaints.values()))), "", texts)
    unreadable = {complaint: found[codes] for complaint, found in complaints.items() if found.any()}
    # A column that is clean already is shared, not copied.
    is_clean = cells.dtype == TEXT and texts.equals(typed) and not cells.hasnans
    values = cells.array.copy() if is_clean else pd.array(texts.take(codes), dtype=TEXT)
    return Parsed(values, (lengths == 0)[codes], unreadable)


def parse_identifiers(cells: pd.Series) -> Parsed:
    """Codes as they were typed. A word such as NULL is no code, or all rows that have it would be one."""
    texts = as_texts(cells)
    if texts.null_count or not pc.all(pc.ascii_is_alnum(texts)).as_py():
        texts = plain_texts(texts.fill_null(""))
    blank = says_no_value(texts)
    complaints = {
        "is a spreadsheet error": matches(texts, SPREADSHEET_ERROR),
        "has lost digits in a spreadsheet": matches(texts, _SHORTENED_NUMBER),
        "has lost digits as a floating-point number (store it as text)": _is_rounded(cells),
    }
    return Parsed(
        pd.array(pc.if_else(pa.array(blank), "", texts) if blank.any() else texts, dtype=TEXT), blank, complaints
    )


def _is_rounded(cells: pd.Series) -> np.ndarray:
    """Beyond its mantissa, a float stands for several whole numbers. A sheet's cells are floats too."""
    if cells.dtype == object:
        return np.array([isinstance(cell, float) and abs(cell) >= 2**53 for cell in cells], bool)
    if cells.dtype.kind != "f":
        return np.zeros(len(cells), bool)
    return np.abs(cells.to_numpy(float, na_value=np.nan)) >= 2 ** (53 if cells.dtype.itemsize == 8 else 24)


def parse_categories(cells: pd.Series) -> Parsed:
    """Text that may be missing. Every program writes true and false in a case of its own."""
    parsed = parse_text(cells)
    codes, names = pd.factorize(parsed.values)
    names = [name.title() if name.lower() in ("true", "false") else name or None for name in names]
    return replace(parsed, values=pd.array(names, dtype=TEXT).take(codes))


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFC", _ODD_SPACE.sub(" ", _INVISIBLE.sub("", text))).strip()


def is_yes_or_no(texts: Iterable[str]) -> bool:
    """Whether all the filled ones are. Letters count only in their pairs, as `N` and `F` may be new and fair."""
    words = {text.casefold() for text in texts} - {""}
    letters = {word for word in words if len(word) == 1 and word.isalpha()}
    return bool(words) and words <= FLAGS.keys() and any(letters <= set(pair) for pair in ("yn", "tf", "x"))


def parse_flags(cells: pd.Series) -> Parsed:
    """1.0 for yes and 0.0 for no."""
    if cells.dtype == bool:
        return Parsed(cells.to_numpy(np.float64), np.zeros(len(cells), dtype=bool))
    codes, texts = distinct_texts(cells)
    flags = np.array([FLAGS.get(text.casefold(), np.nan) for text in texts.to_pylist()], dtype=np.float64)
    blank = says_no_value(texts)
    return Parsed(flags[codes], blank[codes], {"is neither yes nor no": (np.isnan(flags) & ~blank)[codes]})
