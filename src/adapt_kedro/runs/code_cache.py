"""Remembers the digest of each node's code, as following its names takes a third as long as a whole forecast."""

import hashlib
import inspect
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from adapt_kedro.errors import InputError
from adapt_kedro.files.atomic import atomic_write
from adapt_kedro.files.cache import cache_folder
from adapt_kedro.learning import reach
from adapt_kedro.learning.fingerprint import fingerprint


def code_digest(function: Any) -> str:
    if not (inspect.isfunction(function) or inspect.ismethod(function)):
        return fingerprint(function)
    key = f"{inspect.getfile(inspect.unwrap(function))} {function.__qualname__}"
    note = cache_folder() / "code" / hashlib.sha256(key.encode()).hexdigest()
    with suppress(OSError, ValueError):
        digest, states = json.loads(note.read_bytes())
        if all(_state(Path(file)) == state for file, state in states.items()):
            return digest
    digest, files = reach.reach(function)
    states = {str(file): _state(file) for file in {*files, Path(reach.__file__)}}
    with suppress(InputError), atomic_write(note) as content:
        content.write(json.dumps([digest, states]).encode())
    return digest


def _state(file: Path) -> list[int]:
    status = file.stat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
