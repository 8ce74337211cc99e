"""The catalog's entries that lie in the folder of results."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, Self

from kedro.io import AbstractDataset, DataCatalog

from adapt_kedro.storage.addresses import is_local, local_path
from adapt_kedro.storage.store import Store

# The entry that says where that folder is.
RESULTS = "results"


@dataclass(frozen=True)
class Result:
    dataset: str
    """Its name in the catalog."""
    name: str
    """Its path in the store."""
    entry: dict[str, Any]

    @classmethod
    def find(cls, dataset: str, catalog: DataCatalog, store: Store) -> Self | None:
        """None for a dataset in memory, or stored elsewhere, which a run leaves to Kedro."""
        entry = catalog.config_resolver.resolve_pattern(dataset)
        address, root = str(entry.get("filepath", entry.get("path", ""))), store.address
        if address and is_local(address) and store.is_local:
            address, root = local_path(address).absolute().as_posix(), store.path()
        if not address.startswith(f"{root}/"):
            return None
        return cls(dataset, PurePosixPath(address.removeprefix(f"{root}/")).as_posix(), entry)

    @property
    def is_versioned(self) -> bool:
        return bool(self.entry.get("versioned"))

    @property
    def only_grows(self) -> bool:
        """Saving adds a version or partitions, and leaves the earlier ones."""
        return self.is_versioned or ("path" in self.entry and not self.entry.get("overwrite"))

    @property
    def is_kept(self) -> bool:
        """It stays even when what it was made from has been replaced."""
        return self.only_grows or bool((self.entry.get("metadata") or {}).get("kept"))

    def under(self, folder: Path, load_version: str | None = None, save_version: str | None = None) -> AbstractDataset:
        """The same dataset, at the same name under a local folder."""
        entry = {key: value for key, value in self.entry.items() if key != "credentials"}
        entry["filepath" if "filepath" in entry else "path"] = (folder / self.name).as_posix()
        if "validator" in entry:
            versions = {self.dataset: load_version} if load_version else None
            return _Validated(self.dataset, DataCatalog.from_config({self.dataset: entry}, {}, versions, save_version))
        return AbstractDataset.from_config(self.dataset, entry, load_version, save_version)


class _Validated(AbstractDataset):
    """It is a catalog that applies an entry's `validator`, and it forgets that of an entry which is replaced."""

    def __init__(self, name: str, catalog: DataCatalog) -> None:
        self.name, self.catalog = name, catalog

    def load(self) -> Any:
        return self.catalog.load(self.name)

    def save(self, data: Any) -> None:
        self.catalog.save(self.name, data)

    def _exists(self) -> bool:
        return self.catalog.exists(self.name)

    def _describe(self) -> dict[str, Any]:
        return {"dataset": self.name}
