"""The folder, local or remote, that holds an environment's results: its locks, and whole reads and writes."""

import hashlib
import json
import os
import platform
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout
from fsspec import AbstractFileSystem

from adapt_kedro.errors import InputError
from adapt_kedro.files.cache import cache_folder
from adapt_kedro.runs.addresses import Credentials, connect, protocol_of, reaching, shown
from adapt_kedro.runs.commit import Changes, Commit, LocalCommit

# No commit takes this long, so an older claim by another machine is a killed run's.
CLAIM_SECONDS = 600
# As in train/model/model.json. data_dir may hold much else, which is not searched.
DEEPEST = 3


@dataclass(frozen=True)
class Store:
    """Names are paths under `address`, such as forecast/report.html."""

    address: str
    credentials: Credentials = field(default=None, compare=False, repr=False)

    @property
    def is_local(self) -> bool:
        return protocol_of(self.address) == "file"

    @property
    def fs(self) -> AbstractFileSystem:
        return connect(self.address, self.credentials)[0]

    def path(self, name: str = "") -> str:
        return f"{connect(self.address, self.credentials)[1]}/{name}".rstrip("/")

    def shown(self, name: str = "") -> str:
        return shown(f"{self.address}/{name}".rstrip("/"))

    def files(self, name: str) -> list[str]:
        """`name` if it is a file, or else the files under it that are not hidden."""
        if self.fs.isfile(path := self.path(name)):
            return [name]
        found = self.fs.find(path, maxdepth=DEEPEST)
        inner = (file[len(path) + 1 :] for file in found if not self.is_local or Path(file).is_file())
        return [f"{name}/{each}".lstrip("/") for each in inner if "/." not in f"/{each}"]

    def read(self, name: str) -> bytes | None:
        return self.fs.cat_file(self.path(name)) if self.fs.isfile(self.path(name)) else None

    @contextmanager
    def on_disk(self, name: str) -> Iterator[Path]:
        """A file or a folder as a local path."""
        if self.is_local:
            yield Path(self.path(name))
            return
        with tempfile.TemporaryDirectory() as folder:
            with reaching(self.address):
                for file in self.files(name):
                    Path(folder, file).parent.mkdir(parents=True, exist_ok=True)
                    self.fs.get_file(self.path(file), str(Path(folder, file)))
            yield Path(folder, name)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Waits for a commit that is under way on this machine, and finishes one that was killed."""
        with ExitStack() as held:
            with reaching(self.address):
                lock = self._locks() / ".commit.lock"
                if lock.exists() and os.access(lock, os.W_OK):
                    held.enter_context(FileLock(lock))
                    self._finish()
                elif not self.is_local:
                    self._finish()
            yield

    @contextmanager
    def writing(self, folder: str) -> Iterator[Path]:
        """Locks one pipeline's folder, and gives an empty local folder for its files until they are committed."""
        locks = self._locks() / folder
        with ExitStack() as held:
            try:
                locks.mkdir(parents=True, exist_ok=True)
                held.enter_context(FileLock(locks / ".lock", thread_local=False).acquire(timeout=0))
                shutil.rmtree(pending := locks / ".pending", ignore_errors=True)  # what a killed run left
                held.callback(shutil.rmtree, pending, ignore_errors=True)
                pending.mkdir()
            except Timeout as error:
                raise InputError(
                    f"Another run is writing to {self.shown(folder)}. Wait for it, or give another data_dir."
                ) from error
            except OSError as error:
                raise InputError(
                    f"Cannot write to {self.shown(folder)} ({error.strerror}). Give another data_dir."
                ) from error
            self.commit(dict)  # A store that cannot be written fails now, not after the work.
            yield pending

    def commit(self, changes: Callable[[], Changes]) -> None:
        """Makes all the changes or none. They are worked out under the lock, from what is stored then."""
        with reaching(self.address), FileLock(self._locks() / ".commit.lock"), self._claim():
            self._commit().finish()
            if planned := changes():
                self._commit().apply(planned)

    def _finish(self) -> None:
        if self._commit().is_unfinished():
            with self._claim():
                self._commit().finish()

    def _commit(self) -> Commit:
        return (LocalCommit if self.is_local else Commit)(self.fs, self.path())

    def _locks(self) -> Path:
        """The folder for locks and pending files, which need a disk."""
        if self.is_local:
            return Path(self.path())
        return cache_folder() / "stores" / hashlib.sha256(self.address.encode()).hexdigest()[:16]

    @contextmanager
    def _claim(self) -> Iterator[None]:
        """Keeps other machines out of a remote store's commit. A lock on disk keeps this machine's runs out."""
        if self.is_local:
            yield
            return
        path, me = self.path(".commit.claim"), f"{platform.node()} {self._locks()}"
        refusal = InputError(f"A run on another machine is saving to {self.shown()}. Try again in a few minutes.")
        if claim := self.read(".commit.claim"):
            owner, since = json.loads(claim)
            if owner != me and time.time() - since < CLAIM_SECONDS:
                raise refusal
            self.fs.rm_file(path)
        try:
            self.fs.pipe_file(path, json.dumps([me, time.time()]).encode(), mode="create")
        except FileExistsError:
            raise refusal from None
        try:
            yield
        finally:
            self.fs.rm_file(path)
