"""The configuration: where it is, its layers, and the addresses that parameters give to the catalog."""

import copy
import warnings
from pathlib import Path
from typing import Any, cast

import fsspec
import yaml
from kedro.config import MissingConfigException, OmegaConfigLoader
from kedro.utils import is_kedro_project
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from adapt_kedro.errors import InputError
from adapt_kedro.runs.addresses import local_path, protocol_of
from adapt_kedro.runs.parameters import nested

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


class ConfigLoader(OmegaConfigLoader):
    """Reads `base`, then `local`, then the working folder's `conf/local`, then the environment that is named."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._loaded: dict[str, dict[str, Any]] = {}
        self._defaults: dict[str, Any] = {}
        self._data_dir: str | None = None
        super().__init__(*args, **kwargs)

    def __getitem__(self, key: str) -> dict[str, Any]:
        if key in self.data:
            return super().__getitem__(key)
        if key not in self._loaded:
            self._loaded[key] = self._catalog() if key == "catalog" else self._load(key)
        return copy.deepcopy(self._loaded[key])

    def default_parameters(self) -> dict[str, Any]:
        """Those of `base` alone, unresolved."""
        return self._defaults if self["parameters"] else {}

    def _load(self, key: str) -> dict[str, Any]:
        if self.env and not self._has(self.env):
            folders = self._fs.ls(self._get_conf_env_path(""), detail=False)
            choices = sorted({Path(each).name for each in folders if self._fs.isdir(each)} - {"base", "local"})
            raise InputError(f"There is no environment {self.env}. Leave it out, or choose from: {', '.join(choices)}.")
        # The resolver is the process's, so another loader may have taken it over.
        self._register_globals_resolver()
        try:
            return super().__getitem__(key)
        except (yaml.YAMLError, OmegaConfBaseException, ValueError) as error:
            raise InputError(f"The {key} in the configuration cannot be read: {error}") from error

    def _has(self, env: str) -> bool:
        return self._fs.isdir(Path(self._get_conf_env_path(env)).as_posix())

    def _read_dir_configs(self, conf_path: str, *args: Any, **kwargs: Any) -> dict[Path, Any]:
        if conf_path == self._get_conf_env_path("local") and not self._has("local"):
            return {}
        return super()._read_dir_configs(conf_path, *args, **kwargs)

    def _read_raw_config(self, key: str) -> Any:
        base, *others, files_read = super()._read_raw_config(key)
        if key == "parameters":
            # Now, as merging changes what was read.
            self._defaults = nested(*(cast(dict, OmegaConf.to_container(file)) for file in base.values()))
        self._layers = [loader._read_local(key, files_read) for loader in self._local_loaders()]
        return base, *others, files_read

    def _merge_configs(self, config: dict[str, Any], env_config: dict[str, Any], key: str, env_path: str) -> Any:
        between = [self._merge_and_resolve(key, files) for files in self._layers]
        for layer in [*between, env_config] if self._is_named_env() else [env_config, *between]:
            config = super()._merge_configs(config, layer, key, env_path)
        return config

    def _is_named_env(self) -> bool:
        return self.env not in (None, "", "local")

    def _local_loaders(self) -> list["ConfigLoader"]:
        """Those of the `local` folders that Kedro leaves out."""
        loaders = [self] if self._is_named_env() else []
        # An installed package's own folder is no place for a user's settings. Another project's are not ours.
        here = Path.cwd()
        is_ours = not is_kedro_project(here) or here / "conf" == conf_source()
        if is_ours and (here / "conf/local").is_dir() and Path(self.conf_source).resolve() != here / "conf":
            loaders.append(copy.copy(self))
            loaders[-1].conf_source, loaders[-1]._protocol = str(here / "conf"), "file"
            loaders[-1]._fs = fsspec.filesystem("file")
        return loaders

    def _read_local(self, key: str, files_read: set[Path]) -> dict[Path, Any]:
        path = self._get_conf_env_path("local")
        return self._read_dir_configs(path, self.config_patterns[key], key, files_read, key == "credentials")

    def _get_runtime_value(self, variable: str, *default: Any) -> Any:
        if variable == "data_dir" and self._data_dir is not None:
            return self._data_dir
        return super()._get_runtime_value(variable, *default)

    def credentials(self) -> dict[str, Any]:
        try:
            return self["credentials"]
        except MissingConfigException:
            return {}

    def _results(self) -> dict[str, Any]:
        """The `path` of the environment's results, and the name of their `credentials`."""
        address = self._address("data_dir") or "data"
        if "{" in address or "}" in address:
            raise InputError(f"data_dir cannot have braces, which the catalog reads as a pattern: {address}")
        if protocol_of(address) == "file":
            path = local_path(address)
            # Without the dot, Kedro takes what comes before a colon for a protocol.
            address = path.as_posix() if path.is_absolute() else f"./{path.as_posix()}"
        self._data_dir = address.rstrip("/")
        return {"path": f"{self._data_dir}/{self['globals']['folder']}", **self._credentials("data_dir", address)}

    def _catalog(self) -> dict[str, Any]:
        results = self._results()
        catalog = self._load("catalog")
        for name, entry in catalog.items():
            if not isinstance(entry, dict) or "type" not in entry:
                raise InputError(f"The catalog entry {name} needs a type, such as pandas.SQLQueryDataset.")
            if isinstance(key := entry.get("credentials"), str) and key not in self.credentials():
                raise InputError(f"The catalog entry {name} needs {key} in conf/local/credentials.yml.")
            ours = {"pandas.ParquetDataset": "Table", "json.JSONDataset": "Json", "text.TextDataset": "Page"}
            if entry["type"] in ours and entry.get("filepath", "").startswith(results["path"]):
                entry["type"] = f"adapt_kedro.runs.datasets.{ours[entry['type']]}Dataset"
                entry.pop("save_args", None), entry.pop("fs_args", None)
            if not str(entry["type"]).startswith("adapt_kedro.runs.") or "dataset" in entry:
                continue
            if "parameter" not in entry:
                entry.setdefault("results", dict(results))
            elif address := self._address(entry["parameter"]):
                entry["address"] = address
                if address in catalog:
                    entry["entry"] = copy.deepcopy(catalog[address])
                else:
                    entry.update(self._credentials(entry["parameter"], address))
        return catalog

    def _address(self, parameter: str) -> str | None:
        value = self["parameters"].get(parameter)
        if value == "":
            raise InputError(f"{parameter} is empty. Give it a path, or leave it out.")
        if value is not None and (isinstance(value, bool) or not isinstance(value, str | int | Path)):
            raise InputError(f"{parameter} must be a path, not {value}. In a YAML file, put it in quotes.")
        return None if value is None else str(value)

    def _credentials(self, parameter: str, address: str) -> dict[str, str]:
        """Those named after the parameter, or else after the protocol."""
        known = {} if protocol_of(address) == "file" else self.credentials()
        return next(({"credentials": name} for name in (parameter, protocol_of(address)) if name in known), {})
