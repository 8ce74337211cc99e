"""Names, and the words for yes and no."""

import re
import unicodedata

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from adapt_kedro.files import limits
from adapt_kedro.files.cells import TEXT, Parsed, distinct_texts, matches, says_no_value

_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\u200b\ufeff]")
_ODD_SPACE = re.compile(r"(?:[^\S ]|[\x00-\x1f\x7f])+")
_SPREADSHEET_ERROR = r"^#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!|CALC!)$"
_FLAGS = {
    **dict.fromkeys(["1", "1.0", "1,0", "true", "t", "yes", "y", "x", "ja", "wahr", "oui", "vrai", "sí", "si"], 1.0),
    **dict.fromkeys(["0", "0.0", "0,0", "false", "f", "no", "n", "nein", "falsch", "non", "faux", "falso"], 0.0),
}


def parse_text(cells: pd.Series) -> Parsed:
    """Names that look the same become the same, however their accents and spaces were stored."""
    codes, texts = distinct_texts(cells)
    if (unusual := matches(texts, r"[^ -~]")).any():
        tidied = pa.array(map(_tidy, texts.filter(unusual).to_pylist()), texts.type)
        texts = pc.replace_with_mask(texts, pa.array(unusual), tidied)
    lengths = pc.utf8_length(texts).to_numpy()
    complaints = {
        f"is longer than {limits.MAX_TEXT_LENGTH:,} characters": lengths > limits.MAX_TEXT_LENGTH,
        "is a spreadsheet error": matches(texts, _SPREADSHEET_ERROR),
    }
    texts = pc.if_else(pa.array(np.logical_or.reduce(list(complaints.values()))), "", texts)
    unreadable = {complaint: found[codes] for complaint, found in complaints.items() if found.any()}
    return Parsed(pd.array(texts.take(codes), dtype=TEXT), (lengths == 0)[codes], unreadable)


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFC", _ODD_SPACE.sub(" ", _INVISIBLE.sub("", text))).strip()


def parse_flags(cells: pd.Series) -> Parsed:
    """1.0 for yes and 0.0 for no."""
    if cells.dtype == bool:
        return Parsed(cells.to_numpy(np.float64), np.zeros(len(cells), dtype=bool))
    codes, texts = distinct_texts(cells)
    flags = np.array([_FLAGS.get(text.casefold(), np.nan) for text in texts.to_pylist()], dtype=np.float64)
    blank = says_no_value(texts)
    return Parsed(flags[codes], blank[codes], {"is neither yes nor no": (np.isnan(flags) & ~blank)[codes]})
