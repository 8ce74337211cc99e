"""Spreadsheets: .xlsx, .xlsm, .xlsb, .xls and .ods."""

import io
import re
import zipfile
import zlib

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from adapt_kedro.errors import InputError
from adapt_kedro.files import limits
from adapt_kedro.files.cells import Cells
from adapt_kedro.files.columns import HeaderSearch, fit

_LAST_CELL = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')


def read_workbook(data: bytes, search: HeaderSearch, sheet: str | None) -> Cells:
    try:
        if data.startswith(b"PK"):
            _check_size(data, search.source)
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
            rows = _rows_of_the_table(workbook, search, sheet)
    except InputError:
        raise
    except (CalamineError, zipfile.BadZipFile, zlib.error, ValueError, EOFError, RuntimeError) as error:
        raise InputError(
            f"{search.source} cannot be opened as a workbook ({error}). "
            "Save it again as .xlsx or CSV, with no password; if it is a zip archive, unpack it."
        ) from None
    position, header = search.best(rows[: limits.HEADER_SEARCH_ROWS])
    wanted = search.wanted(header)
    kept = [
        at
        for at in range(position + 1, len(rows))
        if rows[at] != rows[position] and any(not isinstance(cell, str) or cell.strip() for cell in rows[at])
    ]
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


def _rows_of_the_table(workbook: CalamineWorkbook, search: HeaderSearch, wanted: str | None) -> list[list]:
    """The rows of the sheet asked for, or else of the one visible sheet that has the columns."""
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
            f"Set reading.sheet to one of {', '.join(map(repr, workbook.sheet_names))}."
        )
    sheets = {name: workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    headers = {
        name: search.best(sheet.to_python(skip_empty_area=False, nrows=limits.HEADER_SEARCH_ROWS))[1]
        for name, sheet in sheets.items()
    }
    complete = [name for name, header in headers.items() if not header.missing]
    if len(complete) > 1:
        raise InputError(
            f"{search.source} has the columns on several sheets: {', '.join(map(repr, complete))}. "
            "Set reading.sheet to the one to read."
        )
    chosen = complete[0] if complete else max(names, key=lambda name: fit(headers[name]))
    return sheets[chosen].to_python(skip_empty_area=False, preserve_errors=True)
