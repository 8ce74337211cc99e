"""A table's cells before they are understood, whatever format they came from."""

import math
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from adapt_kedro.files.columns import Header

# What pandas 3 calls "str"; pandas 2 gives that name to another type.
TEXT = pd.StringDtype("pyarrow", na_value=np.nan)
SPREADSHEET_ERROR = r"^#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!|CALC!)$"
_NO_VALUE = pa.array(["", "-", "–", "—", "na", "n/a", "nan", "nat", "null", "none", "\\n"])


@dataclass(frozen=True)
class Cells:
    """The wanted columns of a table, by their positions. Other columns are never kept."""

    header: Header
    columns: dict[int, pd.Series]
    rows: np.ndarray
    """Each row's number as the user sees it: its line in a text file, its row in a sheet."""
    ragged: dict[int, int] = field(default_factory=dict)
    """The position and number of cells of each row that does not line up with the header."""


@dataclass(frozen=True)
class NamedTable:
    """A file's bytes or a query's result, with what to call it in messages."""

    name: str
    content: bytes | pd.DataFrame = field(repr=False)


def as_text(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if cell is None or cell is pd.NA or cell is pd.NaT:
        return ""
    if isinstance(cell, float):
        # A spreadsheet stores the article number 1234 as 1234.0.
        return "" if math.isnan(cell) else str(int(cell)) if cell.is_integer() else str(cell)
    return cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)


def as_texts(cells: pd.Series | pd.Index) -> pa.Array:
    """Every cell as text, with null where there is none."""
    if isinstance(cells.dtype, pd.StringDtype):
        texts = pa.array(cells, pa.large_string(), from_pandas=True)
    elif cells.dtype.kind in "iu":
        texts = pa.array(cells).cast(pa.large_string())
    else:
        texts = pa.array([as_text(cell) or None for cell in cells], pa.large_string())
    if isinstance(texts, pa.ChunkedArray):
        return texts.chunk(0) if texts.num_chunks == 1 else texts.combine_chunks()
    return texts


def distinct_texts(cells: pd.Series, plain: bool = True) -> tuple[np.ndarray, pa.Array]:
    """The column's different texts, and each row's position among them, so that each is parsed once.

    `plain` trims them, makes every kind of space an ordinary one, and drops the invisible marks that come with pasting.
    """
    if cells.dtype == object and pd.api.types.infer_dtype(cells) != "string":
        cells = cells.map(as_text)
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    texts = as_texts(distinct).fill_null("")
    return codes, plain_texts(texts) if plain else texts


def plain_texts(texts: pa.Array) -> pa.Array:
    if not pc.all(pc.string_is_ascii(texts), min_count=0).as_py():
        texts = pc.replace_substring_regex(pc.replace_substring_regex(texts, r"\p{Cf}", ""), r"\p{Zs}", " ")
        if (full_width := matches(texts, "[０-９]")).any():
            texts = pc.if_else(pa.array(full_width), pc.utf8_normalize(texts, "NFKC"), texts)
    return pc.utf8_trim_whitespace(texts)


def matches(texts: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)


def says_no_value(texts: pa.Array) -> np.ndarray:
    return pc.is_in(pc.ascii_lower(texts), _NO_VALUE).to_numpy(zero_copy_only=False)


@dataclass(frozen=True)
class Parsed:
    """One column understood. Where a cell is empty or unreadable its value is NaN, NaT or an empty text."""

    values: np.ndarray | pd.api.extensions.ExtensionArray
    empty: np.ndarray
    unreadable: dict[str, np.ndarray] = field(default_factory=dict)
    """The rows that each complaint, such as "is not a number", applies to."""
    has_currency: np.ndarray | None = None
    """The rows whose cell names its unit of money, if any does."""
    utc_offset: np.ndarray | None = None
    """How many hours each time was ahead of UTC as it was written, if any has a zone."""
