"""A saved PriceForecaster: one safetensors file, which cannot run code. Its games are in it as parquet."""

import hashlib
import io
import json
from typing import NamedTuple

import numpy as np
import pandas as pd
import safetensors.numpy
from safetensors import SafetensorError

from adapt_kedro.errors import InputError
from adapt_kedro.supply_chain.forecaster.adaptation import Adapted
from adapt_kedro.supply_chain.forecaster.games import GameLog

FILE_NAME = "price_forecaster.safetensors"
# A change to the inputs of `prediction/examples.py` or to the signs of `spread.py` needs a new version. A file of an
# earlier one is fitted again on its stored games.
FORMAT_VERSION = 2


class Saved(NamedTuple):
    seed: int
    games: list[GameLog]
    # None in a file of an earlier version.
    adapted: Adapted | None


def encode(seed: int, games: list[GameLog], adapted: Adapted) -> bytes:
    description = {"format_version": FORMAT_VERSION, "seed": seed, "games": len(games)}
    blobs = {"description": json.dumps(description).encode()}
    for at, game in enumerate(games):
        for name, table in (("prices", game.prices), ("requests", game.requests)):
            blobs[f"games/{at}/{name}"] = table.to_parquet(index=False, compression="zstd")
    arrays = {name: np.ascontiguousarray(each) for name, each in adapted.to_arrays().items()}
    arrays |= {name: np.frombuffer(blob, np.uint8) for name, blob in blobs.items()}
    return safetensors.numpy.save(arrays | {"sha256": np.frombuffer(_checksum(arrays), np.uint8)})


def decode(content: bytes, source: str) -> Saved:
    try:
        arrays = safetensors.numpy.load(content)
        if arrays.pop("sha256").tobytes() != _checksum(arrays):
            raise ValueError("its checksum does not match")
    except (SafetensorError, KeyError, ValueError) as error:
        raise InputError(f"{source} is damaged ({error}). Restore it from a copy, or fit again.") from error
    description = json.loads(arrays["description"].tobytes())
    if description["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{source} has format version {description['format_version']}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade adapt-kedro, or fit again."
        )
    games = [
        GameLog(
            *(pd.read_parquet(io.BytesIO(arrays[f"games/{at}/{name}"].tobytes())) for name in ("prices", "requests"))
        )
        for at in range(description["games"])
    ]
    is_current = description["format_version"] == FORMAT_VERSION
    return Saved(description["seed"], games, Adapted.from_arrays(arrays) if is_current else None)


def _checksum(arrays: dict[str, np.ndarray]) -> bytes:
    digest = hashlib.sha256()
    for name, values in sorted(arrays.items()):
        digest.update(f"{name} {values.dtype} {values.shape}".encode() + values.tobytes())
    return digest.digest()
