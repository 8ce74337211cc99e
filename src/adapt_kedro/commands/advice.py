"""The verbs that advise on what to run, and show how far to trust the model."""

from typing import Any

import click

from adapt_kedro.commands import flags
from adapt_kedro.commands.running import history_of, run_verb
from adapt_kedro.runs.parameters import nested, parse_parameters


@click.command()
@click.argument("candidates")
@flags.flag("--days", "plan.days", "How long the schedule lasts.  [default: 7]", type=float, metavar="N")
@flags.flag("--auctions", "plan.auctions", "The most in all.  [default: your usual number]", type=int, metavar="N")
@flags.flag("--budget", "plan.budget", "The most that the prizes may cost in all.", type=float, metavar="AMOUNT")
@flags.flag(
    "--loss-chance",
    "plan.loss_chance",
    "The highest chance of a loss on the whole schedule, such as 0.05.",
    type=float,
    metavar="SHARE",
)
@flags.listings_flags
@flags.run_flags
def plan(candidates: str, **options: Any) -> None:
    """Choose how many auctions of each of CANDIDATES to run.

    CANDIDATES has a row for everything that the site could run: its product, retail price, bid fee, bid increment and
    cost, and perhaps the least and most auctions of it. The plan has the highest expected profit, and stays near the
    quantities that each item has had. Its schedule.csv is ready for `forecast`.

    \b
    adapt-kedro plan candidates.csv --auctions 1500 --budget 50000
    """
    run_verb("plan", {"listings": candidates}, "plan.total_json", options)


@click.command()
@click.argument("listings")
@flags.flag("--compare-fees", "recommend.compare_fees", "Compare the history's other bid fees too.", is_flag=True)
@flags.flag("--compare", "recommend.covariate", "Compare this covariate's values too, such as timer.", metavar="NAME")
@flags.flag("--value", "recommend.values", "A further value of it. Repeatable.", metavar="VALUE", multiple=True)
@flags.flag("--fee", "recommend.fees", "A further bid fee to compare. Repeatable.", type=float, multiple=True)
@flags.flag("--increment", "recommend.increments", "A further increment. Repeatable.", type=float, multiple=True)
@flags.listings_flags
@flags.run_flags
def recommend(listings: str, **options: Any) -> None:
    """Say whether to keep, switch, try out or drop the rule of each of LISTINGS.

    Only rules that the history has run on prizes of like worth are recommended. The bid fee stays as listed, unless
    you ask to compare fees.
    """
    run_verb("recommend", {"listings": listings}, "recommend.summary_json", options)


@click.command()
@click.argument("history", required=False)
@click.option("--paper", is_flag=True, help="Also score the paper's methods, on unseen products, rules and dates.")
@flags.covariate_flag
@flags.history_flags
@flags.run_flags
def backtest(history: str | None, paper: bool, **options: Any) -> None:
    """Show how well HISTORY's own revenue would have been forecast.

    It leaves the trained model as it is. Give the file a date column, or --order, to test forward in time.
    """
    asked = paper or "backtest" in nested(*map(parse_parameters, options["params"]))
    money_only: dict[str, Any] = {} if asked else {"backtest.protocols": [], "backtest.methods": ["GT1"]}
    run_verb("backtest", history_of(history, options) | money_only, "backtest.total_json", options)


VERBS: list[click.Command] = [plan, recommend, backtest]
