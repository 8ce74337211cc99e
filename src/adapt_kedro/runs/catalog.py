"""The catalog as a notebook sees it."""

import os
import tempfile
from pathlib import Path, PurePosixPath
from typing import Any

from kedro.io import AbstractDataset, DataCatalog, DatasetError
from kedro.io.core import generate_timestamp
from kedro.utils import find_kedro_project

from adapt_kedro.errors import InputError
from adapt_kedro.runs.config import CONFIG_LOADER_ARGS, ConfigLoader, conf_source
from adapt_kedro.runs.parameters import literal
from adapt_kedro.runs.results import RESULTS, Result
from adapt_kedro.storage.addresses import is_local, local_path
from adapt_kedro.storage.models import KeptModels
from adapt_kedro.storage.store import Store

Address = str | os.PathLike[str]
# As in <pipeline>/<table>/<version>/<table>. data_dir may hold much else, which is not searched.
DEEPEST = 4


def open_catalog(env: str | None = None, data_dir: Address | None = None) -> DataCatalog:
    """The results stored under `data_dir` by runs of `env`; `keys()` lists them and `load(name)` reads one.

    It reads the configuration without importing the pipelines, which would take seconds.
    """
    configured = configured_catalog(env, data_dir)
    store = _recovered(configured)
    held = {path for file in map(PurePosixPath, store.files("", DEEPEST)) for path in (file, *file.parents)}
    in_folders = sorted(path for path in held if len(path.parts) == 2)
    # Datasets that come from a pattern are not listed until they are asked for by name.
    names = {f"{path.parent}.{name}" for path in in_folders for name in (path.stem, path.name.replace(".", "_"))}
    results = [
        Result.find(name, configured, store) for name in sorted(names | configured.config_resolver.config.keys())
    ]
    stored = [result for result in results if result and PurePosixPath(result.name) in held]
    named = {result.name for result in results if result}
    for path in in_folders:
        if path.suffix == ".parquet" and str(path) not in named:  # A table that no pipeline writes any more.
            entry = {"type": "pandas.ParquetDataset", "filepath": str(path)}
            stored.append(Result(f"{path.parent}.{path.stem}", str(path), entry))
    if not stored:
        raise InputError(f"{store.shown()} holds no results. Run a pipeline first, or give the run's env and data_dir.")
    stored.sort(key=lambda result: result.dataset)
    if store.is_local:
        now = generate_timestamp()  # Kedro wants one version for all that a catalog saves.
        return DataCatalog({result.dataset: result.under(Path(store.path()), None, now) for result in stored})
    return DataCatalog({result.dataset: _Downloaded(result, store) for result in stored})


def open_store(env: str | None = None, data_dir: Address | None = None) -> Store:
    return _recovered(configured_catalog(env, data_dir))


def open_models(env: str | None = None, data_dir: Address | None = None) -> KeptModels:
    """`versions()`, `load_version(number)` and `restore(number)` reach the kept models."""
    configured = configured_catalog(env, data_dir)
    store = _recovered(configured)
    if (model := Result.find("model", configured, store)) is None or model.is_versioned:
        raise InputError(f"Models are kept only where the catalog's `model` is in {store.shown()}, and not versioned.")
    return KeptModels(store, model.name)


def configured_catalog(env: str | None, data_dir: Address | None) -> DataCatalog:
    """Every entry of the configuration, whether or not anything is stored."""

    def load(**parameters: str) -> ConfigLoader:
        named = env or os.getenv("KEDRO_ENV")
        return ConfigLoader(str(conf_source()), named, literal(parameters), **CONFIG_LOADER_ARGS)

    if data_dir is None:
        # Where a run would put them: Kedro reads a relative path from the top of the project.
        address, start = str(load()["parameters"]["data_dir"]), find_kedro_project(Path.cwd()) or Path.cwd()
    else:
        address, start = os.fspath(data_dir), Path.cwd()
    loader = load(data_dir=str((start / local_path(address)).resolve()) if is_local(address) else address)
    return DataCatalog.from_config(loader["catalog"], loader["credentials"])


def _recovered(catalog: DataCatalog) -> Store:
    store: Store = catalog.load(RESULTS)
    store.recover()
    return store


class _Downloaded(AbstractDataset):
    """Kedro's datasets reach only some of fsspec's file systems, so a remote result is loaded from a copy."""

    def __init__(self, result: Result, store: Store) -> None:
        self.result, self.store = result, store

    def load(self) -> Any:
        self.copy = tempfile.TemporaryDirectory()  # It stays, as partitions are loaded later.
        self.store.fetch(self.result.name, Path(self.copy.name))
        return self.result.under(Path(self.copy.name)).load()

    def save(self, data: Any) -> None:
        raise DatasetError(f"Only a run saves to {self.store.shown()}.")

    def _exists(self) -> bool:
        return bool(self.store.files(self.result.name))

    def _describe(self) -> dict[str, Any]:
        return {"filepath": self.store.shown(self.result.name)}
