"""The trained model's folder, and the versions that are kept beside it.

`train/model` is the current model and `train/models/<number>` is each one that was ever saved. Both are folders that
`Forecaster.load` opens, and both change in one commit.
"""

import json
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from adapt_kedro.errors import InputError
from adapt_kedro.storage.addresses import reaching
from adapt_kedro.storage.checksums import folder_checksum
from adapt_kedro.storage.commit import Changes
from adapt_kedro.storage.store import Store

if TYPE_CHECKING:
    from adapt_kedro.auctions.forecaster.model import Forecaster

# In each kept version's folder, and in the current model's.
RECORD = ".version.json"


@dataclass(frozen=True)
class ModelVersion:
    number: int
    saved: str
    """When, in UTC, as ISO 8601."""
    data: str
    """What the model saw."""
    replaced: int | None
    """The version that was current when this one was saved."""
    checksum: str
    is_current: bool = False


# Gets the version that is restored, and a folder for new files.
Rewrite = Callable[[ModelVersion, Path], Changes]


@dataclass(frozen=True)
class KeptModels:
    store: Store
    name: str
    """The current model's folder."""

    def versions(self) -> list[ModelVersion]:
        """Oldest first. A model that was put in the current folder by other means is the last."""
        numbers = self._numbers()
        kept = [
            self._record(self._kept(number)) or self._describe_stored(self._kept(number), number, before)
            for before, number in zip([None, *numbers], numbers, strict=False)
        ]
        # A folder's name outranks its record, which may be a copy of another's.
        kept = [replace(version, number=number) for version, number in zip(kept, numbers, strict=True)]
        with self.store.on_disk(self.name) as folder:
            if (checksum := folder_checksum(folder)) is None:
                return kept
        claimed = self._record(self.name)
        if alike := [version for version in kept if version.checksum == checksum]:
            current = claimed if claimed in alike else alike[-1]
            return [replace(version, is_current=version == current) for version in kept]
        before = claimed.number if claimed in kept else next(reversed(numbers), None)
        unkept = self._describe_stored(self.name, max(numbers, default=0) + 1, before)
        return [*kept, replace(unkept, is_current=True)]

    def load(self) -> "Forecaster":
        with self.store.on_disk(self.name) as folder:
            return open_model(folder)

    def load_version(self, number: int) -> "Forecaster":
        if self._find(number, self.versions()).is_current:
            return self.load()
        with self.store.on_disk(self._kept(number)) as folder:
            return open_model(folder)

    def save(self, model: "Forecaster") -> ModelVersion:
        """Keeps `model` as a new version, and makes it current."""
        with self.store.locked(), tempfile.TemporaryDirectory() as scratch:
            model.save(folder := Path(scratch, "model"))
            self.store.commit(self.adding(folder, Path(scratch)))
            return self.versions()[-1]

    def restore(self, number: int | None = None, also: Rewrite | None = None) -> ModelVersion:
        """Makes a kept version the current model: by default, the one that the current model replaced.

        The changes that `also` returns are part of the same commit.
        """
        with self.store.locked(), tempfile.TemporaryDirectory() as scratch:
            versions = self.versions()
            wanted = self._find(_previous(versions) if number is None else number, versions)
            if not wanted.is_current:
                with self.store.on_disk(self._kept(wanted.number)) as folder:
                    open_model(folder)  # A damaged copy must not replace a sound model.
                    changes = self._switch_to(folder, wanted, versions, Path(scratch))
                self.store.commit({**(also(wanted, Path(scratch)) if also else {}), **changes})
        return replace(wanted, is_current=True)

    def adding(self, folder: Path, scratch: Path) -> Changes:
        """What a commit must do to keep the model in `folder` and make it current. The caller holds the lock."""
        versions = self.versions()
        current = next((version.number for version in versions if version.is_current), None)
        number = max((version.number for version in versions), default=0) + 1
        new = _describe(folder, number, datetime.now(UTC), current)
        return _place(folder, new, self._kept(number), scratch) | self._switch_to(folder, new, versions, scratch)

    def _switch_to(
        self, folder: Path, version: ModelVersion, versions: list[ModelVersion], scratch: Path
    ) -> dict[str, Path | None]:
        changes = dict.fromkeys(self.store.files(self.name)) | _place(folder, version, self.name, scratch)
        # The model that it replaces may be an earlier release's, or one saved from Python, which no run has kept.
        if versions and versions[-1].number not in self._numbers():
            with self.store.on_disk(self.name) as current:
                changes |= _place(current, versions[-1], self._kept(versions[-1].number), scratch)
        return changes

    def _kept(self, number: int) -> str:
        return f"{self.name}s/{number}"

    def _numbers(self) -> list[int]:
        folders = {file.split("/")[-2] for file in self.store.files(f"{self.name}s", depth=2)}
        return sorted(int(folder) for folder in folders if folder.isdecimal())

    def _record(self, name: str) -> ModelVersion | None:
        content = self.store.read(f"{name}/{RECORD}")
        try:
            return ModelVersion(**json.loads(content or b""))
        except (ValueError, TypeError):
            return None

    def _describe_stored(self, name: str, number: int, replaced: int | None) -> ModelVersion:
        with reaching(self.store.address), self.store.on_disk(name) as folder:
            saved = self.store.fs.modified(self.store.path(self.store.files(name)[0]))
            return _describe(folder, number, saved, replaced)

    def _find(self, number: int, versions: list[ModelVersion]) -> ModelVersion:
        for version in versions:
            if version.number == number:
                return version
        raise InputError(f"There is no model version {number}. {_choices(versions)}")


def open_model(folder: Path) -> "Forecaster":
    from adapt_kedro.auctions.forecaster.model import Forecaster

    return Forecaster.load(folder)


def _data_of(folder: Path) -> str:
    """Without loading the model, which refits one of an older format."""
    from adapt_kedro.auctions.forecaster import storage

    return storage.read(folder).description["data"]


def _describe(folder: Path, number: int, saved: datetime, replaced: int | None) -> ModelVersion:
    try:
        data = _data_of(folder)
    except InputError:
        data = "unknown: this release cannot open it"
    when = saved.astimezone(UTC).isoformat(timespec="seconds")
    return ModelVersion(number, when, data, replaced, folder_checksum(folder) or "")


def _previous(versions: list[ModelVersion]) -> int:
    current = next((version for version in versions if version.is_current), None)
    if current is None and versions:
        return versions[-1].number
    if current is None or current.replaced is None:
        raise InputError(f"There is no earlier model to go back to. {_choices(versions)}")
    return current.replaced


def _choices(versions: list[ModelVersion]) -> str:
    numbers = ", ".join(str(version.number) for version in versions)
    return f"The kept versions are: {numbers}." if versions else "No model has been trained here."


def _place(folder: Path, version: ModelVersion, name: str, scratch: Path) -> dict[str, Path | None]:
    """From a copy of its own, so that writing over one file never changes two models."""
    copy = shutil.copytree(folder, Path(tempfile.mkdtemp(dir=scratch), "model"), ignore=shutil.ignore_patterns(".*"))
    fields = {key: value for key, value in asdict(version).items() if key != "is_current"}
    (copy / RECORD).write_text(json.dumps(fields, indent=1))
    return {f"{name}/{file.name}": file for file in copy.iterdir() if file.is_file()}
