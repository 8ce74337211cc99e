"""Text files whose cells are separated by commas, semicolons, tabs or bars."""

import codecs
import csv
import io
from array import array
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice, tee
from typing import TYPE_CHECKING, TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
import webencodings

from adapt_kedro.errors import InputError
from adapt_kedro.files import limits
from adapt_kedro.files.cells import TEXT, Cells
from adapt_kedro.files.columns import Header, HeaderSearch, fit

if TYPE_CHECKING:
    from _csv import Reader

_SEPARATORS = ",;\t|"
_ROWS_A_BATCH = 500  # Few enough to be packed and freed before the garbage collector looks at them.
_LONGEST_HEADER = 100_000
# An `errors` mode for decoding. It reads Excel's Windows-1252 files, and a row of one that has got into a UTF-8 file.
_AS_WINDOWS_1252 = "adapt_kedro.as_windows_1252"
codecs.register_error(
    _AS_WINDOWS_1252,
    lambda bad: (bad.object[bad.start : bad.end].decode("windows-1252", "replace"), bad.end),  # type: ignore[union-attr]
)


def read_delimited(data: bytes, search: HeaderSearch, encoding: str | None) -> Cells:
    source = search.source
    limits.check_rows(source, max(data.count(b"\n"), data.count(b"\r")) - 1)
    text = _open_as_text(data, encoding, source)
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


def check_header(start: bytes, search: HeaderSearch, encoding: str | None) -> None:
    """Reports a missing column from the start of a large file, before the rest is loaded."""
    # Cut at a line's end, and after an even number of bytes, so that no character is split in any encoding.
    end = max(start.rfind(b"\n"), start.rfind(b"\r"))
    if start.count(start[end : end + 1]) > limits.HEADER_SEARCH_ROWS and end > 0:
        text = _open_as_text(start[: end + end % 2], encoding, search.source)
        search.positions(_find_header(text, search)[2])


def _open_as_text(data: bytes, encoding: str | None, source: str) -> TextIO:
    """A byte-order mark says what the file is, as it does to a browser. Without one it is `encoding`, or UTF-8."""
    codec = codecs.lookup(encoding or "utf-8")
    errors = "strict" if encoding else _AS_WINDOWS_1252
    try:
        text, _ = webencodings.decode(data, webencodings.Encoding(codec.name, codec), errors)
    except UnicodeDecodeError as error:
        before, bad = error.object[: error.start], error.object[error.start : error.end]
        row = max(before.count(b"\n"), before.count(b"\r")) + 1
        raise InputError(
            f"{source}, row {row}: the byte 0x{bad[0]:02X} is not text in the given encoding, {encoding}. "
            'Retype that cell, give the right encoding, or save the file as "CSV UTF-8".'
        ) from None
    # A stream of UTF-8, because StringIO and a list of lines each take several times the memory.
    return io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline="")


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
