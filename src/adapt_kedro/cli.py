"""`kedro run` with parameters taken as typed, and the `adapt-kedro` command, in which the verbs sit beside it."""

import copy
import sys
from pathlib import Path
from typing import Any

import click
import yaml
from kedro.framework.cli.project import run as kedro_run
from omegaconf import OmegaConf

from adapt_kedro.commands import advice, compare, forecast, models, train
from adapt_kedro.errors import InputError
from adapt_kedro.runs.hooks import make_console_safe
from adapt_kedro.runs.parameters import nested, parse_parameters
from adapt_kedro.runs.session import RefusedRun, find_mistake
from adapt_kedro.runs.startup import collect_garbage_seldom

VERBS = [*train.VERBS, *forecast.VERBS, *advice.VERBS, *models.VERBS, *compare.VERBS]


def _read_config(context: click.Context, option: click.Parameter, file: str | None) -> str | None:
    """The file's `run` section gives the defaults of the other options, whatever the command is called."""
    if file is None:
        return None
    try:
        content: Any = OmegaConf.to_container(OmegaConf.load(Path(file)))
    except (OSError, ValueError, yaml.YAMLError) as error:
        raise click.BadParameter(f"{file} cannot be read: {error}") from error
    section = content.get("run", content.get("adapt-kedro")) if isinstance(content, dict) else None
    if not isinstance(section, dict) or not isinstance(section.get("params") or {}, dict | str):
        raise click.BadParameter(f"{file} needs a section `run:`, with the parameters under its `params:`.")
    known = sorted(str(each.name) for each in context.command.params if each is not option)
    if unknown := [name for name in section if name not in known]:
        raise click.BadParameter(f"{file} has {unknown[0]} under `run:`. Choose from: {', '.join(known)}.")
    context.meta["params"] = section.pop("params", None) or {}
    context.default_map = {
        name: ",".join(map(str, value)) if isinstance(value, list) else value for name, value in section.items()
    }
    return file


def _read_params(context: click.Context, option: click.Parameter, typed: tuple[str, ...]) -> dict[str, Any]:
    layers = (context.meta.get("params", {}), *typed)
    try:
        return nested(*(parse_parameters(layer) if isinstance(layer, str) else layer for layer in layers))
    except InputError as error:
        raise click.UsageError(str(error)) from None


def _run_command() -> click.Command:
    command = copy.copy(kedro_run)
    command.help = "Run pipelines by name, as kedro run does."
    command.params = [copy.copy(option) for option in kedro_run.params]
    options = {option.name: option for option in command.params}
    options["config"].callback, options["config"].is_eager = _read_config, True
    # Kedro keeps only the last --params.
    options["params"].callback, options["params"].multiple, options["params"].default = _read_params, True, ()

    def start(**arguments: Any) -> Any:
        collect_garbage_seldom()
        # So that a method such as lab.OneGamma is found in the working folder. Last, so that it hides no library.
        if str(Path.cwd()) not in sys.path:
            sys.path.append(str(Path.cwd()))
        return click.get_current_context().invoke(kedro_run, **arguments)

    command.callback = start
    return command


run = _run_command()
# What Kedro's own command takes from this project.
cli = click.Group("adapt_kedro", [run])


class _Verbs(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """With no verb, the arguments are those of `run`."""
        has_verb = bool(args) and (not args[0].startswith("-") or args[0] in ("-h", "--help", "--version"))
        return super().parse_args(ctx, args if has_verb else ["run", *args])

    def invoke(self, ctx: click.Context) -> Any:
        make_console_safe()
        try:
            return super().invoke(ctx)
        except Exception as error:
            if mistake := find_mistake(error):
                raise RefusedRun(str(mistake)) from error
            raise


@click.group(cls=_Verbs, commands=[*VERBS, run], context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="adapt-kedro")
def adapt_kedro() -> None:
    """Forecasts for markets of strategic bidders.

    With no command it takes the options of `run`, as in: adapt-kedro --pipelines=domain_shift
    """
