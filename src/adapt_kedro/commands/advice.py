"""The verbs that advise on what to run, and show how far to trust the model."""

from typing import Any

import click

from adapt_kedro.commands import flags
from adapt_kedro.commands.running import history_of, run_verb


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
    run_verb("recommend", {"listings": listings}, "recommend.summary_json", options)


@click.command()
@click.argument("history", required=False)
@flags.covariate_flag
@flags.history_flags
@flags.run_flags
def backtest(history: str | None, **options: Any) -> None:
    """Show how well HISTORY's own auctions would have been forecast.

    It leaves the trained model as it is. Give the file a date column, or --order, to test forward in time.
    """
    run_verb("backtest", history_of(history, options), "backtest.total_json", options)


VERBS: list[click.Command] = [recommend, backtest]
