"""Code from outside the package, which a user names by its import path."""

import inspect
import pkgutil
from collections.abc import Callable
from typing import Any

from adapt_kedro.errors import InputError


def is_import_path(name: str) -> bool:
    return "." in name and all(part.isidentifier() for part in name.split("."))


def imported(path: str) -> Any:
    """Only for a path that the user has typed: never for one that was read from a data file or a saved model."""
    module, _, name = path.rpartition(".")
    try:
        return pkgutil.resolve_name(f"{module}:{name}")
    except (ImportError, AttributeError) as error:
        raise InputError(
            f"Could not import {path} ({error}). A module of your own goes in the working folder or in src/."
        ) from error


def first_line(described: Any) -> str:
    """Of its own docstring, not of one that it inherits."""
    return inspect.cleandoc(described.__doc__ or "").partition("\n")[0]


def names_argument(function: Callable[..., Any], name: str) -> bool:
    return name in inspect.signature(function).parameters


def call_with(function: Callable[..., Any], *arguments: Any, **offered: Any) -> Any:
    """It gets those of the `offered` arguments that its signature names."""
    return function(*arguments, **{name: value for name, value in offered.items() if names_argument(function, name)})
