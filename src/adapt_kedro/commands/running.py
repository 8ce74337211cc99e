"""How a verb runs its pipeline: into the same places as --pipelines= does."""

import io
import json
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

import click

from adapt_kedro.commands import flags
from adapt_kedro.errors import InputError
from adapt_kedro.runs.catalog import open_catalog
from adapt_kedro.runs.parameters import nested, parse_parameters
from adapt_kedro.runs.session import RefusedRun, run_pipelines


def history_of(history: str | None, options: dict[str, Any]) -> dict[str, str]:
    """An environment brings its own auctions. Without one, a forgotten file must not mean the synthetic market."""
    if history is None and options["env"] in (None, "", "local", "base"):
        raise click.UsageError("Missing argument 'HISTORY'.")
    return {} if history is None else {"auctions": history}


def run_verb(pipeline: str, fixed: dict[str, Any], result: str, options: dict[str, Any]) -> None:
    """`result` names the dataset that --json prints."""
    command, env = click.get_current_context().command, options["env"]
    parameters = nested(*map(parse_parameters, options["params"]), flags.parameters_of(command, options), fixed)
    try:
        with _console(options["quiet"], options["as_json"]):
            run_pipelines(pipeline, parameters, env)
    except InputError as error:
        spelt = flags.flags_for(str(error), command)
        raise RefusedRun(f"{error}\nWith this command: {', or '.join(spelt)}" if spelt else str(error)) from None
    if options["as_json"]:
        click.echo(json.dumps(open_catalog(env, parameters.get("data_dir")).load(result)))


@contextmanager
def _console(quiet: bool, as_json: bool) -> Iterator[None]:
    # The names of the nodes mean nothing to someone who did not ask for a pipeline.
    logger = logging.getLogger("adapt_kedro" if quiet else "adapt_kedro.runs.hooks")
    level = logger.level
    logger.setLevel(logging.WARNING)
    try:
        with redirect_stdout(io.StringIO() if quiet or as_json else sys.stdout):
            yield
    finally:
        logger.setLevel(level)
