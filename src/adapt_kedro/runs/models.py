"""The trained model's folder, and the versions that are kept beside it.

`train/model` is the current model and `train/models/<number>` is each one that was ever saved. Both are folders that
`Forecaster.load` opens, and both change in the run's one commit.
"""

import json
import shutil
import tempfile
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kedro.io import AbstractDataset, DatasetError

from adapt_kedro.errors import InputError
from adapt_kedro.runs.addresses import reaching
from adapt_kedro.runs.commit import Changes
from adapt_kedro.runs.datasets import ResultDataset, checksum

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


class ForecasterDataset(ResultDataset):
    advice = "There is no trained model: run --pipelines=train first, with the same --env and data_dir."

    def versions(self) -> list[ModelVersion]:
        """Oldest first. A model that was put in the current folder by other means is the last."""
        with self.store.reading(), reaching(self.store.address):
            return self._versions()

    def load_version(self, number: int) -> "Forecaster":
        if self._find(number, self.versions()).is_current:
            return self.load()
        with self.store.reading(), self.store.on_disk(self._kept(number)) as folder:
            return self._read(folder)

    def restore(self, number: int | None = None) -> ModelVersion:
        """Makes a kept version the current model: by default, the one that the current model replaced."""
        with self.store.writing(self.folder) as pending:
            versions = self.versions()
            wanted = self._find(self._previous(versions) if number is None else number, versions)
            if not wanted.is_current:
                with self.store.on_disk(self._kept(wanted.number)) as folder:
                    self._read(folder)  # A damaged copy must not replace a sound model.
                    _record(shutil.copytree(folder, pending / "restored"), wanted)
                self.store.commit(lambda: self._keep_current(pending) | self._as_current(pending / "restored"))
        return replace(wanted, is_current=True)

    def changes(self, file: Path) -> Changes:
        versions = self._versions()
        current = next((version.number for version in versions if version.is_current), None)
        version = _describe(file, self._next_number(versions), datetime.now(UTC), current)
        _record(file, version)
        # A copy of its own, so that writing over one file never changes two models.
        kept = shutil.copytree(file, file.with_name(".kept"))
        return self._keep_current(file.parent) | _place(kept, self._kept(version.number)) | self._as_current(file)

    def _write(self, data: "Forecaster", path: Path) -> None:
        data.save(path)

    def _read(self, path: Path) -> "Forecaster":
        return _open(path)

    def _kept(self, number: int | str) -> str:
        return f"{self.name}s/{number}"

    def _versions(self) -> list[ModelVersion]:
        records = (self.store.read(f"{self._kept(number)}/{RECORD}") for number in self._numbers())
        kept = [version for record in records if (version := _parse(record))]
        with self.store.on_disk(self.name) as folder:
            if (found := checksum(folder)) is None:
                return kept
            claimed = _parse(self.store.read(f"{self.name}/{RECORD}"))
            if claimed in kept and claimed.checksum == found:
                return [replace(version, is_current=version == claimed) for version in kept]
            saved = self.store.fs.modified(self.store.path(self.store.files(self.name)[0]))
            before = claimed.number if claimed in kept else None
            return [*kept, replace(_describe(folder, self._next_number(kept), saved, before), is_current=True)]

    def _numbers(self) -> list[int]:
        folders = {file.split("/")[-2] for file in self.store.files(f"{self.name}s")}
        return sorted(int(folder) for folder in folders if folder.isdecimal())

    def _next_number(self, versions: list[ModelVersion]) -> int:
        return max([0, *self._numbers(), *(version.number for version in versions)]) + 1

    def _keep_current(self, pending: Path) -> dict[str, Path | None]:
        """Keeps a current model that no run has kept: an earlier release's, or one saved from Python."""
        unkept = [version for version in self._versions() if version.number not in self._numbers()]
        if not unkept:
            return {}
        with self.store.on_disk(self.name) as folder:
            copy = shutil.copytree(folder, Path(tempfile.mkdtemp(dir=pending), "model"), ignore=_HIDDEN)
        _record(copy, unkept[0])
        return _place(copy, self._kept(unkept[0].number))

    def _as_current(self, folder: Path) -> dict[str, Path | None]:
        return dict.fromkeys(self.store.files(self.name)) | _place(folder, self.name)

    def _previous(self, versions: list[ModelVersion]) -> int:
        current = next((version for version in versions if version.is_current), None)
        if current is None and versions:
            return versions[-1].number
        if current is None or current.replaced is None:
            raise InputError(f"There is no earlier model to go back to. {self._choices(versions)}")
        return current.replaced

    def _find(self, number: int, versions: list[ModelVersion]) -> ModelVersion:
        for version in versions:
            if version.number == number:
                return version
        raise InputError(f"There is no model version {number}. {self._choices(versions)}")

    def _choices(self, versions: list[ModelVersion]) -> str:
        numbers = ", ".join(str(version.number) for version in versions)
        return f"The kept versions are: {numbers}." if versions else f"{self.store.shown(self.name)} holds no model."


class PreviousModelDataset(AbstractDataset):
    """The model as it was before the run, which a pipeline cannot both load and save under one name.

    It loads a `PreviousModel`, so that a run that has no use for the model is not stopped by a missing or damaged one.
    """

    def __init__(
        self, filepath: str, results: dict[str, Any] | None = None, metadata: dict[str, Any] | None = None
    ) -> None:
        self._model = ForecasterDataset(filepath, results)
        self.metadata = metadata

    def load(self) -> "PreviousModel":
        return PreviousModel(self._model)

    def save(self, data: Any) -> None:
        raise DatasetError("The previous model is only read.")

    def _describe(self) -> dict[str, Any]:
        return self._model._describe()


@dataclass(frozen=True)
class PreviousModel:
    _dataset: ForecasterDataset

    def exists(self) -> bool:
        return self._dataset.exists()

    def versions(self) -> list[ModelVersion]:
        return self._dataset.versions()

    def load(self) -> "Forecaster":
        """Raises InputError if there is none, or it is damaged."""
        return self._dataset._with_file(self._dataset._read)


_HIDDEN = shutil.ignore_patterns(".*")


def _open(folder: Path) -> "Forecaster":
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
    return ModelVersion(number, when, data, replaced, checksum(folder) or "")


def _record(folder: Path, version: ModelVersion) -> None:
    fields = {name: value for name, value in asdict(version).items() if name != "is_current"}
    (folder / RECORD).write_text(json.dumps(fields, indent=1))


def _parse(record: bytes | None) -> ModelVersion | None:
    try:
        return ModelVersion(**json.loads(record or b""))
    except (ValueError, TypeError):
        return None


def _place(folder: Path, name: str) -> dict[str, Path | None]:
    return {f"{name}/{file.name}": file for file in [*folder.glob("[!.]*"), folder / RECORD]}
