"""Works out, before a run, what each of its nodes depends on."""

import re
from pathlib import Path
from typing import Any

from kedro.io import DataCatalog
from kedro.pipeline import Pipeline
from kedro.pipeline.node import Node
from pydantic_core import to_jsonable_python

from adapt_kedro.datasets import Earlier
from adapt_kedro.files.given import GivenTable
from adapt_kedro.learning.fingerprint import fingerprint
from adapt_kedro.runs.code_cache import code_digest
from adapt_kedro.runs.lineage import Origin
from adapt_kedro.runs.parameters import flat
from adapt_kedro.runs.results import Result
from adapt_kedro.storage.addresses import is_local, local_path, shown
from adapt_kedro.storage.checksums import combined, file_checksum, folder_checksum

# Where fits run, and where results go, does not change them.
NEUTRAL = ("compute", "data_dir")
# Such a node only sorts parameters. It is run here, so that others depend on its outputs and not on all that it reads.
SETTINGS_TAG = "settings"
SECRET = re.compile(r"(^|[._])(password|secret|token|credentials?|(api|access|secret|private)_key)($|\.)", re.I)


class Origins:
    """`parameters` are as the configuration gives them, and `earlier` the checksums of what `Earlier` entries load."""

    def __init__(
        self,
        pipeline: Pipeline,
        catalog: DataCatalog,
        results: dict[str, Result],
        parameters: dict[str, Any],
        earlier: dict[str, str],
    ) -> None:
        self._catalog, self._results, self._earlier = catalog, results, earlier
        self._parameters = shareable(parameters)
        self._makers = {name: node for node in pipeline.nodes for name in node.outputs}
        self._checksums: dict[str, str | None] = {}
        self.settings: dict[str, Any] = {}
        self.of: dict[Node, Origin] = {}
        for node in pipeline.nodes:  # in the order of running
            self.of[node] = self._origin(node)
            if SETTINGS_TAG in node.tags:
                self.settings |= node.run({name: self._value(name) for name in node.inputs})

    def _origin(self, node: Node) -> Origin:
        origin, code = Origin(), [code_digest(node.func), node.inputs, node.outputs]
        for name in node.inputs:
            if name == "parameters" or name.startswith("params:"):
                origin.parameters |= (read := self._read(name))
                origin.inputs |= {key: state for key, value in read.items() if (state := _folder_state(key, value))}
                if read and name != "parameters":
                    # Validation may have made a class of an import path.
                    origin.settings[name] = fingerprint(self._value(name))
            elif name in self._results:
                origin.results[self._results[name].name] = None
            elif name in self.settings:
                maker = self.of[self._makers[name]]
                origin.settings[name] = fingerprint(self.settings[name])
                origin.choices |= maker.choices | maker.parameters
            elif name in self._makers:
                maker = self.of[self._makers[name]]
                code.append(maker.code)
                for field, values in maker.model_dump(exclude={"code"}).items():
                    getattr(origin, field).update(values)
            elif isinstance(dataset := self._catalog.get(name), Earlier):
                origin.earlier |= {key: value for key, value in self._earlier.items() if key == dataset.dataset}
            else:
                origin.inputs[getattr(dataset, "parameter", name)] = self._checksum(name)
        origin.code = fingerprint(code)
        return origin

    def _value(self, name: str) -> Any:
        return self.settings[name] if name in self.settings else self._catalog.load(name)

    def _read(self, dataset: str) -> dict[str, Any]:
        block = "" if dataset == "parameters" else f"{dataset.removeprefix('params:')}."
        return {
            name: value
            for name, value in self._parameters.items()
            if f"{name}.".startswith(block) and name.partition(".")[0] not in NEUTRAL
        }

    def _checksum(self, name: str) -> str | None:
        """Taken now: an input that changes while the run lasts must not pass for the one that was read."""
        if name not in self._checksums:
            self._checksums[name] = _input_checksum(name, self._catalog)
        return self._checksums[name]


def shareable(parameters: dict[str, Any]) -> dict[str, Any]:
    """Plain values under dotted names, with no password or token among them."""
    values = flat(to_jsonable_python(parameters, fallback=str))
    return {
        name: shown(value) if isinstance(value, str) and not is_local(value) else value
        for name, value in values.items()
        if not SECRET.search(name)
    }


def _input_checksum(name: str, catalog: DataCatalog) -> str | None:
    entry = catalog.config_resolver.resolve_pattern(name)
    if (address := entry.get("filepath", entry.get("path"))) and is_local(address):
        path = local_path(address)
        return combined(file_checksum(file) for file in [path, *sorted(path.rglob("*"))] if file.is_file())
    value = catalog.load(name)
    if isinstance(value, GivenTable):
        return value.checksum
    if isinstance(value, Path):
        return folder_checksum(value)
    return None if value is None else fingerprint(value)


def _folder_state(name: str, value: Any) -> str | None:
    """A parameter may name a folder, whose files can change under the same name."""
    if isinstance(value, str) and name.endswith(("encoder", "_dir")) and (folder := local_path(value)).is_dir():
        return fingerprint(
            [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in sorted(folder.glob("*.*"))]
        )
    return None
