"""A Kedro session in which a user's mistake ends with its message alone, and the Python call that runs one."""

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
from adapt_kedro.runs.addresses import local_path, protocol_of
from adapt_kedro.runs.hooks import close_run
from adapt_kedro.runs.parameters import nested

DEFAULT_PIPELINE = "domain_shift"
# These log every load and save, repeat each error, advise resuming from files that a failed run discards, and warn
# when the working folder is in no project.
CHATTY = ("kedro.io", "kedro.pipeline", "kedro.runner", "kedro.validation", "kedro_viz.integrations.kedro")
SELECTIONS = ("tags", "node_names", "from_nodes", "to_nodes", "from_inputs", "to_outputs")
MISTAKES = (InputError, ParameterValidationError, MissingConfigException)


class RefusedRun(click.ClickException, InputError):
    """Click prints this one without a traceback and exits with status 1."""


def find_mistake(error: BaseException | None) -> BaseException | None:
    """The user's mistake behind `error`, if there is one. Kedro wraps what a dataset raises, more than once."""
    while error and not isinstance(error, MISTAKES):
        error = error.__cause__
    return error


class Session(KedroSession):
    def run(self, pipeline_name: str | None = None, pipeline_names: list[str] | None = None, **options: Any) -> Any:  # type: ignore[override]
        for chatty in CHATTY:
            logging.getLogger(chatty).setLevel(logging.CRITICAL)
        # By its own name, since for __default__ Kedro imports every pipeline.
        asked = [pipeline_name] if pipeline_name else pipeline_names or ["__default__"]
        names = sorted({DEFAULT_PIPELINE if name == "__default__" else name for name in asked})
        folders = files("adapt_kedro.pipelines").iterdir()
        known = sorted(folder.name for folder in folders if (folder / "__init__.py").is_file())
        for name in names:
            if name not in known:
                raise RefusedRun(f"There is no pipeline {name}. Choose from: {', '.join(known)}.")
        project.pipelines.set_requested(names)
        _check_selection(names, options)
        try:
            return super().run(pipeline_names=names, **options)
        except Exception as error:
            if cause := find_mistake(error):
                faults = self._faults(names) if isinstance(cause, ParameterValidationError) else []
                raise RefusedRun("\n".join(faults) or str(cause)) from error
            raise
        finally:
            close_run(self.session_id)  # Kedro calls no hook on Ctrl-C.

    def _faults(self, names: list[str]) -> list[str]:
        """Kedro keeps only the text of pydantic's errors, which is written for programmers."""
        parameters, faults = self._get_config_loader()["parameters"], []
        kinds = TypeExtractor({name: project.pipelines[name] for name in names}).extract_types_from_pipelines()
        for name, kind in kinds.items():
            try:
                TypeAdapter(kind).validate_python(reduce(getitem, name.split("."), parameters))
            except ValidationError as error:
                faults += describe_faults(error, name)
        return faults


def _check_selection(names: list[str], options: dict[str, Any]) -> None:
    """Kedro's message names the node that is not there, but comes with a traceback."""
    whole = sum((project.pipelines[name] for name in names), Pipeline([]))
    try:
        whole.filter(**{name: options.get(name) for name in SELECTIONS})
    except ValueError as error:
        raise RefusedRun(f"{error} The nodes are: {', '.join(node.name for node in whole.nodes)}.") from error


class SessionStore(BaseSessionStore):
    """Saved when any session closes, which lets Ctrl-C unlock the folders in a plain KedroSession too."""

    def save(self) -> None:
        close_run(self._session_id)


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
    if (address := given.get("data_dir")) and isinstance(address, str) and protocol_of(address) == "file":
        given["data_dir"] = str(local_path(address).absolute())
    session = Session.create(env=env, runtime_params=_literal(given))
    with session:
        options.setdefault("runner", SequentialRunner())  # kedro-viz follows a run only if it is told
        session.run(pipeline_names=names.split(",") if isinstance(names, str) else list(names), **options)


def _literal(value: Any) -> Any:
    """With nothing in it that OmegaConf would interpolate."""
    if isinstance(value, dict):
        return {name: _literal(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_literal(each) for each in value]
    return value.replace("${", r"\${") if isinstance(value, str) else value
