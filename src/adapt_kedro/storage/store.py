"""The folder, local or remote, that holds an environment's results."""

import hashlib
import json
import logging
import os
import platform
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock
from fsspec import AbstractFileSystem

from adapt_kedro.files.cache import cache_folder
from adapt_kedro.storage.addresses import Credentials, connect, files_at, is_local, reaching, read_file, shown
from adapt_kedro.storage.commit import Changes, Commit, LocalCommit

# No commit takes this long, so an older claim by another machine is a killed run's.
CLAIM_SECONDS = 600
CLAIM = ".commit.claim"

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Store:
    """Names are paths under `address`, such as forecast/report.html. A failure to read one is always an error."""

    address: str
    credentials: Credentials = field(default=None, compare=False, repr=False)

    @property
    def is_local(self) -> bool:
        return is_local(self.address)

    @property
    def fs(self) -> AbstractFileSystem:
        return connect(self.address, self.credentials)[0]

    @property
    def scratch(self) -> Path:
        """The folder for locks and unpublished work, which need a disk."""
        if self.is_local:
            return Path(self.path())
        return cache_folder() / "stores" / hashlib.sha256(self.address.encode()).hexdigest()[:16]

    def path(self, name: str = "") -> str:
        return f"{connect(self.address, self.credentials)[1]}/{name}".rstrip("/")

    def shown(self, name: str = "") -> str:
        return shown(f"{self.address}/{name}".rstrip("/"))

    def files(self, name: str, depth: int = 99) -> list[str]:
        """`name` if it is a file, or else the files under it that are not hidden."""
        with reaching(self.address):
            return [file.removeprefix(f"{self.path()}/") for file in files_at(self.fs, self.path(name), depth)]

    def read(self, name: str) -> bytes | None:
        with reaching(self.address):
            return read_file(self.fs, self.path(name))

    def fetch(self, name: str, folder: Path, only_to_read: bool = False) -> None:
        """Copies a file or a folder to the same name under `folder`."""
        with reaching(self.address):
            for file in self.files(name):
                (folder / file).parent.mkdir(parents=True, exist_ok=True)
                if only_to_read and self.is_local:
                    with suppress(OSError):  # A commit never writes into a file, so a link is as good as a copy.
                        os.link(os.path.realpath(self.path(file)), folder / file)
                if not (folder / file).exists():
                    self.fs.get_file(self.path(file), str(folder / file))

    @contextmanager
    def on_disk(self, name: str) -> Iterator[Path]:
        """A file or a folder as a local path."""
        if self.is_local:
            yield Path(self.path(name))
            return
        with tempfile.TemporaryDirectory() as folder:
            self.fetch(name, Path(folder))
            yield Path(folder, name)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Waits for a commit that is under way, finishes one that was killed, and keeps others out."""
        with reaching(self.address):
            self.scratch.mkdir(parents=True, exist_ok=True)
            with FileLock(self.scratch / ".commit.lock"), self._claim():
                self._commit().finish()
                yield

    def recover(self) -> None:
        """For readers, which write nothing unless a commit is unfinished."""
        with reaching(self.address):
            if self._commit().is_unfinished() and (not self.is_local or os.access(self.scratch, os.W_OK)):
                with self.locked():
                    pass

    def commit(self, changes: Changes) -> None:
        """Makes all the changes or none. The caller holds the lock."""
        self._commit().apply(changes)

    def _commit(self) -> Commit:
        return (LocalCommit if self.is_local else Commit)(self.fs, self.path())

    @contextmanager
    def _claim(self) -> Iterator[None]:
        """Keeps other machines out of a remote store, as the lock on disk keeps out this machine's other runs."""
        if self.is_local:
            yield
            return
        if not self._try_to_claim():
            logger.warning("Waiting for a run on another machine, which is saving to %s.", self.shown())
            while not self._try_to_claim():
                time.sleep(1)
        try:
            yield
        finally:
            self.fs.rm_file(self.path(CLAIM))

    def _try_to_claim(self) -> bool:
        me = f"{platform.node()} {self.scratch}"
        if claim := self.read(CLAIM):
            owner, since = json.loads(claim)
            if owner != me and time.time() - since < CLAIM_SECONDS:
                return False
            self.fs.rm_file(self.path(CLAIM))
        try:
            self.fs.pipe_file(self.path(CLAIM), json.dumps([me, time.time()]).encode(), mode="create")
        except FileExistsError:
            return False
        return True
