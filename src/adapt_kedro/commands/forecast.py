"""The verbs that forecast listings."""

from typing import Any

import click

from adapt_kedro.commands import flags
from adapt_kedro.commands.running import run_verb


@click.command()
@click.argument("listings")
@flags.flag(
    "--from",
    "forecast.start",
    "The schedule's first day, as in 2027-03-01. The forecast is kept, and later updates score it.",
    metavar="DATE",
)
@flags.flag(
    "--days",
    "forecast.days",
    "LISTINGS is all that the site runs in this many days.  [default: 7 with --from]",
    type=int,
    metavar="N",
)
@flags.flag(
    "--what-if",
    "forecast.what_if",
    "Another fee, increment or covariate for every listing, as in bid_fee=0.143. Repeatable.",
    metavar="NAME=VALUE",
    multiple=True,
    callback=flags.pairs,
)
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

    \b
    adapt-kedro forecast schedule.csv --from 2027-03-01 --days 7
    """
    run_verb("forecast", {"listings": listings}, "forecast.total_json", options)


@click.command()
@flags.run_flags
def record(**options: Any) -> None:
    """Show each kept forecast, and what came of it.

    A forecast made with --from is kept. Once updates cover its period, it is set against the auctions that closed
    then, beside a simple average.
    """
    run_verb("record", {}, "record.summary_json", options)


VERBS: list[click.Command] = [forecast, record]
