"""A run's results change together: it works in a folder of its own, and publishes once its last node has succeeded."""

import logging
from contextlib import ExitStack
from typing import Any
from urllib.parse import quote
from uuid import uuid4

from filelock import FileLock
from kedro.framework.project import pipelines
from kedro.io import DataCatalog, MemoryDataset
from kedro.pipeline import Pipeline

from adapt_kedro.datasets import Earlier
from adapt_kedro.errors import InputError
from adapt_kedro.runs.lineage import checksum_of, read_records
from adapt_kedro.runs.origins import Origins
from adapt_kedro.runs.results import RESULTS, Result
from adapt_kedro.runs.reuse import Reuse, Source
from adapt_kedro.runs.work import WorkFolder
from adapt_kedro.storage.addresses import reaching, shown
from adapt_kedro.storage.store import Store

logger = logging.getLogger(__name__)


class Run:
    """`pipeline` is the nodes that were selected, and `whole` the pipelines that they were selected from."""

    def __init__(
        self, run_params: dict[str, Any], pipeline: Pipeline, catalog: DataCatalog, parameters: dict[str, Any]
    ) -> None:
        self.run_params, self.pipeline, self.catalog, self.parameters = run_params, pipeline, catalog, parameters
        self.whole = sum((pipelines[name] for name in run_params["pipeline_names"] or ["__default__"]), Pipeline([]))
        self.store: Store = catalog.load(RESULTS)
        self.work = WorkFolder(self.store.scratch / ".work" / uuid4().hex[:12])
        found = (Result.find(name, catalog, self.store) for name in sorted(self.whole.datasets()))
        self.results = {result.dataset: result for result in found if result}
        # The checksum of each earlier result that this run builds on and replaces.
        self.earlier: dict[str, str] = {}
        self._held = ExitStack()

    def begin(self) -> None:
        """Fills the work folder with what the run reads, and points the catalog at it."""
        with reaching(str(self.store.scratch)):
            self._held.enter_context(self.work.in_use())
            self.work.path.mkdir()
        inputs = [self.catalog.get(name) for name in sorted(self.pipeline.inputs() - self.results.keys())]
        earlier = [dataset for dataset in inputs if isinstance(dataset, Earlier)]
        replaced = {item.dataset for item in earlier if not item.only_when_resuming} & self.pipeline.all_outputs()
        for dataset in sorted(replaced):
            self._wait_for(dataset)
        needed = self.whole.to_nodes(*(node.name for node in self.pipeline.nodes))
        with self.store.locked():
            for item in earlier:
                self._copy_earlier(item, item.dataset in replaced)
        origins = Origins(needed, self.catalog, self.results, self.parameters, self.earlier)
        with self.store.locked():
            self._fill(needed, origins)
        self._point_catalog(origins)

    def close(self) -> None:
        """Unlocks the work folder, which stays only if it holds finished results that were not published."""
        with self._held:
            if finished := self.work.records().keys():
                self.clear_abandoned(set(finished))
            else:
                self.work.remove()

    def clear_abandoned(self, finished: set[str]) -> None:
        for other in self.work.abandoned():
            if other.records().keys() <= finished:
                other.remove()

    def outputs_of(self, names: list[str]) -> list[Result]:
        return [self.results[name] for name in names if name in self.results]

    def as_published(self, message: str) -> str:
        """A message about a copy in the work folder, in terms of the file that the user knows."""
        for folder in (self.work.path / ".earlier", self.work.path):
            message = message.replace(str(folder), self.store.shown()).replace(shown(str(folder)), self.store.shown())
        return message

    def _wait_for(self, dataset: str) -> None:
        """Two updates at once take turns, or the second would lose the first one's auctions."""
        lock = FileLock(self.work.path.parent / f"{quote(dataset, safe='')}.turn", thread_local=False)
        try:
            lock.acquire(timeout=0)
        except TimeoutError:
            logger.warning("Waiting for another run, which is changing %s.", dataset)
            lock.acquire()
        self._held.callback(lock.release)

    def _copy_earlier(self, item: Earlier, is_replaced: bool) -> None:
        if (result := Result.find(item.dataset, self.catalog, self.store)) is None:
            raise InputError(f"{item.dataset} is not stored under {self.store.shown()}, so it has no earlier state.")
        copies = WorkFolder(self.work.path / ".earlier")
        if self.run_params["only_missing_outputs"] or not item.only_when_resuming:
            self.store.fetch(result.name, copies.path, only_to_read=True)
        files = copies.files(result.name)
        item.begin(result.under(copies.path) if files else None, self.store, result.name)
        if is_replaced and not result.only_grows:
            self.earlier[item.dataset] = checksum_of(files)

    def _fill(self, needed: Pipeline, origins: Origins) -> None:
        self.published = read_records(self.store, [result.name for result in self.results.values()])
        left = [Source(other.store, other.records()) for other in self.work.abandoned()]
        reuse = Reuse(self.work, Source(self.store, self.published), left)
        for result in self.outputs_of(sorted(needed.inputs())):
            if not reuse.take(result):
                del self.results[result.dataset]  # Its own dataset then says what is missing.
        for node in needed.nodes:
            if not (outputs := self.outputs_of(node.outputs)):
                continue
            if node not in self.pipeline.nodes:
                reuse.build_on(node, origins.of[node], outputs)
            elif self.run_params["only_missing_outputs"]:
                reuse.resume(node, origins.of[node], outputs)
        for dataset, version in (self.run_params["load_versions"] or {}).items():
            if dataset in self.results:
                self.store.fetch(f"{self.results[dataset].name}/{version}", self.work.path)

    def _point_catalog(self, origins: Origins) -> None:
        load_versions = self.run_params["load_versions"] or {}
        for result in self.outputs_of(sorted(self.pipeline.datasets())):
            versions = load_versions.get(result.dataset), self.run_params["run_id"]
            self.catalog[result.dataset] = result.under(self.work.path, *versions)
        for name in sorted(self.pipeline.inputs()):
            if name in origins.settings:
                self.catalog[name] = MemoryDataset(origins.settings[name], copy_mode="assign")
            elif name not in self.catalog:
                raise InputError(f"{name} is not stored. Run the node that makes it too, or give it a catalog entry.")
        outputs = {
            result.dataset: (result.name, origins.of[node])
            for node in self.pipeline.nodes
            for result in self.outputs_of(node.outputs)
        }
        self.work.plan(outputs, {result.name for result in self.results.values() if result.is_versioned})
