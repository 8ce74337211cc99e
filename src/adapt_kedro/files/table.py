"""Reads a file or a DataFrame into typed columns, and notes what is wrong with each row."""

import logging
from collections.abc import Collection
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from adapt_kedro.errors import InputError
from adapt_kedro.files import limits
from adapt_kedro.files.cells import Cells, Parsed
from adapt_kedro.files.columns import Column, HeaderSearch, Layout
from adapt_kedro.files.dates import parse_dates
from adapt_kedro.files.formats import read_cells
from adapt_kedro.files.numbers import parse_numbers
from adapt_kedro.files.options import FileOptions
from adapt_kedro.files.problems import Problems
from adapt_kedro.files.words import parse_flags, parse_text

logger = logging.getLogger(__name__)

_LARGEST_WHOLE = 2**53
_ROUNDING_ERROR = 1e-6


@dataclass(frozen=True)
class Table:
    """The columns found, by our names. Add a market's own rules to `problems`, then call `checked`.

    `table[name]` is float64 for numbers, whole numbers and flags, with NaN where a cell is empty or unreadable.
    NaN fails every comparison, so a rule written as `table["price"] < 0` does not report such a cell again.
    """

    layout: Layout
    parsed: dict[str, Parsed]
    headers: dict[str, str]
    problems: Problems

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
        """A column of numbers or flags, with the default where it or a cell of it is absent."""
        if name not in self:
            return np.full(len(self), default, dtype=np.float64)
        return np.where(self.parsed[name].empty, default, self[name])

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
    path: str | PathLike[str], layout: Layout, options: FileOptions | None = None, may_lack: Collection[str] = ()
) -> Table:
    """Reads CSV, TSV (either may be gzipped), Excel or parquet.

    `may_lack` names the columns for which `options.columns` may be meant for another file.
    """
    options = options or FileOptions()
    search = HeaderSearch(str(path), layout, options.columns, frozenset(may_lack))
    table = _understand(read_cells(Path(path).expanduser(), search, options), search, options)
    if renamed := [f"{header!r} as {name}" for name, header in table.headers.items() if header != name]:
        logger.info("%s: read %s.", path, ", ".join(renamed))
    return table


def read_frame(frame: pd.DataFrame, layout: Layout, source: str) -> Table:
    """Reads a DataFrame as `read_table` reads a file. `source` names it in messages."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"{source} must be a pandas DataFrame, not {type(frame).__name__}.")
    limits.check_rows(source, len(frame))
    search = HeaderSearch(source, layout, in_memory=True)
    header = search.match(frame.columns)
    columns = {name: frame[frame.columns[at]] for name, at in search.positions(header).items()}
    return _understand(Cells(header, columns, np.arange(len(frame))), search, FileOptions())


def _understand(cells: Cells, search: HeaderSearch, options: FileOptions) -> Table:
    found = [column for column in search.layout.columns if column.name in cells.columns]
    numeric = {column.name: cells.columns[column.name] for column in found if column.kind in ("number", "whole")}
    numbers = parse_numbers(numeric, options.decimal, search.source, cells.rows)
    problems = Problems(search.source, cells.rows)
    aligned = _note_ragged_rows(cells, problems)

    columns = {}
    for column in found:
        name, raw = column.name, cells.columns[column.name]
        if column.kind == "text":
            parsed = parse_text(raw)
        elif column.kind == "flag":
            parsed = parse_flags(raw)
        elif column.kind == "date":
            parsed = parse_dates(raw, options.day_first, name, search.source, cells.rows)
        else:
            parsed = _usable_numbers(numbers[name], column)
        if name in cells.header.vague and not column.required and pd.isna(parsed.values).all():
            continue
        for complaint, where in parsed.unreadable.items():
            if not column.incidental:
                problems.add(where, f"{name} {complaint}", raw)
        if not column.may_be_empty:
            problems.add(parsed.empty & aligned, f"{name} is missing")
        # A ragged row's cells are unknown, not empty: no default may stand in for them.
        columns[name] = replace(parsed, empty=parsed.empty & aligned)
    headers = {name: cells.header.cells[cells.header.candidates[name][0]] for name in columns}
    return Table(search.layout, columns, headers, problems)


def _note_ragged_rows(cells: Cells, problems: Problems) -> np.ndarray:
    """Returns which rows line up with the header."""
    width = len(cells.header.cells)
    counts = np.full(len(cells.rows), width)
    counts[list(cells.ragged)] = list(cells.ragged.values())
    problems.add(counts < width, f"has fewer cells than the header's {width}")
    problems.add(counts > width, f"has more cells than the header's {width} (quote cells that hold the separator)")
    return counts == width


def _usable_numbers(parsed: Parsed, column: Column) -> Parsed:
    values = np.asarray(parsed.values)
    infinite = np.isinf(values)
    complaints = {"is not finite": infinite}
    values = np.where(infinite, np.nan, values)
    if column.kind == "whole":
        rounded = np.rint(values)
        complaints["is not a whole number"] = np.abs(values - rounded) > _ROUNDING_ERROR
        complaints["is too large"] = np.abs(values) > _LARGEST_WHOLE
        if parsed.has_currency is not None:
            complaints["is an amount of money, not a count"] = parsed.has_currency
        values = np.where(np.logical_or.reduce(list(complaints.values())), np.nan, rounded)
    return replace(parsed, values=values, unreadable=parsed.unreadable | complaints)
