"""What surrounds every run: a safe console, a check of the parameters' names, progress, and all-or-nothing saving."""

import io
import logging
import sys
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from kedro.framework.context import KedroContext
from kedro.framework.hooks import hook_impl
from kedro.framework.project import pipelines
from kedro.io import DataCatalog
from kedro.pipeline import Pipeline
from kedro.pipeline.node import Node

from adapt_kedro.errors import InputError
from adapt_kedro.runs.datasets import Earlier
from adapt_kedro.runs.run import Run

MOST_SEEDS = 1000

logger = logging.getLogger(__name__)

# By the id of their session.
_open_runs: dict[str, Run] = {}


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
        parameters = context.config_loader["parameters"]
        _check_names(parameters, context.config_loader.default_parameters())  # type: ignore[attr-defined]
        # Kedro validates blocks of parameters, but not one that stands alone.
        if type(seeds := parameters["seeds"]) is not int or not 1 <= seeds <= MOST_SEEDS:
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

    @hook_impl
    def before_pipeline_run(self, run_params: dict[str, Any], pipeline: Pipeline, catalog: DataCatalog) -> None:
        whole = sum((pipelines[name] for name in run_params["pipeline_names"] or ["__default__"]), Pipeline([]))
        reuses = run_params["only_missing_outputs"] or len(pipeline.nodes) < len(whole.nodes)
        close_run(run_params["run_id"])
        for name in pipeline.inputs():
            earlier = catalog.get(name)
            if isinstance(earlier, Earlier) and (run_params["only_missing_outputs"] or not earlier.only_when_resuming):
                earlier.value = catalog.load(earlier.dataset) if catalog.exists(earlier.dataset) else None
        _open_runs[run_params["run_id"]] = Run(whole, catalog, reuses)

    @hook_impl
    def after_pipeline_run(self, run_params: dict[str, Any]) -> None:
        try:
            saved, removed = _open_runs[run_params["run_id"]].commit()
        finally:
            close_run(run_params["run_id"])
        if not saved:
            print("Every result is up to date.")
        for folder in sorted({result.store.shown(result.folder) for result in saved}):
            print(f"Results are in {folder}")
        for result in saved:
            if result.is_for_people:
                print(f"  Open {result.store.shown(result.name)}")
        if removed:
            print(f"Removed, as they came from the earlier results: {', '.join(result.name for result in removed)}")

    @hook_impl
    def on_pipeline_error(self, run_params: dict[str, Any]) -> None:
        close_run(run_params["run_id"])


def close_run(session_id: str) -> None:
    """Unlocks a session's folders, and discards what it has not committed."""
    if run := _open_runs.pop(session_id, None):
        run.close()
