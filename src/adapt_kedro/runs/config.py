"""The configuration: where it is, its layers, and the addresses that parameters give to the catalog."""

import copy
import glob
import re
import shutil
import tempfile
import warnings
from contextlib import suppress
from functools import cached_property, reduce
from pathlib import Path
from typing import Any

import yaml
from kedro.config import MissingConfigException, OmegaConfigLoader
from kedro.utils import is_kedro_project
from omegaconf.errors import OmegaConfBaseException

from adapt_kedro.errors import InputError
from adapt_kedro.runs.parameters import literal, merged
from adapt_kedro.storage.addresses import is_chained, is_local, local_path, protocol_of, shown

# Kedro's own call, which a user can do nothing about.
warnings.filterwarnings("ignore", r"register_new_resolver\(\) is deprecated")

CONFIG_LOADER_ARGS: dict[str, Any] = {"base_env": "base", "default_run_env": "local"}


def conf_source() -> Path:
    """`conf/` inside an installed package, or at the top of a checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / "conf" if (package / "conf").is_dir() else package.parents[1] / "conf"


class ConfigLoader(OmegaConfigLoader):
    """Reads `base`, then `local`, then the working folder's `conf/local`, then the environment that is named.

    Kedro reads only two folders, so each is read by a loader of its own.
    """

    def __getitem__(self, key: str) -> dict[str, Any]:
        if key not in self.data:
            self.data[key] = self._catalog() if key == "catalog" else self.read(key, self.runtime_params)
        return copy.deepcopy(self.data[key])

    def read(self, key: str, runtime_params: dict[str, Any], only_base: bool = False) -> dict[str, Any]:
        if key not in self.config_patterns:
            raise KeyError(key)
        found = []
        for source, env in self._layers[:1] if only_base else self._layers:
            shared = {} if key == "globals" else {"globals": self["globals"]}
            loader = self._loader(source, env, runtime_params)
            loader.update(shared)
            try:
                found.append(loader[key])
            except MissingConfigException:
                continue
            except (yaml.YAMLError, OmegaConfBaseException, ValueError) as error:
                raise InputError(f"The {key} in the configuration cannot be read: {error}") from error
        if not found and key not in ("globals", "credentials"):
            raise MissingConfigException(f"There are no files of {key} in {self.conf_source}.")
        # A parameter replaces one value, and anything else a whole entry.
        return reduce(merged if key == "parameters" else dict.__or__, found, {})

    def _loader(self, source: str, env: str, runtime_params: dict[str, Any]) -> OmegaConfigLoader:
        return OmegaConfigLoader(source, env, runtime_params, base_env=env, config_patterns=self.config_patterns)

    @cached_property
    def _layers(self) -> list[tuple[str, str]]:
        source, here = self._without_wildcards(str(self.conf_source)), Path.cwd()
        layers = [(source, self.base_env), (source, self.default_run_env)]
        # An installed package's own folder is no place for a user's settings. Another project's are not ours.
        is_ours = not is_kedro_project(here) or here / "conf" == conf_source()
        if is_ours and (here / "conf/local").is_dir() and Path(self.conf_source).resolve() != here / "conf":
            layers.append((self._without_wildcards(str(here / "conf")), "local"))
        if self.env in (None, "", self.base_env, self.default_run_env):
            return layers
        with suppress(MissingConfigException):
            self._loader(source, str(self.env), {})["globals"]  # which raises only if there is no such folder
            return [*layers, (source, str(self.env))]
        choices = sorted({file.parent.name for file in conf_source().glob("*/*.yml")} - {"base", "local"})
        raise InputError(f"There is no environment {self.env}. Leave it out, or choose from: {', '.join(choices)}.")

    def _without_wildcards(self, source: str) -> str:
        """Kedro takes brackets in a folder's name for a pattern, and then finds no file. It is given a copy."""
        folder = Path(source).absolute()
        if not folder.is_dir() or glob.escape(str(folder)) == str(folder):
            return source
        copy_ = tempfile.TemporaryDirectory()
        vars(self).setdefault("_copies", []).append(copy_)
        return str(shutil.copytree(folder, Path(copy_.name, "conf")))

    def _catalog(self) -> dict[str, Any]:
        data_dir = self._data_dir()
        catalog = self.read("catalog", {**self.runtime_params, "data_dir": literal(data_dir)})
        for name, entry in catalog.items():
            if not isinstance(entry, dict) or "type" not in entry:
                raise InputError(f"The catalog entry {name} needs a type, such as pandas.SQLQueryDataset.")
            if isinstance(key := entry.get("credentials"), str) and key not in self["credentials"]:
                raise InputError(f"The catalog entry {name} needs {key} in conf/local/credentials.yml.")
            if str(entry.get("filepath", entry.get("path"))).startswith(f"{data_dir}/"):
                catalog[name] = self._credentials("data_dir", data_dir) | entry
            elif "parameter" in entry and (address := self._address(entry["parameter"])):
                entry["address"] = address
                if address in catalog:
                    entry["entry"] = copy.deepcopy(catalog[address])
                else:
                    entry.update(self._credentials(entry["parameter"], address))
        return catalog

    def _data_dir(self) -> str:
        # A run works on a local copy anyway, and a cache would hide other runs' results from it.
        address = re.sub(r"^((simple|file|block)cache::)+", "", self._address("data_dir") or "data").rstrip("/")
        if is_chained(address):
            raise InputError(f"data_dir cannot be a chain of file systems: {shown(address)}. Give its last part.")
        if "{" in address or "}" in address:
            raise InputError(f"data_dir cannot have braces, which the catalog reads as a pattern: {shown(address)}")
        if not is_local(address):
            if not protocol_of(address).isalnum():
                raise InputError(f"data_dir must be a folder or an object store, not {shown(address)}.")
            return address
        path = local_path(address)
        # Without the dot, Kedro takes what comes before a colon for a protocol.
        return path.as_posix() if path.is_absolute() else f"./{path.as_posix()}"

    def _address(self, parameter: str) -> str | None:
        value = self["parameters"].get(parameter)
        if value == "":
            raise InputError(f"{parameter} is empty. Give it a path, or leave it out.")
        if value is not None and (isinstance(value, bool) or not isinstance(value, str | int | Path)):
            raise InputError(f"{parameter} must be a path, not {value}. In a YAML file, put it in quotes.")
        return None if value is None else str(value)

    def _credentials(self, parameter: str, address: str) -> dict[str, str]:
        """Those named after the parameter, or else after the protocol."""
        known = {} if is_local(address) else self["credentials"]
        return next(({"credentials": name} for name in (parameter, protocol_of(address)) if name in known), {})
