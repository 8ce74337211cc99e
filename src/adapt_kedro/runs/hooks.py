"""What surrounds every run: a safe console, a check of the parameters' names, progress, and all-or-nothing saving."""

import io
import logging
import sys
from collections.abc import Mapping
from contextvars import ContextVar
from difflib import get_close_matches
from pathlib import Path, PurePosixPath
from typing import Any, cast

from kedro.framework.context import KedroContext
from kedro.framework.hooks import hook_impl
from kedro.framework.project import pipelines
from kedro.io import DataCatalog
from kedro.pipeline import Pipeline
from kedro.pipeline.node import Node

from adapt_kedro.errors import InputError
from adapt_kedro.runs.config import ConfigLoader
from adapt_kedro.runs.publishing import publish
from adapt_kedro.runs.run import Run
from adapt_kedro.runs.work import WorkFolder

MOST_SEEDS = 1000
FOR_PEOPLE = (".html", ".xlsx", ".csv")
# A dataset in memory, by which ParallelRunner's processes learn where the work folder is.
WORK_FOLDER = "work_folder"

logger = logging.getLogger(__name__)

# By the id of their session.
open_runs: dict[str, Run] = {}
# Kedro gives each of these to one hook, and a later one needs it.
_parameters: ContextVar[dict[str, Any]] = ContextVar("parameters")
_work: ContextVar[WorkFolder | None] = ContextVar("work", default=None)


class SafeConsole:
    @hook_impl
    def after_context_created(self) -> None:
        make_console_safe()


def make_console_safe() -> None:
    """A user's text never raises on its way to the console: not as Rich's markup, nor for want of a character."""
    for handler in logging.getLogger().handlers:
        if getattr(handler, "markup", False):
            handler.markup = False  # type: ignore[attr-defined]
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and stream.errors != "backslashreplace":
            stream.reconfigure(errors="backslashreplace")


class ParameterNames:
    """Kedro ignores a parameter that nothing reads, so a misspelt one would silently leave the default in force."""

    @hook_impl
    def after_context_created(self, context: KedroContext) -> None:
        loader = cast(ConfigLoader, context.config_loader)
        parameters = loader["parameters"]
        try:
            defaults = loader.read("parameters", {}, only_base=True)
        except InputError:  # One of them has no value but the run's.
            defaults = parameters
        own = {
            name: value
            for name, value in parameters.items()
            if name not in defaults and _is_users_own(name, defaults, name in loader.runtime_params)
        }
        _check_names(parameters, defaults | own)
        # Kedro validates blocks of parameters, but not one that stands alone.
        if type(seeds := parameters["seeds"]) is not int or not 1 <= seeds <= MOST_SEEDS:
            raise InputError(f"seeds is how many seeds to run: a whole number from 1 to {MOST_SEEDS}, not {seeds}.")


def _is_users_own(name: str, defaults: Mapping[str, Any], is_typed: bool) -> bool:
    """A node of the run reads it or, in a file that other pipelines share, it is like none of ours."""
    if not is_typed and not get_close_matches(str(name), defaults, cutoff=0.8):
        return True
    inputs = {each for pipeline in pipelines.values() for each in pipeline.inputs()}
    return any(f"{each}.".startswith(f"params:{name}.") for each in inputs)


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

    @hook_impl
    def after_context_created(self, context: KedroContext) -> None:
        _parameters.set(context.config_loader["parameters"])

    @hook_impl
    def before_pipeline_run(self, run_params: dict[str, Any], pipeline: Pipeline, catalog: DataCatalog) -> None:
        close_run(run_params["run_id"])
        run = open_runs[run_params["run_id"]] = Run(run_params, pipeline, catalog, _parameters.get())
        run.begin()
        catalog[WORK_FOLDER] = str(run.work.path)

    @hook_impl
    def after_node_run(self, catalog: DataCatalog) -> None:
        _work.set(WorkFolder(Path(catalog.load(WORK_FOLDER))) if WORK_FOLDER in catalog else None)

    @hook_impl
    def after_dataset_saved(self, dataset_name: str) -> None:
        if work := _work.get():
            work.note_saved(dataset_name)

    @hook_impl
    def after_pipeline_run(self, run_params: dict[str, Any]) -> None:
        run = open_runs[run_params["run_id"]]
        saved, removed = publish(run)
        close_run(run_params["run_id"])
        if not saved and run_params["only_missing_outputs"]:
            print("Every result is up to date.")
        folders = {name.rpartition("/")[0].partition("/")[0] for name in saved}
        for folder in sorted(folders.intersection(run_params["pipeline_names"] or ()) or folders):
            print(f"Results are in {run.store.shown(folder)}")
        for name in saved:
            if PurePosixPath(name).suffix in FOR_PEOPLE:
                print(f"  Open {run.store.shown(name)}")
        if removed:
            print(f"Removed, as they came from the earlier results: {', '.join(removed)}")


def close_run(session_id: str) -> None:
    if run := open_runs.pop(session_id, None):
        run.close()
