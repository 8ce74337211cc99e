"""The verbs that learn from exports."""

from typing import Any

import click

from adapt_kedro.commands import flags
from adapt_kedro.commands.running import history_of, run_verb


@click.command()
@click.argument("history", required=False)
@flags.covariate_flag
@flags.history_flags
@flags.run_flags
def train(history: str | None, **options: Any) -> None:
    """Fit a model to HISTORY, a file of past auctions.

    HISTORY is CSV, Excel or parquet, with a row for each auction: its product, retail price, bid fee, bid increment
    and bids. With an auction_id or a date, later exports may overlap this one. The model before is kept: see `models`.

    \b
    adapt-kedro train history.csv --covariate timer --set bid_fee=0.13
    """
    run_verb("train", history_of(history, options) | {"train.update": False}, "train.summary_json", options)


@click.command()
@click.argument("export")
@flags.flag("--accept", "train.accept", "Answers a question: the export is right as it stands.", is_flag=True)
@flags.flag("--history-site", "train.history_site", "The site of the known auctions that name none.", metavar="NAME")
@flags.flag("--allow-repeats", "train.allow_repeats", "Add rows although they look like known ones.", is_flag=True)
@flags.history_flags
@flags.run_flags
def update(export: str, **options: Any) -> None:
    """Add the auctions in EXPORT to the model.

    Each row is new, known, finished, corrected or withdrawn, and each auction counts once. Where that is not clear,
    or EXPORT is not believable, it asks and changes nothing. EXPORT is read as the last one was, so --set, --column
    and the like need no repeating.
    """
    run_verb("train", {"auctions": export, "train.update": True}, "train.summary_json", options)


VERBS: list[click.Command] = [train, update]
