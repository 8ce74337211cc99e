"""Reads a file or a DataFrame into typed columns, and notes what is wrong with each row."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from adapt_kedro.errors import InputError
from adapt_kedro.files import limits
from adapt_kedro.files.cells import Cells, NamedTable, Parsed, distinct_texts
from adapt_kedro.files.columns import Column, HeaderSearch, Layout
from adapt_kedro.files.constants import constant_cells
from adapt_kedro.files.dates import parse_dates
from adapt_kedro.files.formats import read_cells
from adapt_kedro.files.numbers import holds_numbers, parse_numbers
from adapt_kedro.files.options import FileOptions
from adapt_kedro.files.problems import Problems
from adapt_kedro.files.words import is_yes_or_no, parse_categories, parse_flags, parse_identifiers, parse_text

logger = logging.getLogger(__name__)

TableSource: TypeAlias = str | PathLike[str] | NamedTable | pd.DataFrame

_LARGEST_WHOLE = 2**53
_ROUNDING_ERROR = 1e-6
_PARSERS = {
    "text": parse_text,
    "identifier": parse_identifiers,
    "flag": parse_flags,
    "number or flag": parse_flags,
    "category": parse_categories,
    "number or text": parse_categories,
}


@dataclass(frozen=True)
class Table:
    """The columns found, by our names. Add a market's own rules to `problems`, then call `checked`.

    `table[name]` is float64 for numbers, whole numbers and flags, with NaN where a cell is empty or unreadable.
    NaN fails every comparison, so a rule written as `table["price"] < 0` does not report such a cell again.
    """

    layout: Layout
    parsed: dict[str, Parsed]
    problems: Problems
    header: list[str]
    positions: dict[str, int]
    """Where in the header each column was found. A constant has no position."""
    cells: dict[int, pd.Series]
    """Every column as it was typed, by position, if `keep_others` asked for them."""
    decimal: str | None
    """The decimal mark, if an option or a cell shows it."""

    @property
    def headers(self) -> dict[str, str]:
        return {name: self.header[self.positions[name]] if name in self.positions else name for name in self.parsed}

    @property
    def unused(self) -> list[str]:
        """The headers that were taken for no column."""
        return [cell for at, cell in enumerate(self.header) if cell and at not in self.positions.values()]

    @property
    def source(self) -> str:
        return self.problems.source

    @property
    def rows(self) -> np.ndarray:
        """Each row's line in a text file, row in a sheet, or position (from 1 in parquet, from 0 in a DataFrame)."""
        return self.problems.rows

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, name: str) -> bool:
        return name in self.parsed

    def __getitem__(self, name: str) -> Any:
        return self.parsed[name].values

    def filled(self, name: str, default: float | np.ndarray) -> np.ndarray:
        """A column of numbers or flags, with the default where it or a cell of it is absent. Do not write to it."""
        if name not in self:
            return np.broadcast_to(np.asarray(default, dtype=np.float64), len(self))
        empty = self.parsed[name].empty
        return np.where(empty, default, self[name]) if empty.any() else self[name]

    def checked(self) -> pd.DataFrame:
        """The table, or one error that names every problem. Whole numbers and flags that may be empty stay float."""
        if self.problems:
            raise InputError(self.problems.describe())
        found = [column for column in self.layout.columns if column.name in self]
        types = {"whole": np.int64, "flag": np.bool_}
        exact = {
            column.name: types[column.kind] for column in found if column.kind in types and not column.may_be_empty
        }
        return pd.DataFrame({column.name: self[column.name] for column in found}).astype(exact)


def read_table(
    source: TableSource,
    layout: Layout,
    options: FileOptions | None = None,
    may_lack: Collection[str] = (),
    constants: Mapping[str, object] | None = None,
    defaults: Mapping[str, object] | None = None,
    keep_others: bool = False,
) -> Table:
    """Reads CSV, TSV (either may be gzipped), Excel or parquet, from a path or from memory, or a query's DataFrame.

    `may_lack` names the columns for which `options.columns` may be meant for another file. `constants` are columns
    that the table must lack, and `defaults` are columns that it may lack.
    """
    options = options or FileOptions()
    if isinstance(source, pd.DataFrame):
        source = NamedTable("the table", source)
    name, content = (source.name, source.content) if isinstance(source, NamedTable) else (str(source), Path(source))
    given = {**(defaults or {}), **(constants or {})}
    search = HeaderSearch(
        name,
        layout,
        options.columns,
        frozenset(may_lack),
        takes_constants=constants is not None,
        supplied=frozenset(given),
        keep_others=keep_others,
        parameter=options.parameter,
    )
    if isinstance(content, pd.DataFrame):
        cells = _cells_of_frame(content, search)
    else:
        cells = read_cells(content if isinstance(content, bytes) else content.expanduser(), search, options)
    for column, at in search.positions(cells.header).items():
        if column in (constants or {}):
            raise InputError(
                f"{name} has {column} in its column {cells.header.cells[at]!r}, and a constant gives it too. Leave the "
                f"constant out, or set reading.columns.{column} to null to leave the column unread."
            )
    table = _understand(cells, search, options, given)
    if renamed := [f"{header!r} as {column}" for column, header in table.headers.items() if header != column]:
        logger.info("%s: read %s.", name, ", ".join(renamed))
    return table


def read_frame(frame: pd.DataFrame, layout: Layout, source: str) -> Table:
    """Reads a DataFrame as `read_table` reads a file, but with no options. `source` names it in messages."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"{source} must be a pandas DataFrame, not {type(frame).__name__}.")
    search = HeaderSearch(source, layout, in_memory=True)
    return _understand(_cells_of_frame(frame, search), search, FileOptions(), {})


def read_further(table: Table, others: pd.DataFrame, layout: Layout, headers: Mapping[str, str]) -> Table:
    """Reads some of the `others`, the columns that `table` left, with its row numbers and its decimal mark."""
    search = HeaderSearch(table.source, layout, headers, frozenset(headers), in_memory=True)
    cells = replace(_cells_of_frame(others, search), rows=table.rows)
    return _understand(cells, search, FileOptions.model_validate({"decimal": table.decimal}), {})


def _cells_of_frame(frame: pd.DataFrame, search: HeaderSearch) -> Cells:
    limits.check_rows(search.source, len(frame))
    header = search.match(frame.columns)
    return Cells(header, {at: frame.iloc[:, at] for at in search.wanted(header)}, np.arange(len(frame)))


def _understand(cells: Cells, search: HeaderSearch, options: FileOptions, constants: Mapping[str, object]) -> Table:
    positions = search.positions(cells.header)
    found = [column for column in search.layout.columns if column.name in positions or column.name in constants]
    raw = {
        column.name: cells.columns[positions[column.name]]
        if column.name in positions
        else constant_cells(column, constants[column.name], len(cells.rows))
        for column in found
    }
    numeric = {column.name: raw[column.name] for column in found if _is_read_as_numbers(column, raw[column.name])}
    numbers, decimal = parse_numbers(numeric, options, search.source, cells.rows)
    problems = Problems(search.source, cells.rows)
    aligned = _note_ragged_rows(cells, problems)

    columns = {}
    for column in found:
        name = column.name
        if name in numbers:
            parsed = _usable_numbers(numbers.pop(name), column)
        elif column.kind == "date":
            parsed = parse_dates(raw[name], options.day_first, name, search.source, cells.rows)
        else:
            parsed = _PARSERS[column.kind](raw[name])
        if name in cells.header.vague and not column.required and _is_something_else(parsed, column):
            header = cells.header.cells[positions.pop(name)]
            if column.kind == "date" and not parsed.empty.all():
                example = raw[name].iloc[parsed.empty.argmin()]
                logger.warning("%s: %r was not read as %s: %r is not a date.", search.source, header, name, example)
            continue
        for complaint, where in parsed.unreadable.items():
            if name not in positions and where.any():
                raise InputError(f"The constant {name} {complaint}: {constants[name]!r}.")
            if not column.incidental:
                problems.add(where, f"{name} {complaint}", raw[name])
        if not column.may_be_empty:
            problems.add(parsed.empty & aligned, f"{name} is missing")
        # A ragged row's cells are unknown, not empty: no default may stand in for them.
        columns[name] = replace(parsed, empty=parsed.empty & aligned, unreadable={})
    typed = cells.columns if search.keep_others else {}
    return Table(search.layout, columns, problems, cells.header.cells, positions, typed, decimal)


def _is_read_as_numbers(column: Column, cells: pd.Series) -> bool:
    if column.kind == "number or text":
        return not isinstance(cells.dtype, pd.CategoricalDtype) and holds_numbers(cells)
    if column.kind == "number or flag":
        return cells.dtype.kind in "iuf" or not is_yes_or_no(distinct_texts(cells)[1].to_pylist())
    return column.kind in ("number", "whole")


def _is_something_else(parsed: Parsed, column: Column) -> bool:
    """Whether no cell is of the column's kind. A column that is merely empty keeps its own name."""
    return bool(pd.isna(parsed.values).all()) and not (column.vague and parsed.empty.all())


def _note_ragged_rows(cells: Cells, problems: Problems) -> np.ndarray:
    """Returns which rows line up with the header."""
    width = len(cells.header.cells)
    counts = np.full(len(cells.rows), width, dtype=np.int32)
    counts[list(cells.ragged)] = list(cells.ragged.values())
    problems.add(counts < width, f"has fewer cells than the header's {width}")
    problems.add(counts > width, f"has more cells than the header's {width} (quote cells that hold the separator)")
    return counts == width


def _beyond(values: np.ndarray, limit: float) -> np.ndarray:
    return (values > limit) | (values < -limit)


def _usable_numbers(parsed: Parsed, column: Column) -> Parsed:
    values = np.asarray(parsed.values)
    infinite = np.isinf(values)
    complaints = {"is not finite": infinite}
    if infinite.any():
        values = np.where(infinite, np.nan, values)
    if column.kind == "whole":
        rounded = np.rint(values)
        complaints["is not a whole number"] = _beyond(values - rounded, _ROUNDING_ERROR)
        complaints["is too large"] = _beyond(values, _LARGEST_WHOLE)
        if parsed.has_currency is not None:
            complaints["is an amount of money, not a count"] = parsed.has_currency
        rounded[np.logical_or.reduce(list(complaints.values()))] = np.nan
        values = rounded
    return replace(parsed, values=values, unreadable=parsed.unreadable | complaints)
