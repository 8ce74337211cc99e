"""Where to keep what can be made or fetched again."""

import atexit
import os
import shutil
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    """The user's cache folder or, for a user who has none, one that lasts as long as the process."""
    with suppress(OSError, RuntimeError):
        folder = user_cache_path("adapt-kedro", appauthor=False, ensure_exists=True)
        if folder.is_absolute() and os.access(folder, os.W_OK):
            return folder
    return _temporary_folder()


@cache
def _temporary_folder() -> Path:
    folder = Path(tempfile.mkdtemp(prefix="adapt-kedro-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
