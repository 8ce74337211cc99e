"""Text files whose cells are separated by commas, semicolons, tabs or bars."""

import codecs
import csv
import io
import logging
from array import array
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice, tee
from typing import TYPE_CHECKING, TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
from bs4.dammit import UnicodeDammit

from adapt_kedro.errors import InputError
from adapt_kedro.files import limits
from adapt_kedro.files.cells import TEXT, Cells
from adapt_kedro.files.columns import Header, HeaderSearch, fit

if TYPE_CHECKING:
    from _csv import Reader

logger = logging.getLogger(__name__)

_SEPARATORS = ",;\t|"
_ROWS_A_BATCH = 500  # Few enough to be packed and freed before the garbage collector looks at them.
_LONGEST_HEADER = 100_000


def read_delimited(data: bytes, search: HeaderSearch, encoding: str | None) -> Cells:
    source = search.source
    limits.check_rows(source, max(data.count(b"\n"), data.count(b"\r")) - 1)
    text = _open_as_text(data, source, encoding)
    separator, header_line, header = _find_header(text, search)
    text.seek(0)
    wanted = search.wanted(header)

    width = len(header.cells)
    named_width = max(at for at, cell in enumerate(header.cells) if cell) + 1
    batches: dict[int, list[pa.Array]] = {at: [] for at in wanted}
    rows = array("q")
    ragged = {}
    records = _records(text, header_line, separator, width, source)
    while batch := list(islice(records, _ROWS_A_BATCH)):
        kept = []
        for line, cells in batch:
            # Files joined end to end repeat their header.
            if cells == header.cells or not (cells and (cells[0].strip() or "".join(cells).strip())):
                continue
            if len(cells) != width and (len(cells) < named_width or "".join(cells[width:]).strip()):
                ragged[len(rows)] = len(cells)
                cells = [""] * width
            rows.append(line)
            kept.append(cells)
        for at in wanted:
            batches[at].append(pa.array([cells[at] if at < len(cells) else "" for cells in kept], pa.large_string()))
    columns = {at: pd.Series(pa.chunked_array(arrays, pa.large_string()), dtype=TEXT) for at, arrays in batches.items()}
    return Cells(header, columns, np.array(rows, dtype=np.int64), ragged)


def _open_as_text(data: bytes, source: str, encoding: str | None) -> TextIO:
    decoded = UnicodeDammit(data, user_encodings=["utf-8", encoding or "windows-1252"])
    used = codecs.lookup(decoded.original_encoding or "utf-8").name
    is_unicode = used.startswith("utf")
    if decoded.contains_replacement_characters or not (is_unicode or used == codecs.lookup(encoding or "cp1252").name):
        raise InputError(
            f"{source} is not a table in UTF-8 or {encoding or 'Windows-1252'}. "
            'Save it as "CSV UTF-8", or set reading.encoding to its encoding, such as cp1251 or shift_jis.'
        )
    if not (is_unicode or encoding):
        logger.warning(
            "%s is not UTF-8 and was read as Windows-1252. If names look wrong, set reading.encoding.", source
        )
    # A stream, because a list of a million lines costs more than decoding twice.
    return io.TextIOWrapper(io.BytesIO(decoded.markup), encoding=used, newline="")


def _split(lines: Iterable[str], separator: str, strict: bool = False) -> "Reader":
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _find_header(text: TextIO, search: HeaderSearch) -> tuple[str, int, Header]:
    """The separator and the row that name most columns, and the line on which that row ends."""
    top = [line[:_LONGEST_HEADER] for line in islice(text, limits.HEADER_SEARCH_ROWS)]
    found = []
    for separator in _SEPARATORS:
        reader = _split(top, separator)
        rows, ends = [], []
        with suppress(csv.Error):  # The wrong separator can make one endless cell.
            for cells in reader:
                rows.append(cells)
                ends.append(reader.line_num)
        position, header = search.best(rows)
        found.append((separator, ends[position] if ends else 0, header))
    return max(found, key=lambda candidate: fit(candidate[2]))


def _records(text: TextIO, start: int, separator: str, width: int, source: str) -> Iterator[tuple[int, list[str]]]:
    """Each row after line `start`, with the line on which it begins."""
    lines, lines_read = tee(islice(text, start, None))
    reader = _split(lines, separator)
    done = start
    try:
        for cells in reader:
            end = start + reader.line_num
            first_line = next(lines_read)
            if end > done + 1:
                _check_quotes([first_line, *islice(lines_read, end - done - 1)], separator, width)
            yield done + 1, cells
            done = end
    except csv.Error:
        raise InputError(
            f"{source}, row {done + 1}: a quotation mark opens a cell and is not closed, or a cell has more than "
            f"{csv.field_size_limit():,} characters. Close or remove the quotation mark, or shorten the cell."
        ) from None


def _check_quotes(lines: list[str], separator: str, width: int) -> None:
    """Tells a cell with line breaks from a stray quotation mark, which would swallow the rows below it."""
    list(_split(lines, separator, strict=True))
    if width > 2 and all(line.count(separator) == width - 1 for line in lines):
        raise csv.Error
