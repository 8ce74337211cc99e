"""Which finished results stand in for a node: the published ones, or those that a failed run left."""

import inspect
import logging
from collections.abc import Iterator
from dataclasses import dataclass, field

from kedro.pipeline.node import Node

from adapt_kedro.errors import InputError
from adapt_kedro.runs.lineage import Origin, Record, checksum_of
from adapt_kedro.runs.results import Result
from adapt_kedro.runs.work import WorkFolder
from adapt_kedro.storage.store import Store

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Source:
    store: Store
    records: dict[str, Record]


@dataclass
class Reuse:
    """Copies results into `work`. Those that it leaves out are the missing outputs that Kedro then makes."""

    work: WorkFolder
    published: Source
    unpublished: list[Source]
    checksums: dict[str, str] = field(default_factory=dict)
    """Of the results that are in `work`."""

    def take(self, result: Result) -> bool:
        """A result of another pipeline, as it is. False if there is none."""
        self.published.store.fetch(result.name, self.work.path, only_to_read=True)
        files = self.work.files(result.name, result.is_versioned)
        self.checksums[result.name] = checksum_of(files)
        return bool(files)

    def resume(self, node: Node, origin: Origin, outputs: list[Result]) -> None:
        """For --only-missing-outputs: only what the node would make again."""
        origin = origin.given(self.checksums)
        for source in self._sources(node, origin, outputs):
            is_same = all(source.records[result.name].origin.is_same(origin) for result in outputs)
            if is_same and self._fetch_whole(source, outputs):
                return

    def build_on(self, node: Node, origin: Origin, outputs: list[Result]) -> None:
        """For a node that the user has left out: whatever its code, but only from this run's parameters and inputs."""
        origin, store, differences = origin.given(self.checksums), self.published.store, []
        for source in self._sources(node, origin, outputs):
            differences = source.records[outputs[0].name].origin.differences(origin)
            if not differences and self._fetch_whole(source, outputs):
                return
            if not differences and source is self.published:
                logger.warning("What %s stored has been changed since, and is used as it is.", node.name)
                for result in outputs:
                    if not self.take(result):
                        del self.checksums[result.name]
                return
        name = store.shown(outputs[0].name)
        if differences:
            raise InputError(
                f"{name} came from other parameters or inputs than this run's: {'; '.join(differences[:5])}. "
                f"Repeat the earlier ones, or run from {node.name}."
            )
        fault = "has no record of what it came from" if store.files(outputs[0].name) else "does not exist yet"
        raise InputError(f"{name} {fault}. Run from {node.name}, or run the whole pipeline.")

    def _sources(self, node: Node, origin: Origin, outputs: list[Result]) -> Iterator[Source]:
        """Those that hold the node's outputs, the latest first."""
        # A generator saves in pieces, so its outputs are known to be whole only once they are published.
        unpublished = [] if inspect.isgeneratorfunction(node.func) else self.unpublished
        first = outputs[0].name
        holding = [each for each in [*unpublished, self.published] if all(r.name in each.records for r in outputs)]
        for source in sorted(holding, key=lambda each: -each.records[first].time):
            # An update that was never published must not replace a model that has changed since.
            if source is self.published or source.records[first].origin.earlier == origin.earlier:
                yield source

    def _fetch_whole(self, source: Source, outputs: list[Result]) -> bool:
        records = {result.name: source.records[result.name] for result in outputs}
        for result in outputs:
            # Of a result that only grows, the files of this record. Any other must be as the record says, and no more.
            for name in records[result.name].files if result.only_grows else [result.name]:
                source.store.fetch(name, self.work.path)
        is_whole = all(self.work.files(name) == record.files for name, record in records.items())
        for name, record in records.items():
            if not is_whole:
                self.work.discard(name)
                continue
            self.checksums[name] = record.checksum
            if source is not self.published:
                self.work.note(name, record)
        return is_whole
