"""The manager's page of the plan: what to run, and what that gains."""

from typing import Any

import numpy as np
import pandas as pd

from adapt_kedro.auctions.decisions.planning.outcome import AT_RECORD
from adapt_kedro.auctions.decisions.planning.plan import USUAL
from adapt_kedro.auctions.decisions.planning.problem import MOST_WORTH
from adapt_kedro.auctions.reports import glossary
from adapt_kedro.auctions.reports.costs import cost_note
from adapt_kedro.auctions.reports.wording import (
    MADE_UP,
    chance,
    counted,
    money,
    money_range,
    names,
    rules,
    signed,
    some_of,
    yours,
)
from adapt_kedro.pages.report import Headline, Section, Table, render_report

# A smaller share of the revenue on extrapolations, or a smaller rise in the prizes' worth, is not worth a sentence.
NOTABLE_SHARE, NOTABLE_RISE = 0.01, 1.25
TERMS = {
    **glossary.terms("item", "schedule", "profit", "range", "chance of a loss", "dilution", "extrapolation", "rule"),
    "usual": "What you have run of these candidates in the last four weeks, on average, cut to fit the same limits.",
    "held by": f"Why there are not more or fewer. '{AT_RECORD}' means that the history has never had many more.",
}
FORMATS: dict[str, Any] = {
    "run": "{:,}".format,
    "usual": "{:,.1f}".format,
    "profit": money,
    "profit of one": money,
    "change in profit": signed,
}
CAPTION = "The largest changes come first. Profit is for the whole quantity."
BARS = ["profit", "change in profit"]
HEADINGS = {
    "listing": "Candidate",
    "product": "Product",
    "quantity": "Quantity",
    USUAL: "Usual quantity",
    "total_profit": "Profit on the whole quantity",
    "usual_profit": "Profit on the usual quantity",
    "expected_profit": "Profit of one auction",
    "total_cost": "Cost of the whole quantity",
    "held_by": "Held by",
    "extrapolation": "Outside the history",
    "retail_price": "Retail price",
    "cost": "Cost",
    "bid_fee": "Bid fee",
    "bid_increment": "Bid increment",
    "fixed_price": "Fixed price",
    "site": "Site",
}


def verdict(table: pd.DataFrame, total: dict[str, Any]) -> list[str]:
    notes = [MADE_UP * total["synthetic"], _moves(table), cost_note(table, total["cost_headers"]), *_caveats(total)]
    return [_answer(total), *filter(None, notes)]


def figures_of(table: pd.DataFrame, total: dict[str, Any]) -> dict[str, object]:
    """For the workbook."""
    return {
        "Answer": " ".join(verdict(table, total)),
        "Days": total["days"],
        "Auctions": total["auctions"],
        "Expected revenue": total["revenue_mean"],
        "Cost of the prizes": total["cost"],
        "Expected profit": total["profit_mean"],
        "Profit: low end of the 80% range": total["profit_p10"],
        "Profit: high end of the 80% range": total["profit_p90"],
        "Chance of a loss": chance(total["loss_probability"]),
        "Profit of the usual schedule": total["usual_profit"],
        "Gain over the usual schedule": total["gain_mean"],
        "Gain: low end of the 80% range": total["gain_p10"],
        "Gain: high end of the 80% range": total["gain_p90"],
        "Data": total["data"],
    }


def printed(table: pd.DataFrame, most: int) -> pd.DataFrame:
    shown = _item_table(_items(table)).rows.head(most)
    return shown.assign(**{name: shown[name].map(FORMATS[name]) for name in shown if name in FORMATS})


def plan_report(table: pd.DataFrame, total: dict[str, Any]) -> str:
    items = _items(table)
    headlines = [
        Headline("Expected profit", money(total["profit_mean"]), f"80% range: {_range(total, 'profit')}"),
        Headline("Gain over the usual", signed(total["gain_mean"]), f"80% range: {_range(total, 'gain')}"),
        Headline("Auctions", f"{total['auctions']:,}", f"usual: {total['usual_auctions']:,.0f}"),
        Headline("Cost of the prizes", money(total["cost"]), f"chance of a loss: {chance(total['loss_probability'])}"),
    ]
    steps = (
        "The plan is in schedule.csv, and in plan.xlsx. To keep its forecast and check it later, run: adapt-kedro "
        f"forecast schedule.csv --from FIRST-DAY --days {total['days']:g}"
    )
    candidates = _candidate_table(table, items, total)
    if len(items) == len(table):
        sections = [Section("What to run", [steps, candidates])]
    else:
        sections = [
            Section("What to run", [steps, _item_table(items)]),
            Section("Each candidate, with its rule", [candidates], folded=True),
        ]
    return render_report("The plan", total["data"], sections, verdict(table, total), headlines, TERMS)


def _answer(total: dict[str, Any]) -> str:
    when = "in the next day" if total["days"] == 1 else f"in the next {total['days']:g} days"
    if not total["auctions"]:
        return f"Run none of these candidates {when}: within your limits, no schedule of them is expected to profit."
    answer = (
        f"Run {counted(total['auctions'], 'auction')} {when}, for an expected profit of {money(total['profit_mean'])} "
        f"(80% range: {_range(total, 'profit')}; chance of a loss: {chance(total['loss_probability'])})."
    )
    if not total["usual_auctions"]:
        return f"{answer} You have run none of these candidates lately, so there is no usual schedule to compare."
    gain = total["gain_mean"]
    usual = f"your usual mix within the same limits, which is {counted(round(total['usual_auctions']), 'auction')}"
    if abs(gain) < 0.005:
        return f"{answer} That is the same as {usual}."
    # The price of a limit on the chance of a loss, or of whole numbers, may be more than the plan gains.
    low, high = sorted(np.sign(gain) * total[f"gain_{end}"] for end in ("p10", "p90"))
    side = "more" if gain > 0 else "less"
    return f"{answer} On average that is {money(abs(gain))} {side} (80% range: {money_range(low, high)}) than {usual}."


def _moves(table: pd.DataFrame) -> str:
    items = _items(table)
    change = items["quantity"] - items[USUAL]
    moves = {"more": items.index[change >= 1], "fewer": items.index[change <= -1]}
    return " ".join(f"Run {word} auctions of {some_of(listed)}." for word, listed in moves.items() if len(listed))


def _caveats(total: dict[str, Any]) -> list[str]:
    if not total["auctions"]:
        return []
    rise = total["worth"] / total["usual_worth"] if total["usual_worth"] else 1.0
    dilution = f"listing an item twice as often takes {total['dilution']:.0%} off each of its auctions"
    caveats = {
        f"On your site, {dilution}. The plan allows for that.": total["dilution_learned"]
        and total["dilution"] >= 0.005,
        f"Your history cannot show how an item's auctions dilute each other. To be safe, the plan assumes "
        f"that {dilution}.": not total["dilution_learned"],
        f"The history has no dates, so the plan allows for {counted(total['most_auctions'], 'auction')}. Give "
        "your own number with --auctions.": total["usual_number"] and not total["dated"],
        f"The prizes are worth {rise:.1f} times the usual schedule's, and the gain assumes that bidders will spend "
        "that much more. To move in smaller steps, set a lower --budget.": rise >= NOTABLE_RISE,
        "The budget is used up.": total["spent_up"] and total["budget"] is not None,
        f"With no budget given, the prizes' worth was held to {MOST_WORTH:g} times that of as many usual auctions.": (
            total["spent_up"] and total["budget"] is None
        ),
        f"{total['extrapolation_share']:.0%} of the revenue rests on prices, rules or quantities that are new.": (
            total["extrapolation_share"] >= NOTABLE_SHARE
        ),
    }
    return [text for text, applies in caveats.items() if applies]


def _range(total: dict[str, Any], name: str) -> str:
    return money_range(total[f"{name}_p10"], total[f"{name}_p90"])


def _items(table: pd.DataFrame) -> pd.DataFrame:
    """The candidates summed by item, with the most money moved first."""
    sums = dict.fromkeys(["quantity", USUAL, "total_profit", "usual_profit"], "sum") | {"retail_price": "first"}
    items = table.groupby(names(table, "product"), sort=False).agg(sums)
    moved = (items["quantity"] - items[USUAL]).abs() * items["retail_price"]
    return items.iloc[np.argsort(-moved.to_numpy(), kind="stable")]


def _figures(rows: pd.DataFrame) -> dict[str, pd.Series]:
    return {
        "run": rows["quantity"],
        "usual": rows[USUAL],
        "profit": rows["total_profit"],
        "change in profit": rows["total_profit"] - rows["usual_profit"],
    }


def _item_table(items: pd.DataFrame) -> Table:
    return Table(pd.DataFrame({"item": items.index, **_figures(items)}), FORMATS, CAPTION, rest="plan.xlsx", bars=BARS)


def _candidate_table(table: pd.DataFrame, items: pd.DataFrame, total: dict[str, Any]) -> Table:
    rows = table.assign(product=names(table, "product"))
    rows = rows.iloc[np.lexsort((-rows["quantity"], items.index.get_indexer(rows["product"])))]
    ours = {
        "item": rows["product"],
        **_figures(rows),
        "profit of one": rows["expected_profit"],
        "held by": rows["held_by"],
        "rule": rules(rows, total["covariates"]),
    }
    return Table(yours(pd.DataFrame(ours), rows[total["own_columns"]]), FORMATS, CAPTION, rest="plan.xlsx", bars=BARS)
