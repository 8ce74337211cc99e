"""The one way to write a local file: whole, or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from boltons.fileutils import atomic_save

from adapt_kedro.errors import InputError


@contextmanager
def atomic_write(path: str | PathLike[str]) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path`, in one step, if the block succeeds. Missing folders are made."""
    path = Path(path).expanduser()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_save(path, part_file=f".draft.{uuid4().hex}") as file:
            yield file
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror}. Close it if it is open, or choose another folder."
        ) from error
