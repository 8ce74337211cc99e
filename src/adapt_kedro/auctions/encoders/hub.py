"""Where encoders come from, and what tells one from another."""

import os
from contextlib import suppress
from pathlib import Path

from adapt_kedro.files.cache import cache_folder

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"

# The hub's client reads this on import.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


def hub_cache() -> str | None:
    """A folder for a user who cannot have Hugging Face's own cache, and otherwise None."""
    from huggingface_hub.constants import HF_HUB_CACHE

    if Path(HF_HUB_CACHE).parts[0] != "~":
        with suppress(OSError):
            Path(HF_HUB_CACHE).mkdir(parents=True, exist_ok=True)
            return None
    return str(cache_folder() / "hub")


def identity(encoder: str) -> str | None:
    """Text that changes whenever the encoder's files do. None if they are not on disk yet."""
    if encoder == DEFAULT_ENCODER:
        return DEFAULT_REVISION
    if (folder := Path(encoder).expanduser()).is_dir():
        files = sorted(file.resolve() for pattern in ("*", "*/*") for file in folder.glob(pattern) if file.is_file())
        return repr([(str(file), file.stat().st_size, file.stat().st_ctime_ns) for file in files])
    from huggingface_hub import try_to_load_from_cache

    with suppress(ValueError):
        # The path names the revision.
        if isinstance(path := try_to_load_from_cache(encoder, "config.json", cache_dir=hub_cache()), str):
            return path
    return None
