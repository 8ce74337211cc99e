"""Results as CSV files that are safe to open in a spreadsheet."""

import re
from os import PathLike
from pathlib import Path
from uuid import uuid4

import pandas as pd

from adapt_kedro.errors import InputError

# Where the list separator is a semicolon, a spreadsheet starts a new cell at each one, and at tabs and line breaks.
_FORMULA_START = re.compile(r"^(?=\s*[-=+@＝＋－＠]|[\t\r\n])|(?<=[;\t\r\n])(?=[-=+@])")


def write_csv(table: pd.DataFrame, path: str | PathLike[str]) -> None:
    """Writes a table without its index. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    path = Path(path)
    safe = table.rename(columns=_as_plain_text)
    for position, dtype in enumerate(table.dtypes):
        if dtype.kind not in "biufmM":
            cells = [_as_plain_text(cell) for cell in table.iloc[:, position]]
            safe.isetitem(position, pd.Series(cells, index=table.index, dtype=object))
    draft = path.with_name(f".{path.name}.{uuid4().hex}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            # Excel takes a file for UTF-8 only if it starts with a byte-order mark.
            safe.to_csv(draft, index=False, encoding="utf-8-sig", lineterminator="\r\n")
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror}. Close it if it is open, or choose another folder."
        ) from None


def _as_plain_text(cell: object) -> object:
    return _FORMULA_START.sub("'", cell) if isinstance(cell, str) else cell
