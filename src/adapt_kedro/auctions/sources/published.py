"""A real site's published files, checked by SHA-256: from a folder of the user's, or downloaded once."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from adapt_kedro.errors import InputError
from adapt_kedro.files.cache import cache_folder


def published_folder(
    digests: Mapping[str, str], parameter: str, given: str | Path | None, url: str, cache_dir: Path | None
) -> Path:
    """A folder that holds the files in `digests`. `parameter` is the one through which a folder is `given`."""
    if given is None:
        return _download(digests, parameter, url, cache_dir)
    folder = Path(given).expanduser()
    for name, digest in digests.items():
        if not (folder / name).is_file():
            raise InputError(f"{folder / name} does not exist. {parameter} must hold {' and '.join(digests)}.")
        if hashlib.sha256((folder / name).read_bytes()).hexdigest() != digest:
            raise InputError(
                f"{folder / name} is not the published file: its SHA-256 differs. Fetch it again, or pass "
                "your own data as --params auctions=FILE."
            )
    return folder


def _download(digests: Mapping[str, str], parameter: str, url: str, cache_dir: Path | None) -> Path:
    import pooch

    folder = cache_dir or cache_folder()
    for name, digest in digests.items():
        address = f"{url.rstrip('/')}/{name}"
        try:
            pooch.retrieve(address, f"sha256:{digest}", fname=name, path=folder)
        except (OSError, ValueError) as error:
            cause = "its SHA-256 is not the published one" if "SHA256" in str(error) else type(error).__name__
            raise InputError(
                f"Could not download {address} ({cause}). Check the connection, or put {' and '.join(digests)} "
                f"in a folder and pass --params {parameter}=FOLDER."
            ) from error
    return Path(folder).expanduser()
