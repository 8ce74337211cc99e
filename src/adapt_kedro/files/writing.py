"""Results as CSV files and workbooks in which a user's text stays text."""

import io
import logging
import math
import re
from collections.abc import Mapping
from datetime import date, datetime
from numbers import Integral, Real
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from adapt_kedro.errors import InputError
from adapt_kedro.files.atomic import atomic_write

logger = logging.getLogger(__name__)

# Where the list separator is a semicolon, a spreadsheet starts a new cell at each one, and at tabs and line breaks.
_FORMULA_START = re.compile(r"^(?=\s*[-=+@＝＋－＠]|[\t\r\n])|(?<=[;\t\r\n])(?=[-=+@])")
# Excel's limits. A sheet has one more row, for the header.
SHEET_ROWS, SHEET_COLUMNS, CELL_CHARACTERS, _DIGITS, _FIRST_YEAR = 1_048_575, 16_384, 32_767, 15, 1900
_WIDEST_COLUMN, _ROWS_MEASURED = 40, 200

Sheets: TypeAlias = pd.DataFrame | Mapping[str, pd.DataFrame]


def write_csv(table: pd.DataFrame, path: str | PathLike[str], **options: Any) -> None:
    with atomic_write(path) as file:
        file.write(csv_bytes(table, **options))


def write_xlsx(tables: Sheets, path: str | PathLike[str]) -> None:
    with atomic_write(path) as file:
        file.write(xlsx_bytes(tables))


def csv_bytes(table: pd.DataFrame, encoding: str = "utf-8-sig", **options: Any) -> bytes:
    """A table without its index. Text that a spreadsheet would run as a formula gets a leading apostrophe.

    The `options` are those of pandas' `to_csv`. Excel takes a file for UTF-8 only if it starts with a byte-order mark.
    """
    safe = table.rename(columns=_as_plain_text)
    for position, dtype in enumerate(table.dtypes):
        if dtype.kind not in "biufmM":
            cells = [_as_plain_text(cell) for cell in table.iloc[:, position]]
            safe.isetitem(position, pd.Series(cells, index=table.index, dtype=object))
    return safe.to_csv(**{"index": False, "lineterminator": "\r\n"} | options).encode(encoding)


def xlsx_bytes(tables: Sheets) -> bytes:
    """A table, or several by their sheets' names, without the index and under a frozen header with filters.

    Rows beyond Excel's limit go on further sheets.
    """
    from xlsxwriter import Workbook

    sheets = {"Results": tables} if isinstance(tables, pd.DataFrame) else tables
    if (widest := max(table.shape[1] for table in sheets.values())) > SHEET_COLUMNS:
        raise InputError(f"The results have {widest:,} columns, and Excel's limit is {SHEET_COLUMNS:,}.")
    with Workbook(file := io.BytesIO(), {"in_memory": True, "remove_timezone": True, "use_zip64": True}) as book:
        for sheet, table in sheets.items():
            for number, start in enumerate(range(0, len(table) or 1, SHEET_ROWS), 1):
                name = sheet if number == 1 else f"{sheet} {number}"
                _fill_sheet(book, book.add_worksheet(name), table.iloc[start : start + SHEET_ROWS])
    return file.getvalue()


def _as_plain_text(cell: object) -> object:
    # A negative number that a user typed in a column of their own is no formula.
    if not isinstance(cell, str) or re.fullmatch(r"-\d+([.,]\d+)*", cell):
        return cell
    return _FORMULA_START.sub("'", cell)


def _fill_sheet(book: Any, sheet: Any, table: pd.DataFrame) -> None:
    sheet.set_row(0, None, book.add_format({"bold": True}))
    for at, header in enumerate(table.columns):
        column = table.iloc[:, at]
        shown = _number_format(column)
        style = book.add_format({"num_format": shown})
        cells = column.tolist()
        _write_text(sheet, 0, at, str(header))
        for row in np.flatnonzero(column.notna()).tolist():
            _write_cell(sheet, row + 1, at, cells[row], style)
        sample = [f"{cell:,.3f}" if isinstance(cell, float) else str(cell) for cell in cells[:_ROWS_MEASURED]]
        sheet.set_column(at, at, min(max([len(str(header)) + 2, *map(len, sample)]) + 2, _WIDEST_COLUMN))
    sheet.freeze_panes(1, 0)
    if table.shape[1]:
        sheet.autofilter(0, 0, len(table), table.shape[1] - 1)


def _number_format(column: pd.Series) -> str:
    if column.dtype.kind == "M":
        has_times = (column.dropna() != column.dropna().dt.normalize()).any()
        return "yyyy-mm-dd hh:mm" if has_times else "yyyy-mm-dd"
    if column.dtype.kind == "f":
        return "#,##0.00##" if column.abs().lt(1).any() and not column.abs().gt(10).any() else "#,##0.00"
    if column.dtype == object and pd.api.types.infer_dtype(column) in ("date", "datetime"):
        return "yyyy-mm-dd"
    return "0" if column.dtype.kind in "iu" else "General"


def _write_cell(sheet: Any, row: int, at: int, cell: Any, style: Any) -> None:
    """What Excel cannot hold as a number or a date goes in as text."""
    if isinstance(cell, bool | np.bool_):
        sheet.write_boolean(row, at, bool(cell))
    elif isinstance(cell, Real) and (abs(cell) < 10**_DIGITS if isinstance(cell, Integral) else math.isfinite(cell)):
        sheet.write_number(row, at, cell, style)
    elif isinstance(cell, date | datetime) and cell.year >= _FIRST_YEAR and style.num_format.startswith("yyyy"):
        sheet.write_datetime(row, at, cell, style)
    else:
        _write_text(sheet, row, at, str(cell))


def _write_text(sheet: Any, row: int, at: int, text: str) -> None:
    if len(text) > CELL_CHARACTERS:
        logger.warning("Row %d of the workbook has a text that Excel cuts at %d characters.", row + 1, CELL_CHARACTERS)
        text = text[:CELL_CHARACTERS]
    if text.startswith("<r>") and text.endswith("</r>"):
        sheet.write_rich_string(row, at, "<", "r", text[2:])  # XlsxWriter would take it for its own markup.
    else:
        sheet.write_string(row, at, text)
