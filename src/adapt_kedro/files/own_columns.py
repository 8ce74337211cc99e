"""A user's own columns, which travel beside ours and come back as they went in."""

import json
from collections.abc import Collection, Hashable
from contextlib import suppress

import numpy as np
import pandas as pd

from adapt_kedro.files.cells import TEXT, as_texts
from adapt_kedro.files.table import Table


def own_columns(table: Table, read: Collection[str]) -> pd.DataFrame:
    """The columns of a file but those taken for the names in `read`. An empty cell is a missing value."""
    taken = {table.positions.get(name) for name in read}
    columns = {at: _as_typed(cells) for at, cells in table.cells.items() if at not in taken}
    columns = {at: cells for at, cells in columns.items() if table.header[at] or cells.notna().any()}
    own = pd.DataFrame(columns, index=pd.RangeIndex(len(table)))
    return own.set_axis([table.header[at] or f"column {at + 1}" for at in columns], axis=1)


def beside(ours: pd.DataFrame, own: pd.DataFrame, reserved: Collection[Hashable] = ()) -> pd.DataFrame:
    """`ours`, then `own`, row by row, on the index of `own`. A header that is taken or reserved gets " (yours)"."""
    ours = ours.set_axis(own.index)
    if own.columns.empty:
        return ours
    taken, typed, headers = {*ours.columns, *reserved}, set(own.columns), []
    for header in own.columns:
        free, tries = header, 0
        while free in taken or (tries and free in typed):
            tries += 1
            free = f"{header} (yours)" if tries == 1 else f"{header} (yours, {tries})"
        taken.add(free)
        headers.append(free)
    return pd.concat([ours, own.set_axis(pd.Index(headers, tupleize_cols=False), axis=1)], axis=1)


def _as_typed(cells: pd.Series) -> pd.Series:
    """A sheet's numbers and dates stay so. Anything else becomes text, which every format of results can hold."""
    cells = cells.reset_index(drop=True)
    if cells.dtype == TEXT:
        return cells.mask(cells == "", None)
    if (
        cells.dtype == float
        and cells.hasnans
        and (cells.abs() < 2**53).sum() == (cells % 1 == 0).sum() == cells.count()
    ):
        return cells.astype("Int64")  # A query turns whole numbers with a gap into floats.
    if cells.dtype != object:
        return cells
    cells = pd.Series([_single(cell) for cell in cells], dtype=object)
    kind = pd.api.types.infer_dtype(cells)
    with suppress(ValueError, OverflowError):  # Such as times in several zones, or numbers beyond 64 bits.
        if kind in ("date", "datetime"):
            return pd.to_datetime(cells)
        if kind == "integer":
            return cells.astype("Int64")
        if kind in ("floating", "mixed-integer-float"):
            return pd.to_numeric(cells).convert_dtypes()
    return cells.astype("boolean") if kind == "boolean" else pd.Series(as_texts(cells), dtype=TEXT)


def _single(cell: object) -> object:
    """Bytes as hexadecimal, and a list or a record as JSON."""
    if isinstance(cell, bytes | memoryview):
        return cell.hex()
    if isinstance(cell, list | tuple | dict | np.ndarray):
        return json.dumps(cell, ensure_ascii=False, default=_for_json)
    return None if isinstance(cell, str) and not cell else cell


def _for_json(part: object) -> object:
    return part.tolist() if isinstance(part, np.ndarray | np.generic) else str(_single(part))
