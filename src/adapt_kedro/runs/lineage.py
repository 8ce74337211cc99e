"""What each stored result came from, so that no run builds on, or keeps, the results of another.

Each folder's `.lineage.json` has, for each result, its checksum and a digest of its origin: the package's code, the
node, and the content of the node's inputs.
"""

import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
from kedro.io import DataCatalog
from kedro.pipeline import Pipeline

from adapt_kedro.files.given import GivenTable
from adapt_kedro.runs.addresses import local_path
from adapt_kedro.runs.datasets import Earlier, ResultDataset, checksum
from adapt_kedro.runs.models import PreviousModel
from adapt_kedro.runs.store import Store

# Where fits run, and where results go, does not change them.
NEUTRAL_INPUTS = ("params:compute", "params:data_dir")

Records = dict[str, dict[str, str]]


def records_name(folder: str) -> str:
    return f"{folder}/.lineage.json".lstrip("/")


class Lineage:
    """Of the outputs of `pipeline`, which is a whole pipeline even where a run takes only some of its nodes."""

    def __init__(self, pipeline: Pipeline, catalog: DataCatalog) -> None:
        self._catalog = catalog
        self._makers = {name: node for node in pipeline.nodes for name in node.outputs}
        self.results = {name: item for name in self._makers if isinstance(item := catalog.get(name), ResultDataset)}
        self.records: dict[tuple[Store, str], Records] = {}
        for store, folder in {(result.store, result.folder) for result in self.results.values()}:
            with store.reading():
                self.records[store, folder] = _parse(store.read(records_name(folder)))
        # Taken now: an input that changes while the run lasts must not pass for the one that was read.
        self._inputs = {name: _describe(name, catalog) for name in sorted(pipeline.inputs())}

    def stale(self) -> set[str]:
        """The results that are missing, changed or of another origin, and all that are made with or from them."""
        stale: set[str] = set()
        for name, node in self._makers.items():  # in the order of running
            record = self._record(name)
            if stale.intersection(node.inputs) or (
                name in self.results
                and record != {"origin": self._origin(name), "checksum": self.results[name].checksum()}
            ):
                stale.update(node.outputs)
        return stale & self.results.keys()

    def note_pending(self) -> set[str]:
        """Records what the run has saved. Returns the stored results that came from what it replaces."""
        saved = {name: item.pending for name, item in self.results.items() if item.pending and item.is_pending}
        changed: set[str] = set()
        for name, node in self._makers.items():
            if name in saved:
                result = self.results[name]
                record = {"origin": self._origin(name), "checksum": checksum(saved[name]) or ""}
                if record["checksum"] != self._record(name).get("checksum"):
                    changed.add(name)
                self.records[result.store, result.folder][result.name] = record
            elif changed.intersection(node.inputs):
                changed.add(name)
        return (changed & self.results.keys()) - saved.keys()

    def _record(self, name: str) -> dict[str, str]:
        result = self.results.get(name)
        return self.records[result.store, result.folder].get(result.name, {}) if result else {}

    def _origin(self, name: str) -> str:
        node = self._makers[name]
        inputs = [self._content(each) for each in node.inputs]
        return hashlib.sha256(repr([_code(), node.name, inputs]).encode()).hexdigest()

    def _content(self, name: str) -> str | None:
        if name in self.results:
            return self._record(name).get("checksum")
        return self._origin(name) if name in self._makers else self._inputs[name]


def _parse(content: bytes | None) -> Records:
    try:
        return dict(json.loads(content or b"{}"))
    except (ValueError, TypeError):
        return {}  # Then nothing is known to be fresh.


@cache
def _code() -> str:
    package, digest = Path(__file__).parents[1], hashlib.sha256()
    for file in sorted(package.rglob("*")):
        parts = file.relative_to(package).parts
        if file.is_file() and parts[0] != "conf" and not any(part.startswith((".", "__pycache__")) for part in parts):
            digest.update(file.read_bytes())
    return digest.hexdigest()


def _describe(name: str, catalog: DataCatalog) -> str | None:
    if name.startswith(NEUTRAL_INPUTS) or isinstance(catalog.get(name), Earlier):
        return None
    if isinstance(dataset := catalog.get(name), ResultDataset):
        return dataset.checksum()
    value: Any = catalog.load(name)
    if isinstance(value, PreviousModel):
        return None  # The run replaces it, so it would always differ. A model that changes is stale by its checksum.
    if isinstance(value, GivenTable):
        return value.name + value.checksum
    if isinstance(value, pd.DataFrame):
        return GivenTable.of_frame(name, value).checksum
    if isinstance(value, Path):
        return checksum(value)
    # These name a folder, whose files can change under the same name.
    if value and (name == "params:encoder" or name.endswith("_dir")) and (folder := local_path(str(value))).is_dir():
        return repr([(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in sorted(folder.glob("*.*"))])
    return repr(value)
