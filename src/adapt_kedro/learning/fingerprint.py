"""A digest of a value that is the same in every process, and changes when the value does."""

import hashlib
import inspect
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel

from adapt_kedro.learning.reach import reach


def fingerprint(value: Any) -> str:
    """Of tables, arrays, settings, plain values, and functions or classes with all the code that they can reach."""
    return hashlib.sha256(repr(_plain(value)).encode()).hexdigest()


def _plain(value: Any) -> Any:
    if isinstance(value, pd.DataFrame):
        # A list or a mapping in a cell cannot be hashed, but its text can.
        table = value.astype(dict.fromkeys(value.columns[value.dtypes.eq(object)], str))
        return list(value.columns), _plain(pd.util.hash_pandas_object(table).to_numpy())
    if isinstance(value, pd.Series):
        return _plain(value.to_frame())
    if isinstance(value, np.ndarray):
        content = repr(value.tolist()).encode() if value.dtype == object else value.tobytes()
        return value.shape, str(value.dtype), hashlib.sha256(content).hexdigest()
    if isinstance(value, partial):
        return _plain([value.func, value.args, value.keywords])
    if inspect.isclass(value) or inspect.isroutine(value):
        return reach(value).digest
    if isinstance(value, BaseModel):
        return _plain(dict(value))
    if is_dataclass(value):
        return _plain({field.name: getattr(value, field.name) for field in fields(value)})
    if isinstance(value, Mapping):
        return sorted((repr(key), _plain(each)) for key, each in value.items())
    if isinstance(value, set | frozenset):
        return sorted(repr(_plain(each)) for each in value)
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if type(value).__repr__ is object.__repr__:  # which gives only its address in memory
        return _plain([type(value), getattr(value, "__dict__", {})])
    return value
