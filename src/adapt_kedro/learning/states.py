"""A fitted model's state as named arrays, which safetensors stores without pickle."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

# Nested dictionaries, whose leaves are arrays or anything that JSON holds.
State = dict[str, Any]
Arrays = dict[str, np.ndarray]
OUTLINE, ARRAY = "outline", "__array__"


def to_arrays(state: State) -> Arrays:
    """Each array under its path, and all the rest as the bytes of one JSON text."""
    arrays = {}

    def outline(value: Any, path: str) -> Any:
        if isinstance(value, Mapping):
            return {name: outline(part, f"{path}/{name}") for name, part in value.items()}
        if isinstance(value, np.ndarray):
            arrays[path] = np.array(value, order="C")
            return {ARRAY: path}
        return value

    text = json.dumps(outline(state, ""))
    return {OUTLINE: np.frombuffer(text.encode(), np.uint8), **arrays}


def from_arrays(arrays: Arrays) -> State:
    return json.loads(
        arrays[OUTLINE].tobytes(), object_hook=lambda part: arrays[part[ARRAY]] if ARRAY in part else part
    )
