"""The plain commands of `adapt-kedro`. They run the same pipelines, into the same places, as --pipelines= does."""

import io
import json
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

from adapt_kedro.errors import InputError
from adapt_kedro.runs import flags
from adapt_kedro.runs.catalog import open_catalog, open_models
from adapt_kedro.runs.parameters import nested, parse_parameters
from adapt_kedro.runs.session import RefusedRun, run_pipelines

if TYPE_CHECKING:
    from adapt_kedro.runs.models import ModelVersion


@click.command()
@click.argument("history", required=False)
@flags.covariate_flag
@flags.history_flags
@flags.run_flags
def train(history: str | None, **options: Any) -> None:
    """Fit a model to HISTORY, a file of past auctions.

    HISTORY is CSV, Excel or parquet, with a row for each auction: its product, retail price, bid fee, bid increment
    and bids. With an auction_id column, later exports may overlap this one. The model before is kept: see `models`.

    \b
    adapt-kedro train history.csv --covariate timer --set bid_fee=0.13
    """
    _run("train", _history(history, options) | {"train.update": False}, "train.summary_json", options)


@click.command()
@click.argument("export")
@flags.flag("--allow-repeats", "train.allow_repeats", "Add rows although they look like known ones.", is_flag=True)
@flags.history_flags
@flags.run_flags
def update(export: str, **options: Any) -> None:
    """Add the auctions in EXPORT to the model.

    It first says how well the model foresaw them, and whether the market has moved. EXPORT is read as the last one
    was, so --set, --column and the like need no repeating. An auction whose auction_id is known counts once.
    """
    _run("train", {"auctions": export, "train.update": True}, "train.summary_json", options)


@click.command()
@click.argument("listings")
@flags.flag(
    "--next-bids",
    "forecast.next_bids",
    "For live auctions, give the chance of ending within this many bids.  [default: 10]",
    type=int,
    metavar="N",
)
@flags.listings_flags
@flags.run_flags
def forecast(listings: str, **options: Any) -> None:
    """Forecast the revenue of LISTINGS, each and in total.

    LISTINGS has a row for each auction to come or still running: its product, retail price, bid fee and bid
    increment, and perhaps its cost and quantity. Your other columns come back beside the forecasts.
    """
    _run("forecast", {"listings": listings}, "forecast.total_json", options)


@click.command()
@click.argument("listings")
@flags.flag("--compare", "recommend.covariate", "Compare this covariate's values too, such as timer.", metavar="NAME")
@flags.flag("--value", "recommend.values", "A further value of it. Repeatable.", metavar="VALUE", multiple=True)
@flags.flag("--fee", "recommend.fees", "A further bid fee to compare. Repeatable.", type=float, multiple=True)
@flags.flag("--increment", "recommend.increments", "A further increment. Repeatable.", type=float, multiple=True)
@flags.listings_flags
@flags.run_flags
def recommend(listings: str, **options: Any) -> None:
    """Choose a bid fee and increment for each of LISTINGS.

    Only rules that the history has run on prizes of like worth are recommended.
    """
    _run("recommend", {"listings": listings}, "recommend.summary_json", options)


@click.command()
@click.argument("history", required=False)
@flags.covariate_flag
@flags.history_flags
@flags.run_flags
def backtest(history: str | None, **options: Any) -> None:
    """Show how well HISTORY's own auctions would have been forecast.

    It leaves the trained model as it is. Give the file a date column, or --order, to test forward in time.
    """
    _run("backtest", _history(history, options), "backtest.total_json", options)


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
    restored = open_models(env, data_dir).restore(version)
    if as_json:
        click.echo(json.dumps(_as_record(restored)))
    elif not quiet:
        click.echo(f"The model in use is now version {restored.number}, of {restored.data}.")
        click.echo("Stored reports and forecasts are as they were. Run forecast again to renew them.")


VERBS: list[click.Command] = [train, update, forecast, recommend, backtest, models, rollback]


def _history(history: str | None, options: dict[str, Any]) -> dict[str, str]:
    """An environment brings its own auctions. Without one, a forgotten file must not mean the synthetic market."""
    if history is None and options["env"] in (None, "", "local", "base"):
        raise click.UsageError("Missing argument 'HISTORY'.")
    return {} if history is None else {"auctions": history}


def _run(pipeline: str, fixed: dict[str, Any], result: str, options: dict[str, Any]) -> None:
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
    logger = logging.getLogger("adapt_kedro")
    level = logger.level
    logger.setLevel(logging.WARNING if quiet else level)
    try:
        with redirect_stdout(io.StringIO() if quiet or as_json else sys.stdout):
            yield
    finally:
        logger.setLevel(level)


def _as_record(version: "ModelVersion") -> dict[str, Any]:
    return {"version": version.number, "saved": version.saved, "data": version.data, "current": version.is_current}
