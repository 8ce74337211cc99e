"""A run's own folder, in which its nodes read and write. It outlasts a failure, so that the next run can resume."""

import json
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import quote, unquote

from filelock import FileLock, Timeout
from pydantic import ValidationError

from adapt_kedro.runs.lineage import Origin, Record, checksum_of
from adapt_kedro.storage.checksums import file_checksum
from adapt_kedro.storage.store import Store


@dataclass(frozen=True)
class WorkFolder:
    """It holds no state but its files, so that any process of a run can record a result."""

    path: Path

    @property
    def store(self) -> Store:
        return Store(self.path.as_posix())

    @contextmanager
    def in_use(self) -> Iterator[Self]:
        """Raises filelock.Timeout if another run is using it."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        lock = self.path.with_suffix(".lock")
        try:
            with FileLock(lock, timeout=0, thread_local=False):
                yield self
        finally:
            if not self.path.exists():
                with suppress(OSError):
                    lock.unlink()

    def abandoned(self) -> Iterator[Self]:
        """The folders beside this one that failed or killed runs have left."""
        for path in sorted(self.path.parent.iterdir()):
            if path.is_dir() and path != self.path:
                with suppress(Timeout), type(self)(path).in_use() as other:
                    yield other

    def plan(self, outputs: dict[str, tuple[str, Origin]], versioned: set[str]) -> None:
        """Notes the name in the store and the origin of each dataset that the run may save."""
        plan = {dataset: [name, origin.model_dump()] for dataset, (name, origin) in outputs.items()}
        (self.path / ".plan.json").write_text(json.dumps({"outputs": plan, "versioned": sorted(versioned)}))

    def note_saved(self, dataset: str) -> None:
        plan = json.loads((self.path / ".plan.json").read_text())
        if dataset in plan["outputs"]:
            name, origin = plan["outputs"][dataset][0], Origin(**plan["outputs"][dataset][1])
            read = {each: checksum_of(self.files(each, each in plan["versioned"])) for each in origin.results}
            files = self.files(name, name in plan["versioned"])
            self.note(name, Record(origin=origin.given(read), files=files, time=time.time()))

    def note(self, name: str, record: Record) -> None:
        (self.path / ".records").mkdir(exist_ok=True)
        (self.path / ".records" / quote(name, safe="")).write_text(record.model_dump_json(), encoding="utf-8")

    def records(self) -> dict[str, Record]:
        """Of the results that are finished and not yet published."""
        records = {}
        for file in sorted(self.path.glob(".records/*")):
            with suppress(ValidationError):  # A kill cut it short.
                records[unquote(file.name)] = Record.model_validate_json(file.read_bytes())
        return records

    def files(self, name: str, is_versioned: bool = False) -> dict[str, str]:
        """The checksum of each file of a result; with versions, of the latest one's."""
        files = self.store.files(name)
        if is_versioned and files:
            latest = files[-1].removeprefix(f"{name}/").partition("/")[0]
            files = self.store.files(f"{name}/{latest}")
        return {file: file_checksum(self.path / file) for file in files}

    def discard(self, name: str) -> None:
        if (path := self.path / name).is_dir():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)

    def remove(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
