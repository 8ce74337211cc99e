"""Compiles the inner loops with numba, and keeps the machine code between runs wherever it can be kept."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from numba import njit

# Machine code holds the constants and the functions that it uses, from any of these.
SOURCES = ("rules.py", "market/*.py", "agents/*.py", "prediction/*.py")


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit(**options)`, with a cache that cannot go stale and need not be writable."""

    def compile_lazily(function: Callable[..., Any]) -> Any:
        # numba watches only the function's own file, but it names the cached code after the function.
        function.__qualname__ += f"_{_digest_of_sources()}"
        try:
            return njit(cache=True, **options)(function)
        except RuntimeError:
            # numba found no folder to write to, so each process compiles for itself.
            return njit(**options)(function)

    return compile_lazily


@cache
def _digest_of_sources() -> str:
    paths = sorted(path for pattern in SOURCES for path in Path(__file__).parent.glob(pattern))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:12]
