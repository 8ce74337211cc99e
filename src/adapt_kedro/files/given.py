"""A user's table before it is read: its name, and a checksum that tells this week's export from last week's."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from adapt_kedro.errors import InputError
from adapt_kedro.files import limits
from adapt_kedro.files.cells import NamedTable


@dataclass(frozen=True, eq=False)
class GivenTable:
    name: str
    content: Path | NamedTable
    """What the readers take."""
    checksum: str

    @classmethod
    def of_file(cls, path: Path) -> Self:
        if not path.is_file():
            fault = "is not a file" if path.exists() else "does not exist"
            raise InputError(f"{path} {fault}. Check the path; it is read from {Path.cwd()}.")
        limits.check_bytes(path.name, path.stat().st_size)
        try:
            with path.open("rb") as content:
                return cls(path.name, path, hashlib.file_digest(content, "sha256").hexdigest())
        except OSError as error:
            raise InputError(f"{path} cannot be read: {error.strerror}.") from None

    @classmethod
    def of_frame(cls, name: str, frame: pd.DataFrame) -> Self:
        # A list or a mapping in a cell cannot be hashed, but its text can.
        plain = frame.apply(lambda column: column.map(str) if column.dtype == object else column)
        rows = pd.util.hash_pandas_object(plain, index=False).to_numpy().tobytes()
        return cls(name, NamedTable(name, frame), hashlib.sha256(repr(list(frame.columns)).encode() + rows).hexdigest())

    @property
    def label(self) -> str:
        """For the `data` column, as in history.csv [3fa85f64]."""
        return f"{self.name} [{self.checksum[:8]}]"
