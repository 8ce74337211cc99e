"""Local paths and fsspec addresses, such as s3://bucket/key."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import fsspec

from adapt_kedro.errors import InputError

Credentials = dict[str, Any] | None


def protocol_of(address: str) -> str:
    """By Kedro's rule, under which a colon alone belongs to a local name."""
    match = re.match(r"([A-Za-z0-9]{2,})://", address)
    return match[1].lower() if match else "file"


def local_path(address: str) -> Path:
    return Path(address.removeprefix("file://")).expanduser()


def connect(address: str, credentials: Credentials) -> tuple[fsspec.AbstractFileSystem, str]:
    """The file system, and the path on it."""
    if protocol_of(address) == "file":
        return fsspec.filesystem("file", auto_mkdir=True), local_path(address).absolute().as_posix()
    try:
        # Another run may change the files, so no listing is remembered.
        return fsspec.url_to_fs(address, **{"use_listings_cache": False, **(credentials or {})})
    except (ImportError, ValueError, TypeError) as error:
        raise InputError(f"{shown(address)} cannot be opened: {error}.") from error


def shown(address: str) -> str:
    """An address for messages and tables: short if it is in the working folder, and with no password or token."""
    if protocol_of(address) == "file":
        path = local_path(address)
        return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
    parts = urlsplit(address)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


@contextmanager
def reaching(address: str) -> Iterator[None]:
    """Turns a file system's failure into a message."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # the clients of object stores share no base class
        if protocol_of(address) != "file":
            if isinstance(error, FileNotFoundError):
                raise InputError(f"{shown(address)} does not exist. Check the address.") from error
            cause = str(error).replace(address, shown(address)).partition("\n")[0] or type(error).__name__
            raise InputError(
                f"{shown(address)} cannot be used ({cause}). Check the address, the connection, and the entry "
                f"{protocol_of(address)} in conf/local/credentials.yml."
            ) from error
        if isinstance(error, OSError):
            raise InputError(
                f"Cannot use {shown(str(error.filename or address))} ({error.strerror}). Check it, or give another."
            ) from error
        raise
