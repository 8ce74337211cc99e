"""Spreadsheets: .xlsx, .xlsm, .xlsb, .xls and .ods."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO
from xml.etree.ElementTree import ParseError, iterparse

import numpy as np
import pandas as pd
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from adapt_kedro.errors import InputError
from adapt_kedro.files import limits
from adapt_kedro.files.cells import Cells
from adapt_kedro.files.columns import HeaderSearch, fit

_Range = tuple[tuple[int, int], tuple[int, int]]
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_LARGE_SHEET = 5_000_000
_LAST_CELL = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')


def read_workbook(data: bytes, search: HeaderSearch, sheet: str | None) -> Cells:
    try:
        if data.startswith(b"PK"):
            _check_size(data, search.source)
            _check_header(data, search, sheet)
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
            chosen = _sheet_of_the_table(workbook, data, search, sheet)
            position, header = search.best(_top_rows(chosen))
            wanted = search.wanted(header)
            rows: list[list] = chosen.to_python(skip_empty_area=False, preserve_errors=True)
            merged = _merged_ranges(chosen, data)
    except InputError:
        raise
    except (CalamineError, zipfile.BadZipFile, zlib.error, ParseError, ValueError, EOFError, RuntimeError) as error:
        raise InputError(
            f"{search.source} cannot be opened as a workbook ({error}). "
            "Save it again as .xlsx or CSV, with no password; if it is a zip archive, unpack it."
        ) from None
    kept = [
        at
        for at in range(position + 1, len(rows))
        if rows[at] != rows[position] and any(not isinstance(cell, str) or cell.strip() for cell in rows[at])
    ]
    # A merged cell stores its value once, and shows it for all. A row with nothing of its own stays no row.
    for (top, left), (bottom, right) in merged:
        if position < top < len(rows) and left < len(rows[top]):
            for row in rows[top : bottom + 1]:
                row[left : right + 1] = [rows[top][left]] * len(row[left : right + 1])
    columns = {at: pd.Series([_shown(rows[row][at]) for row in kept], dtype=object) for at in wanted}
    return Cells(header, columns, np.array(kept, dtype=np.int64) + 1)


def _shown(cell: object) -> object:
    return cell.value if isinstance(cell, CellError) else cell


def _check_size(data: bytes, source: str) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.check_bytes(source, sum(member.file_size for member in archive.infolist()))
        for name in archive.namelist():
            if not name.startswith("xl/worksheets/"):
                continue
            # A sheet is loaded as a full rectangle, so one stray cell in a far corner would exhaust the memory.
            with archive.open(name) as member:
                last_cell = _LAST_CELL.search(member.read(4096))
            if last_cell:
                letters, row = last_cell[1].decode(), int(last_cell[2])
                width = sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1]))
                if width * row > limits.MAX_SHEET_CELLS:
                    raise InputError(
                        f"{source} has a sheet that reaches to cell {letters}{row}, beyond the limit of "
                        f"{limits.MAX_SHEET_CELLS:,} cells. Delete the unused rows and columns, or save it as CSV."
                    )


def _check_header(data: bytes, search: HeaderSearch, sheet: str | None) -> None:
    """Reports a missing column from a copy of a large .xlsx whose sheets are cut short: a sheet only loads whole."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        large = [member for member in archive.infolist() if member.file_size > _LARGE_SHEET]
        cut = {}
        for name in (member.filename for member in large if re.fullmatch(r"xl/worksheets/\w+\.xml", member.filename)):
            with archive.open(name) as member:
                rows = member.read(_LARGE_SHEET).split(b"</row>", limits.HEADER_SEARCH_ROWS)[:-1]
            if len(rows) == limits.HEADER_SEARCH_ROWS:
                cut[name] = b"</row>".join([*rows, b"</sheetData></worksheet>"])
        if not cut:
            return
        with zipfile.ZipFile(short := io.BytesIO(), "w") as copy:
            for name in archive.namelist():
                copy.writestr(name, cut.get(name) or archive.read(name))
    with CalamineWorkbook.from_filelike(io.BytesIO(short.getvalue())) as workbook:
        search.positions(search.best(_top_rows(_sheet_of_the_table(workbook, data, search, sheet)))[1])


def _top_rows(sheet: CalamineSheet) -> list[list]:
    return sheet.to_python(skip_empty_area=False, nrows=limits.HEADER_SEARCH_ROWS)


def _is_ods(data: bytes) -> bool:
    return data.startswith(b"PK") and "content.xml" in zipfile.ZipFile(io.BytesIO(data)).namelist()


def _merged_ranges(sheet: CalamineSheet, data: bytes) -> list[_Range]:
    if not _is_ods(data):  # Calamine gives them for every other format.
        return sheet.merged_cell_ranges
    with zipfile.ZipFile(io.BytesIO(data)) as archive, archive.open("content.xml") as content:
        return list(_spans_in_open_document(content, sheet.name))


def _spans_in_open_document(content: IO[bytes], sheet: str) -> Iterator[_Range]:
    row, name = 0, None
    for event, element in iterparse(content, ("start", "end")):
        if event == "start" and element.tag == f"{_ODS}table":
            row, name = 0, element.get(f"{_ODS}name")
        elif event == "end" and element.tag == f"{_ODS}table-row":
            column = 0
            for cell in element if name == sheet else ():
                rows, columns = (int(cell.get(f"{_ODS}number-{axis}-spanned", 1)) for axis in ("rows", "columns"))
                if rows * columns > 1:
                    yield (row, column), (row + rows - 1, column + columns - 1)
                column += int(cell.get(f"{_ODS}number-columns-repeated", 1))
            row += int(element.get(f"{_ODS}number-rows-repeated", 1))
            element.clear()


def _sheet_of_the_table(
    workbook: CalamineWorkbook, data: bytes, search: HeaderSearch, wanted: str | None
) -> CalamineSheet:
    """The sheet asked for, or else the one visible sheet that has the columns."""
    if wanted is None:
        names = [
            sheet.name
            for sheet in workbook.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        ]
    else:
        names = [name for name in workbook.sheet_names if name.strip().casefold() == wanted.strip().casefold()]
    if not names:
        raise InputError(
            f"{search.source} has no {'visible sheet' if wanted is None else f'sheet {wanted!r}'}. "
            f"Set {search.parameter}.sheet to one of {', '.join(map(repr, workbook.sheet_names))}."
        )
    sheets = {name: workbook.get_sheet_by_name(name, load_merged_cells=not _is_ods(data)) for name in names}
    headers = {name: search.best(_top_rows(sheet))[1] for name, sheet in sheets.items()}
    complete = [name for name, header in headers.items() if not header.missing]
    if len(complete) > 1:
        raise InputError(
            f"{search.source} has the columns on several sheets: {', '.join(map(repr, complete))}. "
            f"Set {search.parameter}.sheet to the one to read."
        )
    chosen = complete[0] if complete else max(names, key=lambda name: fit(headers[name]))
    return sheets[chosen]
