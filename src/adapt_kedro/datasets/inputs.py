"""The catalog's entries for what a user brings: a file or a folder at any fsspec address, or another catalog entry."""

import shutil
import tempfile
import weakref
from dataclasses import replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

import pandas as pd
from kedro.io import AbstractDataset, DatasetError

from adapt_kedro.errors import InputError
from adapt_kedro.files import NamedTable, limits
from adapt_kedro.files.given import GivenTable
from adapt_kedro.storage.addresses import Credentials, connect, is_local, local_path, reaching, shown


class InputDataset(AbstractDataset):
    """What the run's `parameter` names, or None if it is not set. The configuration loader fills in the rest.

    It is read once, so that all of a run's nodes, and its lineage, see the same rows.
    """

    def __init__(
        self,
        parameter: str,
        address: str | None = None,
        entry: dict[str, Any] | None = None,
        credentials: Credentials = None,
        metadata: dict[str, Any] | None = None,
    ) -> None:
        self.parameter, self._address, self._entry, self._credentials = parameter, address, entry, credentials
        self.metadata = metadata

    def load(self) -> Any:
        return self._content

    def save(self, data: Any) -> None:
        raise DatasetError(f"{self.parameter} is only read.")

    @cached_property
    def _content(self) -> Any:
        return None if self._address is None else self._fetch(self._address)

    def _fetch(self, address: str) -> Any:
        raise NotImplementedError

    def _download(self, address: str, names: list[str] | None = None) -> Path:
        """A local copy of a remote file or, given `names`, of those files in a remote folder."""
        folder = Path(tempfile.mkdtemp(prefix="adapt-kedro-"))
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        fs, path = connect(address, self._credentials)
        copy = folder / PurePosixPath(path.partition("?")[0]).name
        pairs = {path: copy} if names is None else {f"{path.rstrip('/')}/{name}": copy / name for name in names}
        with reaching(address):
            for remote, local in pairs.items():
                if (found := fs.info(remote))["type"] == "directory":
                    raise InputError(f"{shown(address)} is a folder. Give the address of a file.")
                limits.check_bytes(shown(address), found["size"] or 0)
                local.parent.mkdir(exist_ok=True)
                fs.get_file(remote, str(local))
        return copy

    def _exists(self) -> bool:
        return True

    def _describe(self) -> dict[str, Any]:
        return {"parameter": self.parameter, "filepath": self._address and shown(self._address)}


class InputTable(InputDataset):
    """Loads a `GivenTable`."""

    def _fetch(self, address: str) -> GivenTable:
        if self._entry is not None:
            return GivenTable.of_frame(address, self._load_entry(address, self._entry))
        if is_local(address):
            return GivenTable.of_file(local_path(address))
        given = GivenTable.of_file(copy := self._download(address))
        return replace(given, content=NamedTable(shown(address), copy.read_bytes()))

    def _load_entry(self, name: str, entry: dict[str, Any]) -> pd.DataFrame:
        try:
            table = AbstractDataset.from_config(name, entry).load()
        except DatasetError as error:
            cause = str(error.__cause__ or error).strip().partition("\n")[0]
            raise InputError(f"The catalog entry {name} cannot be loaded: {cause}") from error
        if not isinstance(table, pd.DataFrame):
            raise InputError(f"The catalog entry {name} must load a pandas DataFrame, not {type(table).__name__}.")
        return table


class InputFolder(InputDataset):
    """Loads a local `Path`."""

    def _fetch(self, address: str) -> Path:
        if is_local(address):
            return local_path(address)
        fs, path = connect(address, self._credentials)
        with reaching(address):
            names = [PurePosixPath(file["name"]).name for file in fs.ls(path, detail=True) if file["type"] == "file"]
        return self._download(address, names)
