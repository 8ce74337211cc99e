"""The verbs that forecast listings."""

from typing import Any

import click

from adapt_kedro.commands import flags
from adapt_kedro.commands.running import run_verb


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
    run_verb("forecast", {"listings": listings}, "forecast.total_json", options)


VERBS: list[click.Command] = [forecast]
