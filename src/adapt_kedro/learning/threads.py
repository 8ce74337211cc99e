"""How torch uses the cores of one process. Results never depend on their number."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

import torch

Result = TypeVar("Result")


@contextmanager
def one_thread() -> Iterator[None]:
    """Our tensors are too small to gain from threads, and their number would change the rounding."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def map_chunks(function: Callable[..., Result], chunks: Sequence[tuple[Any, ...]]) -> list[Result]:
    """`[function(*chunk) for chunk in chunks]`, with torch's threads each taking whole chunks."""
    threads = torch.get_num_threads()
    with one_thread(), ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,)) as pool:
        return list((pool.map if min(threads, len(chunks)) > 1 else map)(lambda chunk: function(*chunk), chunks))
