"""What tells one content of a file, or of a folder, from another."""

import hashlib
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path


def file_checksum(file: Path) -> str:
    status = file.stat()
    return _sha256(file, status.st_ino, status.st_size, status.st_ctime_ns)


def combined(checksums: Iterable[str]) -> str:
    return hashlib.sha256("".join(checksums).encode()).hexdigest()


def folder_checksum(folder: Path) -> str | None:
    """Of the files at the top of `folder` that are not hidden. None if there are none."""
    files = sorted(file for file in folder.glob("[!.]*") if file.is_file())
    return combined(map(file_checksum, files)) if files else None


@lru_cache(1024)
def _sha256(file: Path, *version: int) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
