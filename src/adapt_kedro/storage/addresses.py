"""Local paths and fsspec addresses, such as s3://bucket/key."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import fsspec

from adapt_kedro.errors import InputError

Credentials = dict[str, Any] | None

_SCHEME = r"[A-Za-z][A-Za-z0-9+.-]+"
# Up to the last @, as a password may hold any character.
_USER = re.compile(r"(?<=://)(?:[^/]*:.*|[^/]*)@")


def protocol_of(address: str) -> str:
    """The last one of a chain such as simplecache::s3://bucket. A colon alone belongs to a local name."""
    if re.match(rf"(?:{_SCHEME}::)*{_SCHEME}://", address) is None:
        return "file"
    return re.findall(rf"(?:^|::)({_SCHEME})://", address)[-1].lower()


def is_chained(address: str) -> bool:
    return "://" in address and re.match(rf"{_SCHEME}::|.*::{_SCHEME}://", address) is not None


def is_local(address: str) -> bool:
    return protocol_of(address) == "file" and not is_chained(address)


def local_path(address: str) -> Path:
    return Path(address.removeprefix("file://")).expanduser()


def connect(address: str, credentials: Credentials) -> tuple[fsspec.AbstractFileSystem, str]:
    """The file system, and the path on it."""
    if is_local(address):
        return fsspec.filesystem("file", auto_mkdir=True), local_path(address).absolute().as_posix()
    # Another run may change the files, so no listing is remembered.
    options = {"use_listings_cache": False, **(credentials or {})}
    try:
        return fsspec.url_to_fs(address, **({protocol_of(address): options} if is_chained(address) else options))
    except (ImportError, ValueError, TypeError) as error:
        raise InputError(f"{shown(address)} cannot be opened ({_cause(error, address)}). Check the address.") from None


def shown(address: str) -> str:
    """An address for messages and tables: short if it is in the working folder, and with no password or token."""
    if is_local(address):
        path = local_path(address)
        return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
    return _USER.sub("", address).partition("?")[0]


def files_at(fs: fsspec.AbstractFileSystem, path: str, depth: int = 99, hidden: bool = False) -> list[str]:
    """`path` if it is a file, or else the files under it, sorted.

    Only "not found" means that there are none. fsspec's own `isfile`, `exists` and `find` say so on any error.
    """
    try:
        if fs.info(path)["type"] != "directory":
            return [path]
        entries = {entry["name"].rstrip("/"): entry["type"] for entry in fs.ls(path, detail=True)}
    except (FileNotFoundError, NotADirectoryError):
        return []
    files = []
    for name, kind in sorted(entries.items()):
        if name == path or (name.rpartition("/")[2].startswith(".") and not hidden):
            continue
        if kind != "directory":
            files.append(name)
        elif depth > 1:
            files += files_at(fs, name, depth - 1, hidden)
    return files


def read_file(fs: fsspec.AbstractFileSystem, path: str) -> bytes | None:
    try:
        return fs.cat_file(path)
    except (FileNotFoundError, NotADirectoryError):
        return None


@contextmanager
def reaching(address: str) -> Iterator[None]:
    """Turns a file system's failure into a message."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # the clients of object stores share no base class
        if not is_local(address):
            if isinstance(error, FileNotFoundError):
                raise InputError(f"{shown(address)} does not exist. Check the address.") from None
            raise InputError(
                f"{shown(address)} cannot be used ({_cause(error, address)}). Check the address, the connection, and "
                f"the entry {protocol_of(address)} in conf/local/credentials.yml."
            ) from None
        if isinstance(error, OSError):
            raise InputError(
                f"Cannot use {shown(str(error.filename or address))} ({error.strerror}). Check it, or give another."
            ) from error
        raise


def _cause(error: Exception, address: str) -> str:
    """A client may quote any part of the address, so its words are left out where that holds a secret."""
    words = str(error).partition("\n")[0] if shown(address) == address else ""
    return words or type(error).__name__
