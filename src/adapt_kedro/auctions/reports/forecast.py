"""The manager's page of forecasts: the total, each listing's share of it, and why."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from adapt_kedro.auctions.decisions.listings import DROP, KEEP, LIST_MORE, RUNNING, UNCLEAR
from adapt_kedro.auctions.reports.forecast_verdict import by_item, changes, when
from adapt_kedro.auctions.reports.glossary import terms
from adapt_kedro.auctions.reports.wording import (
    chance,
    counted,
    money,
    money_range,
    names,
    ranges,
    rules,
    signed,
    yours,
)
from adapt_kedro.pages.report import MOST_ROWS, Headline, Section, Table, render_report

MOST_ITEMS, MOST_LOSERS = 20, 100
EVERY_ROW = "forecasts.csv"
EFFECTS = {"site_effect": "your market", "product_effect": "this product", "rule_effect": "this rule"}
OCCASIONAL_EFFECTS = {"covariates_effect": "its other details", "supply_effect": "dilution"}
ITEM_FORMATS: dict[str, Callable[[Any], str]] = {
    "profit": money,
    "revenue": money,
    "quantity": "{:,}".format,
    "one more adds": signed,
}
TERMS = terms(
    *("item", "listing", "rule", "revenue", "income per bid", "profit", "range", "chance of a loss", "dilution"),
    *("one more adds", LIST_MORE, DROP, KEEP, UNCLEAR, "extrapolation", "new kind of product", "theory"),
)


def printed(forecasts: pd.DataFrame, most: int) -> tuple[str, pd.DataFrame]:
    """A title, and at most `most` rows for the console."""
    if (forecasts["advice"] == RUNNING).all():
        rows = _worst_first(forecasts).head(most)
        table = {
            "product": rows["product"],
            "bids so far": rows["bids_so_far"],
            "revenue": rows["revenue_mean"].map(money),
            "cost": rows["cost"].map(money),
            "profit": rows["expected_profit"].map(money),
            "chance of a loss": rows["shortfall_probability"].map(chance),
        }
        return f"Live auctions, the worst first ({len(rows)} of {len(forecasts):,})", pd.DataFrame(table)
    items = _items(by_item(forecasts), most)
    written = {name: items.rows[name].map(write, na_action="ignore") for name, write in ITEM_FORMATS.items()}
    return items.caption, items.rows.assign(**written)


def forecast_report(
    forecasts: pd.DataFrame, explanations: pd.DataFrame, total: dict[str, Any], answer: list[str]
) -> str:
    items, name = by_item(forecasts), names(forecasts, "advice")
    forecasts, explanations = forecasts.assign(product=name), explanations.assign(product=name)
    ranked = forecasts.sort_values("profit_rank", kind="stable")
    live, coming = (ranked[(ranked["advice"] == RUNNING) == running] for running in (True, False))
    sections = []
    if len(live):
        sections.append(Section("Live auctions", [_live(_worst_first(live), total["own_columns"], total["next_bids"])]))
    if len(coming) and len(items) > 1:
        sections.append(Section("Where the profit comes from", [_items(items, MOST_ITEMS)]))
    if len(coming) > MOST_ITEMS and len(losers := coming[coming["total_profit"] < 0][::-1].head(MOST_LOSERS)):
        table = _listings(losers, explanations, total, "The greatest loss first.")
        sections.append(Section("Listings that should lose money", [table]))
    if len(coming):
        sections.append(Section("All listings", [_listings(coming, explanations, total, "The most profitable first.")]))
    sections.append(Section("Why these forecasts", [_why(explanations.loc[ranked.index])], folded=True))
    title = "Revenue forecast" + f" for {when(total)}" * bool(total["days"])
    return render_report(title, total["data"], sections, answer, _headlines(total), TERMS)


def _headlines(total: dict[str, Any]) -> list[Headline]:
    headlines = [
        Headline(
            name.title(),
            money(total[f"{name}_mean"]),
            f"range {money_range(total[f'{name}_p10'], total[f'{name}_p90'])}",
        )
        for name in ("revenue", "profit")
    ]
    if total["auctions"]:
        headlines.append(Headline("Chance of a loss", chance(total["loss_probability"]), "on all of them together"))
    if change := total["what_if"]:
        spread = f"range {signed(change['revenue_change_p10'])} to {signed(change['revenue_change_p90'])}"
        return [Headline(f"With {changes(total)}", signed(change["revenue_change"]), spread), *headlines]
    return [*headlines, Headline("Auctions", f"{total['auctions']:,}", f"of {counted(total['listings'], 'listing')}")]


def _worst_first(forecasts: pd.DataFrame) -> pd.DataFrame:
    return forecasts.sort_values("total_profit", kind="stable")


def _items(ranked: pd.DataFrame, most: int) -> Table:
    rows, which = ranked, "the most profitable first"
    if len(ranked) > most:
        rows = pd.concat([ranked.head(most // 2), ranked.tail(most // 2)])
        which = f"the {most // 2} best and worst of {len(ranked):,}"
    table = {
        "item": rows["product"],
        "profit": rows["total_profit"],
        "revenue": rows["total_revenue"],
        "quantity": rows["quantity"],
        "one more adds": rows["one_more"],
        "advice": rows["advice"],
    }
    return Table(pd.DataFrame(table), ITEM_FORMATS, f"Each item's whole quantity, {which}", bars=["profit", "revenue"])


def _listings(rows: pd.DataFrame, explanations: pd.DataFrame, total: dict[str, Any], order: str) -> Table:
    strange = explanations["unfamiliar_product"][rows.index]
    ours = {
        "product": rows["product"],
        "quantity": rows["quantity"],
        "revenue": rows["total_revenue"],
        "profit": rows["total_profit"],
        "one more adds": rows["profit_of_one_more"],
        "advice": rows["advice"],
        "revenue each": rows["revenue_mean"],
        "range": _on_shown(rows, ranges, "revenue"),
        "cost": rows["cost"],
        "chance of a loss": rows["shortfall_probability"],
        "rule": _on_shown(rows, rules, total["covariates"]),
        "note": np.select([rows["extrapolation"], strange], ["extrapolation", "new kind of product"], ""),
    }
    table = pd.DataFrame(ours)
    table = table if table["note"].any() else table.drop(columns="note")
    formats = ITEM_FORMATS | {"revenue each": money, "cost": money, "chance of a loss": chance}
    caption = (
        f"{order} Revenue and profit are for the whole quantity, and the figures after the advice for one auction."
    )
    return Table(yours(table, rows[total["own_columns"]]), formats, caption, rows["advice"] == DROP, EVERY_ROW)


def _on_shown(rows: pd.DataFrame, write: Callable[..., list[str]], *arguments: object) -> pd.Series:
    """Text only for the rows that a page has room for."""
    shown = rows.head(MOST_ROWS)
    return pd.Series(write(shown, *arguments), shown.index).reindex(rows.index)


def _live(rows: pd.DataFrame, own: list[str], next_bids: int) -> Table:
    soon = f"ends within {counted(next_bids, 'bid')}"
    ours = {
        "product": rows["product"],
        "profit": rows["expected_profit"],
        "chance of a loss": rows["shortfall_probability"],
        "cost": rows["cost"],
        "revenue": rows["revenue_mean"],
        "range": _on_shown(rows, ranges, "revenue"),
        "bids so far": rows["bids_so_far"],
        "bids to come": rows["remaining_bids_mean"],
        soon: rows["ending_soon_probability"],
        "final price": rows["final_price_mean"],
    }
    formats: dict[str, Any] = dict.fromkeys(["profit", "cost", "revenue", "final price"], money)
    formats |= {"chance of a loss": chance, soon: chance, "bids so far": "{:,}", "bids to come": "{:,.0f}"}
    caption = "The worst first. Averages, given the bids that each has had. Revenue includes those bids."
    return Table(yours(pd.DataFrame(ours), rows[own]), formats, caption, rows["expected_profit"] < 0, EVERY_ROW)


def _why(rows: pd.DataFrame) -> Table:
    def nearest(shown: pd.DataFrame) -> list[str]:
        known = shown.filter(like="nearest_1_").rename(columns=lambda name: name.removeprefix("nearest_1_"))
        columns = (known[name] for name in ("product", "retail_price", "bid_fee", "bid_increment", "auctions", "mean"))
        return [
            f"{product} at {money(price)}, {fee:g} / {step:g}: {mean:,.0f} bids over {counted(count, 'auction')}"
            if count > 0
            else ""
            for product, price, fee, step, count, mean in zip(*columns, strict=True)
        ]

    effects = EFFECTS | {name: heading for name, heading in OCCASIONAL_EFFECTS.items() if (rows[name] != 1).any()}
    table = {
        "product": rows["product"],
        "forecast bids": rows["duration_mean"],
        "its past auctions": rows["own_auctions"],
        "their average bids": rows["own_mean"],
        "theory": rows["theory_mean"],
        **{heading: rows[name] for name, heading in effects.items()},
        "most like it": _on_shown(rows, nearest),
    }
    counts = ["forecast bids", "its past auctions", "their average bids", "theory"]
    caption = (
        "Bids in an average auction, from its start. The forecast is theory's figure times the factors after it: what "
        "the history shows about your market as a whole, then this product and price, this rule, and so on."
    )
    formats = dict.fromkeys(counts, "{:,.0f}") | dict.fromkeys(effects.values(), "×{:.2f}")
    return Table(pd.DataFrame(table), formats, caption, rest="the table forecast.explanations")
