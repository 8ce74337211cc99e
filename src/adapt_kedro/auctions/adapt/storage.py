"""A saved Adapt: one safetensors file, which holds its own checksum and cannot run code."""

import hashlib
from pathlib import Path

import numpy as np
import safetensors.numpy

from adapt_kedro.errors import InputError
from adapt_kedro.files.atomic import atomic_write
from adapt_kedro.learning.states import Arrays, State, from_arrays, to_arrays

FORMAT_VERSION = 1
FILE = "adapt.safetensors"


def write(state: State, folder: Path) -> None:
    arrays = to_arrays({"format_version": FORMAT_VERSION, **state})
    with atomic_write(folder / FILE) as file:
        file.write(safetensors.numpy.save({**arrays, "sha256": _checksum(arrays)}))


def read(folder: Path) -> State:
    if not (folder / FILE).is_file():
        raise InputError(f"There is no saved Adapt in {folder}: it has no {FILE}.")
    try:
        arrays = safetensors.numpy.load((folder / FILE).read_bytes())
        if not np.array_equal(arrays.pop("sha256"), _checksum(arrays)):
            raise ValueError("its checksum does not match")
    except (OSError, ValueError, KeyError, safetensors.SafetensorError) as error:
        raise InputError(
            f"The model in {folder} is damaged ({error}). Restore it from a copy, or fit again."
        ) from error
    state = from_arrays(arrays)
    if state["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"The model in {folder} has format version {state['format_version']}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade adapt-kedro, or fit again."
        )
    return state


def _checksum(arrays: Arrays) -> np.ndarray:
    digest = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode() + array.tobytes())
    return np.frombuffer(digest.digest(), np.uint8)
