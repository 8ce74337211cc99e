"""The verbs that list the kept models and go back to one."""

import json
from datetime import datetime
from functools import partial
from typing import Any

import click

from adapt_kedro.commands import flags
from adapt_kedro.commands.rolled_back import mark_pages
from adapt_kedro.runs.catalog import open_models
from adapt_kedro.storage.models import ModelVersion


@click.command()
@flags.place_flags
def models(data_dir: str | None, env: str | None, as_json: bool, quiet: bool) -> None:
    """List the kept models, and what each has seen."""
    versions = open_models(env, data_dir).versions()
    if as_json:
        click.echo(json.dumps({"models": [_as_record(version) for version in versions]}))
    elif not versions:
        click.echo("There is no model here yet. Run: adapt-kedro train HISTORY")
    else:
        click.echo(f"{'version':>9}  {'saved':<16}  data")
        for version in versions:
            saved = datetime.fromisoformat(version.saved).astimezone()
            click.echo(f"{'*' * version.is_current:1}{version.number:>8}  {saved:%Y-%m-%d %H:%M}  {version.data}")
        click.echo("* is the model in use. For another, run: adapt-kedro rollback VERSION" * (not quiet), nl=not quiet)


@click.command()
@click.argument("version", type=int, required=False)
@flags.place_flags
def rollback(version: int | None, data_dir: str | None, env: str | None, as_json: bool, quiet: bool) -> None:
    """Go back to the model before this one, or to VERSION.

    No model is deleted, so a rollback can itself be undone. See `models` for the versions.
    """
    kept = open_models(env, data_dir)
    restored = kept.restore(version, partial(mark_pages, kept))
    if as_json:
        click.echo(json.dumps(_as_record(restored)))
    elif not quiet:
        click.echo(f"The model in use is now version {restored.number}, of {restored.data}.")
        click.echo("Pages made with another model now say that they are out of date. Run forecast again to renew it.")


def _as_record(version: ModelVersion) -> dict[str, Any]:
    return {"version": version.number, "saved": version.saved, "data": version.data, "current": version.is_current}


VERBS: list[click.Command] = [models, rollback]
