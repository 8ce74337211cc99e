"""The configuration's location, and the catalog as a notebook sees it."""

import warnings
from pathlib import Path
from typing import Any

from kedro.config import OmegaConfigLoader
from kedro.io import DataCatalog

from adapt_kedro.errors import InputError
from adapt_kedro.runs.datasets import PathDataset

# Kedro's own call, which a user can do nothing about.
warnings.filterwarnings("ignore", r"register_new_resolver\(\) is deprecated")

CONFIG_LOADER_ARGS: dict[str, Any] = {
    "base_env": "base",
    "default_run_env": "local",
    "merge_strategy": {"parameters": "soft"},
}


def conf_source() -> Path:
    """`conf/` inside an installed package, or at the top of a checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / "conf" if (package / "conf").is_dir() else package.parents[1] / "conf"


def open_catalog(env: str | None = None, data_dir: str | Path = "data") -> DataCatalog:
    """The results stored under `data_dir` by runs of `env`; `keys()` lists them and `load(name)` reads one.

    It reads the configuration without importing the pipelines, which would take seconds.
    """
    if env is not None and not (conf_source() / env).is_dir():
        raise InputError(f"There is no environment {env}. Leave env out, or give one of the folders in conf/.")
    runtime_params = {"data_dir": str(Path(data_dir).resolve())}
    loader = OmegaConfigLoader(str(conf_source()), env=env, runtime_params=runtime_params, **CONFIG_LOADER_ARGS)
    configured = DataCatalog.from_config(loader["catalog"])
    results = Path(runtime_params["data_dir"], loader["globals"]["folder"])
    # Datasets that come from a pattern are not listed until they are asked for by name.
    names = {*configured.keys(), *(f"{file.parent.name}.{file.stem}" for file in results.glob("*/[!.]*"))}
    datasets = {name: configured.get(name) for name in sorted(names) if name in configured}
    stored = {name: item for name, item in datasets.items() if isinstance(item, PathDataset) and item.path.exists()}
    if not stored:
        raise InputError(f"{results} holds no results. Run a pipeline first, or give the run's env and data_dir.")
    return DataCatalog(dict(stored))
