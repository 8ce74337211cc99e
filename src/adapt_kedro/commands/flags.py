"""The flags that the verbs share. Each sets one parameter of the pipelines."""

import re
from collections.abc import Callable
from typing import Any

import click

Decorator = Callable[[Any], Any]


class Flag(click.Option):
    """An option that stands for `parameter`. Left out, it leaves the configuration's value in force."""

    def __init__(self, *args: Any, parameter: str, **options: Any) -> None:
        super().__init__(*args, **options)
        self.parameter = parameter


def flag(name: str, parameter: str, help: str, **options: Any) -> Decorator:
    return click.option(name, cls=Flag, parameter=parameter, help=help, default=None, **options)


def parameters_of(command: click.Command, values: dict[str, Any]) -> dict[str, Any]:
    given = {each.parameter: values[str(each.name)] for each in command.params if isinstance(each, Flag)}
    return {parameter: value for parameter, value in given.items() if value not in (None, (), {})}


def flags_for(message: str, command: click.Command) -> list[str]:
    """How `command` spells each parameter that `message` names, as in `--column auction_id=`."""
    spelt = []
    for each in (each for each in command.params if isinstance(each, Flag)):
        parameter = each.parameter.replace(".listings", "(?:.listings)?")
        for name, unread in re.findall(rf"{parameter}\b(?:\.(\w+)(=null| to null)?)?", message):
            value = f"{name}={'' if unread else str(each.metavar).partition('=')[2]}" if name else each.metavar or ""
            spelt.append(f"{each.opts[0]} {value}".strip())
    return list(dict.fromkeys(spelt))


def together(*decorators: Decorator) -> Decorator:
    def apply(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def pairs(context: click.Context, option: click.Parameter, typed: tuple[str, ...]) -> dict[str, str]:
    parts = [text.partition("=") for text in typed]
    for name, equals, value in parts:
        if not equals or not name.strip():
            raise click.BadParameter(f"write it as {option.metavar}, not {name}{equals}{value}.")
    return {name.strip(): value for name, _, value in parts}


def _choice(name: str, parameter: str, help: str, *choices: str) -> Decorator:
    return flag(name, parameter, help, type=click.Choice(choices), metavar="|".join(choices))


def _file_flags(block: str) -> Decorator:
    repeatable = {"multiple": True, "callback": pairs}
    return together(
        flag(
            "--set",
            f"{block}.constants",
            "A column that the file lacks, as in bid_fee=0.13. Repeatable.",
            metavar="NAME=VALUE",
            **repeatable,
        ),
        flag(
            "--column",
            f"{block}.columns",
            "The file's header for a column, as in duration=Clicks. With no header it stays unread. Repeatable.",
            metavar="NAME=HEADER",
            **repeatable,
        ),
        flag(
            "--status",
            f"{block}.statuses",
            "What a word in the status column means: ended, running, cancelled or scheduled. Repeatable.",
            metavar="WORD=MEANING",
            **repeatable,
        ),
        flag("--sheet", f"{block}.sheet", "The sheet of a workbook.", metavar="NAME"),
        _choice("--fee-unit", f"{block}.fee_unit", "The unit of the bid fee.", "dollars", "cents"),
        _choice("--increment-unit", f"{block}.increment_unit", "The unit of the increment.", "dollars", "cents"),
        _choice("--price-unit", f"{block}.price_unit", "The unit of prices and costs.", "dollars", "cents"),
        _choice("--decimal", f"{block}.decimal", "The decimal mark.", "point", "comma"),
        flag("--day-first/--month-first", f"{block}.day_first", "How to read a date such as 01/02/2024."),
        flag("--encoding", f"{block}.encoding", "The encoding of a text file, such as cp1251.", metavar="NAME"),
    )


covariate_flag = flag(
    "--covariate",
    "reading.covariates",
    "A further column to learn from, known before an auction starts, such as its timer. Repeatable.",
    metavar="NAME",
    multiple=True,
)
history_flags = together(
    _choice("--order", "reading.order", "The rows are in order of time.", "oldest_first", "newest_first"),
    flag("--set-aside", "reading.set_aside", "Go on without impossible or conflicting rows.", is_flag=True),
    _file_flags("reading"),
)
listings_flags = together(
    _file_flags("reading.listings"),
    flag("--allow-synthetic", "allow_synthetic", "Answer even from a model of the synthetic market.", is_flag=True),
)
place_flags = together(
    flag("--data-dir", "data_dir", "Where the model and the results are.  [default: data]", metavar="FOLDER"),
    click.option("--env", "-e", metavar="NAME", help="A built-in environment, such as swoopo, with its own model."),
    click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object, and nothing else."),
    click.option("--quiet", "-q", is_flag=True, help="Print only warnings and errors."),
)
run_flags = together(
    click.option("--params", multiple=True, metavar="NAME=VALUE,...", help="Any other parameter, as for run."),
    place_flags,
)
