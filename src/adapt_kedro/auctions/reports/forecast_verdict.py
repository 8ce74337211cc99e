"""A forecast in a manager's words: the answer first, then what to do, then what to be careful of."""

from typing import Any

import pandas as pd

from adapt_kedro.auctions.decisions.listings import DROP, LIST_MORE, RUNNING
from adapt_kedro.auctions.reports.wording import (
    MADE_UP,
    chance,
    counted,
    money,
    money_range,
    names,
    percent,
    period,
    signed,
    some_of,
    unused_cost,
)


def verdict(forecasts: pd.DataFrame, explanations: pd.DataFrame, total: dict[str, Any]) -> list[str]:
    if not total["auctions"]:
        return ["No auction is to run, so there is no revenue and no cost: every listing has a quantity of 0."]
    answer = [_what_if(total)] if total["what_if"] else []
    answer += [_revenue(forecasts, total), _profit(forecasts, total), MADE_UP * total["synthetic"]]
    return list(filter(None, [*answer, _advice(forecasts), _cautions(forecasts, explanations, total)]))


def when(total: dict[str, Any]) -> str:
    """The period in words, or nothing."""
    if total["start"]:
        return period(total["start"], total["days"])
    return counted(total["days"], "day") if total["days"] else ""


def changes(total: dict[str, Any]) -> str:
    return " and ".join(f"{name.replace('_', ' ')} {value}" for name, value in total["what_if"]["changes"].items())


def by_item(forecasts: pd.DataFrame) -> pd.DataFrame:
    """Each item's sums, the most profitable first. Its advice is that of the rule under which it runs most often."""
    rows = forecasts.assign(product=names(forecasts, "product"), one_more=forecasts["profit_of_one_more"])
    rows = rows.assign(weight=rows["quantity"].groupby([rows["product"], rows["advice"]]).transform("sum"))
    sums = dict.fromkeys(["quantity", "total_revenue", "total_profit"], "sum") | {
        "one_more": "first",
        "advice": "first",
    }
    table = rows.sort_values(["weight", "quantity"], ascending=False).groupby("product").agg(sums).reset_index()
    return table.sort_values("total_profit", ascending=False, kind="stable")


def _during(total: dict[str, Any]) -> str:
    word = "over" if not total["start"] else "on" if total["days"] == 1 else "from"
    return f" {word} {when(total)}" * bool(total["days"])


def _what_if(total: dict[str, Any]) -> str:
    change = total["what_if"]
    if not change["auctions"]:
        return f"With {changes(total)} nothing changes: no auction that is yet to start has another rule."
    share = change["theory_share"]
    evidence = (
        f"{chance(share) if share < 1 else 'All'} of this rests on theory, as the site has seldom or never run that "
        "rule on such prizes: try it before you rely on it."
        if share
        else "None of this rests on theory alone: the site has run that rule on such prizes."
    )
    return (
        f"With {changes(total)}, revenue{_during(total)} should change by about {signed(change['revenue_change'])} "
        f"({percent(change['revenue_change'] / (total['revenue_mean'] or 1))}), with a range of "
        f"{signed(change['revenue_change_p10'])} to {signed(change['revenue_change_p90'])}. The chance of a gain is "
        f"{chance(change['gain_probability'])}. {evidence} The figures below are for the rules as listed."
    )


def _revenue(forecasts: pd.DataFrame, total: dict[str, Any]) -> str:
    live = "live " * bool((forecasts["advice"][forecasts["quantity"] > 0] == RUNNING).all())
    these = f"This {live}auction" if total["auctions"] == 1 else f"These {total['auctions']:,} {live}auctions"
    return (
        f"{these} should bring in about {money(total['revenue_mean'])}{_during(total)}. The chance is 8 in 10 that "
        f"the figure will be from {money_range(total['revenue_p10'], total['revenue_p90'])}."
    )


def _profit(forecasts: pd.DataFrame, total: dict[str, Any]) -> str:
    cost, profit = total["revenue_mean"] - total["profit_mean"], total["profit_mean"]
    at_retail = " (taken as the retail prices)" * bool((forecasts["cost"] == forecasts["retail_price"]).all())
    return (
        f"After costs of {money(cost)}{at_retail}, that is a {'profit' if profit >= 0 else 'loss'} of about "
        f"{money(abs(profit))}. The chance of a loss is {chance(total['loss_probability'])}. "
        f"{unused_cost(total['cost_headers'])}"
    ).strip()


def _advice(forecasts: pd.DataFrame) -> str:
    rows, sentences = by_item(forecasts), []
    if (worst := rows.iloc[-1])["total_profit"] < 0 and len(rows) > 1:
        sentences.append(
            f"The biggest loser is {worst['product']}, with a loss of about {money(-worst['total_profit'])} over "
            f"{counted(worst['quantity'], 'auction')}."
        )
    dropped = rows[(rows["advice"] == DROP) & (rows["quantity"] > 0)]
    if len(losing := dropped[dropped["total_profit"] < 0][::-1]):
        sentences.append(f"Drop or cut back {some_of(losing['product'])}, which should lose money.")
    if len(crowded := dropped[dropped["total_profit"] >= 0].sort_values("one_more")):
        sentences.append(f"Run fewer of {some_of(crowded['product'])}: the last auctions add less than they cost.")
    if len(more := rows[rows["advice"] == LIST_MORE].sort_values("one_more", ascending=False)):
        sentences.append(f"List more of {some_of(more['product'])}.")
    return " ".join(sentences)


def _cautions(forecasts: pd.DataFrame, explanations: pd.DataFrame, total: dict[str, Any]) -> str:
    share, strange = total["extrapolation_share"], forecasts["product"][explanations["unfamiliar_product"]]
    live = int((forecasts["advice"] == RUNNING).sum())
    doubts = {
        f"The total includes the bids already made in {counted(live, 'live auction')}.": live,
        f"Left out: {counted(total['closed'], 'row')} of auctions that are over.": total["closed"],
        f"Take care: {chance(share) if share < 1 else 'all'} of the revenue rests on prices, rules or quantities "
        "outside the history.": share >= 0.005,
        f"The history has no product like {some_of(strange)}.": len(strange),
        "The history cannot show how much an item's auctions take bids from each other, so a cautious amount of such "
        "dilution is assumed.": not total["dilution_learned"] and live < len(forecasts),
    }
    return " ".join(sentence for sentence, applies in doubts.items() if applies)
