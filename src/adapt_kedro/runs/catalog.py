"""The catalog as a notebook sees it."""

from os import PathLike, fspath, getenv
from pathlib import Path, PurePosixPath
from typing import cast

from kedro.io import DataCatalog
from kedro.utils import find_kedro_project

from adapt_kedro.errors import InputError
from adapt_kedro.runs.addresses import local_path, protocol_of, reaching
from adapt_kedro.runs.config import CONFIG_LOADER_ARGS, ConfigLoader, conf_source
from adapt_kedro.runs.datasets import ResultDataset
from adapt_kedro.runs.models import ForecasterDataset

Address = str | PathLike[str]


def open_catalog(env: str | None = None, data_dir: Address | None = None) -> DataCatalog:
    """The results stored under `data_dir` by runs of `env`; `keys()` lists them and `load(name)` reads one.

    It reads the configuration without importing the pipelines, which would take seconds.
    """
    configured = _configured(env, data_dir)
    store = cast(ForecasterDataset, configured["model"]).store
    with store.reading(), reaching(store.address):
        files = [PurePosixPath(file) for file in store.files("")]
    held = {str(path) for file in files for path in (file, file.parent)}
    # Datasets that come from a pattern are not listed until they are asked for by name.
    tables = [file for file in files if len(file.parts) == 2]
    names = {f"{file.parent}.{name}" for file in tables for name in (file.stem, file.name.replace(".", "_"))}
    names |= {name for name, entry in configured.config_resolver.config.items() if "results" in entry}
    datasets = {name: configured.get(name) for name in sorted(names) if name in configured}
    stored = {
        name: item
        for name, item in datasets.items()
        if isinstance(item, ResultDataset) and (item.name in held if item.store == store else item.exists())
    }
    if not stored:
        raise InputError(f"{store.shown()} holds no results. Run a pipeline first, or give the run's env and data_dir.")
    return DataCatalog(dict(stored))


def open_models(env: str | None = None, data_dir: Address | None = None) -> ForecasterDataset:
    """The dataset `model`, whose `versions()`, `load_version(number)` and `restore(number)` reach the kept models."""
    return cast(ForecasterDataset, _configured(env, data_dir)["model"])


def _configured(env: str | None, data_dir: Address | None) -> DataCatalog:
    def load(address: str | None) -> ConfigLoader:
        parameters = {} if address is None else {"data_dir": address}
        return ConfigLoader(
            str(conf_source()), env=env or getenv("KEDRO_ENV"), runtime_params=parameters, **CONFIG_LOADER_ARGS
        )

    if data_dir is None:
        # Where a run would put them: Kedro reads a relative path from the top of the project.
        address, start = str(load(None)["parameters"]["data_dir"]), find_kedro_project(Path.cwd()) or Path.cwd()
    else:
        address, start = fspath(data_dir), Path.cwd()
    loader = load(str((start / local_path(address)).resolve()) if protocol_of(address) == "file" else address)
    return DataCatalog.from_config(loader["catalog"], loader.credentials())
