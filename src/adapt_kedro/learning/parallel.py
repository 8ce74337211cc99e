"""The one map that all independent fits go through."""

import logging
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from joblib import Parallel, cpu_count, delayed, parallel_config
from joblib.externals.loky.process_executor import TerminatedWorkerError
from pydantic import PositiveInt
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from adapt_kedro.errors import InputError
from adapt_kedro.learning.options import Options

Result = TypeVar("Result")

# Each worker holds its own copy of torch, and a run has too few fits to repay more of them.
DEFAULT_MOST_WORKERS = 8

# loky replaces a worker that has grown, as by importing torch, between two tasks. Nothing is lost.
warnings.filterwarnings("ignore", "A worker stopped while some jobs were given", UserWarning)


class Compute(Options):
    """Where fits run: `workers` local processes, or the Dask cluster at `scheduler`."""

    workers: PositiveInt | None = None
    scheduler: str | None = None


def parallel_map(
    function: Callable[..., Result], tasks: Sequence[tuple[Any, ...]], compute: Compute, label: str
) -> list[Result]:
    """`[function(*task) for task in tasks]`, with a progress bar."""
    if not tasks:
        return []
    with _backend(compute):
        calls = (delayed(_on_one_thread)(function, task) for task in tasks)
        results = Parallel(return_as="generator", batch_size=1)(calls)
        is_quiet, seconds = logging.getLogger("adapt_kedro").level > logging.INFO, 1 if sys.stderr.isatty() else 15
        return list(tqdm(results, desc=label, total=len(tasks), mininterval=seconds, ncols=90, disable=is_quiet))


def _on_one_thread(function: Callable[..., Result], task: tuple[Any, ...]) -> Result:
    # The number of threads changes the order of sums, so results would depend on where a task ran.
    with threadpool_limits(1):
        return function(*task)


@contextmanager
def _backend(compute: Compute) -> Iterator[None]:
    if compute.scheduler is None:
        workers = compute.workers or min(cpu_count(), DEFAULT_MOST_WORKERS)
        try:
            with parallel_config("loky", n_jobs=workers):
                yield
        except TerminatedWorkerError as error:
            raise InputError(
                "A worker process was killed, most often because memory ran out. No result was changed. Run again "
                f"with fewer workers: --params compute.workers={max(1, workers // 2)}"
            ) from error
        return
    try:
        from distributed import Client, KilledWorker

        client = Client(compute.scheduler, timeout=10)
    except ImportError as error:
        raise InputError('compute.scheduler needs Dask. Install the extra: pip install ".[dask]"') from error
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {compute.scheduler}. Start one, or leave compute.scheduler unset."
        ) from error
    # Scattered data dies with its worker, whereas arguments sent with a task let the scheduler run it again.
    try:
        with client, parallel_config("dask", n_jobs=-1):
            yield
    except KilledWorker as error:
        raise InputError(
            "A task killed every Dask worker that tried it, most often because memory ran out. No result was changed. "
            "Give each worker more memory, and run again."
        ) from error
