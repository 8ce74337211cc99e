"""Replaces many files as one, so that a kill or a refused rename at any step leaves one run's results.

`.commit/old` and `.commit/new` each hold a whole set of the files, and `.commit/now` says which set counts.

1. Each path becomes a symbolic link through `now`, and so still shows its old content.
2. `now` turns to `new`. This one rename changes what every path shows.
3. Each link gives way to the file itself.

Where there are no such links (Windows, object stores), step 1 removes the path, so that a kill can leave paths empty
but never mixed. A plain file therefore always belongs to the set that counts, and `finish` need only fill the rest.
"""

import json
import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal

from fsspec import AbstractFileSystem

from adapt_kedro.errors import InputError
from adapt_kedro.storage.addresses import files_at, read_file

# A path under the root, and the local file that takes its place. None removes it.
Changes = Mapping[str, Path | None]
Side = Literal["old", "new"]


class Commit:
    """On any file system on which writing one file is atomic. The caller holds the root's lock."""

    def __init__(self, fs: AbstractFileSystem, root: str) -> None:
        self.fs, self.root, self.folder = fs, root, f"{root}/.commit"

    def apply(self, changes: Changes) -> None:
        names = sorted(changes)
        try:
            self._prepare(changes)
            self._point("old")
            self._switch(names, "new")
        except BaseException as error:
            # If this fails too, the paths still show one set, and the next run or reader finishes.
            with suppress(Exception):
                if self._side() == "new":
                    self._switch(names, "old")
                self.finish()
            if isinstance(error, OSError) and (path := error.filename2 or error.filename):
                outcome = "The next run puts the files in order" if self._side() else "The earlier results are kept"
                advice = "Close it if it is open" if isinstance(error, PermissionError) else "Mend that"
                raise InputError(
                    f"{path} cannot be replaced ({error.strerror}). {outcome}. {advice}, and run again."
                ) from error
            raise
        self._clear()

    def is_unfinished(self) -> bool:
        return self._side() is not None

    def finish(self) -> None:
        """Completes or undoes what a killed run left."""
        if side := self._side():
            self._settle(json.loads(self.fs.cat_file(f"{self.folder}/names.json")), side)
        self._clear()

    def _prepare(self, changes: Changes) -> None:
        self.fs.pipe_file(f"{self.folder}/names.json", json.dumps(sorted(changes)).encode())
        for name, file in changes.items():
            if self._is_file(f"{self.root}/{name}"):
                self._copy(f"{self.root}/{name}", f"{self.folder}/old/{name}")
            if file is not None:
                self._upload(file, f"{self.folder}/new/{name}")

    def _switch(self, names: list[str], side: Side) -> None:
        for name in names:
            self._detach(name)
        self._point(side)
        self._settle(names, side)

    def _clear(self) -> None:
        with suppress(FileNotFoundError):
            self.fs.rm_file(f"{self.folder}/now")
        for path in files_at(self.fs, self.folder, hidden=True):
            self.fs.rm_file(path)

    def _side(self) -> str | None:
        return (read_file(self.fs, f"{self.folder}/now") or b"").decode() or None

    def _is_file(self, path: str) -> bool:
        return files_at(self.fs, path, depth=1) == [path]

    def _point(self, side: Side) -> None:
        self.fs.pipe_file(f"{self.folder}/now", side.encode())

    def _detach(self, name: str) -> None:
        with suppress(FileNotFoundError):
            self.fs.rm_file(f"{self.root}/{name}")

    def _settle(self, names: list[str], side: str) -> None:
        for name in names:
            kept, path = f"{self.folder}/{side}/{name}", f"{self.root}/{name}"
            if self._is_file(kept) and not self._is_file(path):
                self._copy(kept, path)

    def _upload(self, file: Path, path: str) -> None:
        self.fs.makedirs(path.rpartition("/")[0], exist_ok=True)
        self.fs.put_file(str(file), path)

    def _copy(self, source: str, path: str) -> None:
        self.fs.makedirs(path.rpartition("/")[0], exist_ok=True)
        try:
            self.fs.cp_file(source, path)
        except NotImplementedError:
            self.fs.pipe_file(path, self.fs.cat_file(source))


class LocalCommit(Commit):
    """On a disk, where each step is a rename."""

    @property
    def _now(self) -> Path:
        return Path(self.folder, "now")

    def _side(self) -> str | None:
        return str(self._now.readlink()) if self._now.is_symlink() else super()._side()

    def _point(self, side: Side) -> None:
        draft = _draft(self._now)
        if not _link(draft, side):
            draft.write_text(side)
        draft.replace(self._now)

    def _detach(self, name: str) -> None:
        path = Path(self.root, name)
        target = os.path.relpath(Path(self.folder).resolve() / "now" / name, path.parent.resolve())
        if self._now.is_symlink() and _link(draft := _draft(path), target):
            draft.replace(path)
        else:
            path.unlink(missing_ok=True)

    def _settle(self, names: list[str], side: str) -> None:
        for name in names:
            kept, path = Path(self.folder, side, name), Path(self.root, name)
            _draft(path)
            if kept.is_file() and (path.is_symlink() or not path.exists()):
                self._copy(str(kept), str(path))
            elif path.is_symlink():
                path.unlink()
            with suppress(OSError):
                path.parent.rmdir()  # only if it is empty

    def _clear(self) -> None:
        if self._side():
            self._now.unlink()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _upload(self, file: Path, path: str) -> None:
        with file.open("r+b") as content:
            os.fsync(content.fileno())
        self._copy(str(file), path)

    def _copy(self, source: str, path: str) -> None:
        draft = _draft(Path(path))
        if not _link(draft, os.path.realpath(source), hard=True):
            shutil.copyfile(source, draft)
        draft.replace(path)


def _draft(path: Path) -> Path:
    """A free name beside `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".draft.{path.name}")
    draft.unlink(missing_ok=True)
    return draft


def _link(path: Path, target: str, hard: bool = False) -> bool:
    """Makes `path` a link, if this disk has them. Windows cannot rename one over another that leads to a folder."""
    if os.name == "nt":
        return False
    try:
        (os.link if hard else os.symlink)(target, path)
    except OSError:
        return False
    return True
