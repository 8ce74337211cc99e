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
    """ADAPT_KEDRO_CACHE, or the user's cache folder or, where there is none, one that ends with the process."""
    with suppress(OSError, RuntimeError):
        folder = Path(os.environ.get("ADAPT_KEDRO_CACHE") or user_cache_path("adapt-kedro", appauthor=False))
        (folder := folder.expanduser()).mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    return _temporary_folder()


@cache
def _temporary_folder() -> Path:
    folder = Path(tempfile.mkdtemp(prefix="adapt-kedro-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
