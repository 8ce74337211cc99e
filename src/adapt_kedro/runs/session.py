"""A Kedro session in which a user's mistake ends with its message alone, and the Python call that runs one."""

import errno
import logging
from collections.abc import Iterable, Mapping
from functools import reduce
from importlib.resources import files
from operator import getitem
from typing import Any

import click
from kedro.config import MissingConfigException
from kedro.framework import project
from kedro.framework.session import KedroSession
from kedro.framework.session.store import BaseSessionStore
from kedro.pipeline import Pipeline
from kedro.runner import SequentialRunner
from kedro.validation.exceptions import ParameterValidationError
from kedro.validation.type_extractor import TypeExtractor
from pydantic import TypeAdapter, ValidationError

from adapt_kedro.errors import InputError
from adapt_kedro.learning.options import describe_faults
from adapt_kedro.runs.hooks import close_run, open_runs
from adapt_kedro.runs.parameters import literal, nested
from adapt_kedro.storage.addresses import is_local, local_path

DEFAULT_PIPELINE = "domain_shift"
# These log every load and save, repeat each error, and warn when the working folder is in no project.
CHATTY = ("kedro.io", "kedro.pipeline", "kedro.runner", "kedro.validation", "kedro_viz.integrations.kedro")
SELECTIONS = ("tags", "node_names", "from_nodes", "to_nodes", "from_inputs", "to_outputs")
MISTAKES = (InputError, ParameterValidationError, MissingConfigException)
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

logger = logging.getLogger(__name__)


class RefusedRun(click.ClickException, InputError):
    """Click prints this one without a traceback and exits with status 1."""


def find_mistake(error: BaseException | None) -> BaseException | None:
    """What the user can mend behind `error`, if anything. Kedro wraps what a dataset raises, more than once."""
    while error and not isinstance(error, MISTAKES):
        if isinstance(error, OSError) and error.errno in NO_ROOM:
            return InputError(f"There is no room to write ({error.strerror}). The earlier results are kept.")
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    return error


class Session(KedroSession):
    def run(self, pipeline_name: str | None = None, pipeline_names: list[str] | None = None, **options: Any) -> Any:  # type: ignore[override]
        for chatty in CHATTY:
            logging.getLogger(chatty).setLevel(logging.CRITICAL)
        # By its own name, since for __default__ Kedro imports every pipeline.
        asked = [pipeline_name] if pipeline_name else pipeline_names or ["__default__"]
        names = sorted({DEFAULT_PIPELINE if name == "__default__" else name for name in asked})
        _check_selection(names, options)
        try:
            return super().run(pipeline_names=names, **options)
        except Exception as error:
            run, cause = open_runs.get(self.session_id), find_mistake(error)
            if cause is None:
                if run and run.work.records():
                    logger.warning("The nodes that finished are kept. To resume, add --only-missing-outputs.")
                raise
            faults = self._faults(names) if isinstance(cause, ParameterValidationError) else []
            message = "\n".join(faults) or str(cause)
            raise RefusedRun(run.as_published(message) if run else message) from error
        finally:
            close_run(self.session_id)  # Kedro calls no hook on Ctrl-C.

    def _faults(self, names: list[str]) -> list[str]:
        """Kedro keeps only the text of pydantic's errors, which is written for programmers."""
        parameters, faults = self.load_context().config_loader["parameters"], []
        kinds = TypeExtractor({name: project.pipelines[name] for name in names}).extract_types_from_pipelines()
        for name, kind in kinds.items():
            try:
                TypeAdapter(kind).validate_python(reduce(getitem, name.split("."), parameters))
            except ValidationError as error:
                faults += describe_faults(error, name)
        return faults


def _check_selection(names: list[str], options: dict[str, Any]) -> None:
    """Kedro's messages name what is not there, but come with a traceback."""
    folders = {each.name for each in files("adapt_kedro.pipelines").iterdir() if (each / "__init__.py").is_file()}
    # A name without a folder may have been added to the registry by hand.
    project.pipelines.set_requested(names if folders.issuperset(names) else None)
    if unknown := [name for name in names if name not in project.pipelines]:
        choices = ", ".join(sorted(project.pipelines.keys() - {"__default__"}))
        raise RefusedRun(f"There is no pipeline {unknown[0]}. Choose from: {choices}.")
    try:
        whole = sum((project.pipelines[name] for name in names), Pipeline([]))
    except Exception as error:  # Kedro's errors of wiring share no base class
        raise RefusedRun(f"{' and '.join(names)} cannot run together. {error}") from error
    try:
        whole.filter(node_namespaces=options.get("namespaces"), **{name: options.get(name) for name in SELECTIONS})
    except ValueError as error:
        nodes, tags = (node.name for node in whole.nodes), sorted({tag for node in whole.nodes for tag in node.tags})
        listed = f" The nodes are: {', '.join(nodes)}. Their tags are: {', '.join(tags) or 'none'}."
        raise RefusedRun(f"{str(error).rstrip('.')}.{listed if whole.nodes else ''}") from error


class SessionStore(BaseSessionStore):
    """Saved when any session closes, which ends the run of a plain KedroSession too."""

    def save(self) -> None:
        close_run(self["session_id"])


def run_pipelines(
    names: str | Iterable[str], parameters: Mapping[str, Any] | None = None, env: str | None = None, **options: Any
) -> None:
    """Runs pipelines as `adapt-kedro --pipelines=` does, from any folder.

    `parameters` are taken exactly, and their keys may be dotted. `options` are those of `KedroSession.run`.
    """
    if project.PACKAGE_NAME != "adapt_kedro":
        project.configure_project("adapt_kedro")
    given = nested(parameters or {})
    # From the working folder, as for `open_catalog`. Kedro would start from the top of the project.
    if (address := given.get("data_dir")) and isinstance(address, str) and is_local(address):
        given["data_dir"] = str(local_path(address).absolute())
    session = Session.create(env=env, runtime_params=literal(given))
    with session:
        options.setdefault("runner", SequentialRunner())  # kedro-viz follows a run only if it is told
        session.run(pipeline_names=names.split(",") if isinstance(names, str) else list(names), **options)
