"""What surrounds every run: a check of the parameters' names, progress, and all-or-nothing saving."""

import logging
import os
from collections import ChainMap
from collections.abc import Mapping
from contextlib import ExitStack
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout
from kedro.framework.context import KedroContext
from kedro.framework.hooks import hook_impl
from kedro.framework.project import pipelines
from kedro.io import DataCatalog
from kedro.pipeline import Pipeline
from kedro.pipeline.node import Node

from adapt_kedro.errors import InputError
from adapt_kedro.runs.datasets import CsvDataset, PageDataset, StagedFile
from adapt_kedro.runs.lineage import lineages

MOST_SEEDS = 1000

logger = logging.getLogger(__name__)


class ParameterNames:
    """Kedro ignores a parameter that nothing reads, so a misspelt one would silently leave the default in force."""

    @hook_impl
    def after_context_created(self, context: KedroContext) -> None:
        loader = context.config_loader
        # Not through a second Kedro loader, which would take over the process's `globals` resolver.
        defaults = (yaml.safe_load(file.read_bytes()) for file in Path(loader.conf_source).glob("base/parameters*.yml"))
        _check_names(loader["parameters"], ChainMap(*defaults))
        # Kedro validates blocks of parameters, but not one that stands alone.
        if type(seeds := loader["parameters"]["seeds"]) is not int or not 1 <= seeds <= MOST_SEEDS:
            raise InputError(f"seeds is how many seeds to run: a whole number from 1 to {MOST_SEEDS}, not {seeds}.")


def _check_names(given: Mapping[str, Any], known: Mapping[str, Any], prefix: str = "") -> None:
    for name, value in given.items():
        if name not in known:
            close = get_close_matches(str(name), known, n=1)
            advice = f"Did you mean {prefix}{close[0]}?" if close else f"Choose from: {', '.join(sorted(known))}."
            raise InputError(f"There is no parameter {prefix}{name}. {advice}")
        # An empty default is a mapping whose keys are the user's own.
        if isinstance(value, Mapping) and isinstance(known[name], Mapping) and known[name]:
            _check_names(value, known[name], f"{prefix}{name}.")


class Progress:
    @hook_impl
    def before_node_run(self, node: Node) -> None:
        logger.info("Running %s", node.name)


class AllOrNothing:
    """A run's files replace the earlier ones together, once its last node has succeeded."""

    def __init__(self) -> None:
        self._outputs: list[StagedFile] = []
        self._cleanup = ExitStack()

    @hook_impl
    def before_pipeline_run(self, run_params: dict[str, Any], pipeline: Pipeline, catalog: DataCatalog) -> None:
        whole = sum((pipelines[name] for name in run_params["pipeline_names"] or ["__default__"]), Pipeline([]))
        digests = lineages(whole, catalog)
        files = {name: file for name in digests if isinstance(file := catalog.get(name), StagedFile)}
        self._outputs = [file for name, file in sorted(files.items()) if name in pipeline.all_outputs()]
        with ExitStack() as cleanup:
            for folder in {file.path.parent for file in files.values()}:
                cleanup.enter_context(_lock(folder))
            for name, file in files.items():
                file.discard()  # what a killed run left
                file.lineage = digests[name]
                cleanup.callback(setattr, file, "lineage", None)
                cleanup.callback(file.discard)
            self._cleanup = cleanup.pop_all()

    @hook_impl
    def after_pipeline_run(self) -> None:
        with self._cleanup:
            saved = [file for file in self._outputs if file.commit()]
        for folder in sorted({file.path.parent for file in saved}):
            print(f"Results are in {_shown(folder)}")
        for file in saved:
            if isinstance(file, CsvDataset | PageDataset):
                print(f"  Open {_shown(file.path)}")

    @hook_impl
    def on_pipeline_error(self) -> None:
        self._cleanup.close()


def _lock(folder: Path) -> Any:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        return FileLock(folder / ".lock").acquire(timeout=0)
    except Timeout as error:
        raise InputError(f"Another run is writing to {folder}. Wait for it, or give another data_dir.") from error
    except OSError as error:
        raise InputError(f"Cannot write to {folder} ({error.strerror}). Give another data_dir.") from error


def _shown(path: Path) -> str:
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)
