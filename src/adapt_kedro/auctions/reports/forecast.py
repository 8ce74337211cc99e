"""The manager's page of forecasts: the total, each listing's share of it, and why."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from adapt_kedro.auctions.decisions.listings import DROP, LIST_MORE, RUNNING, SURE, UNCLEAR
from adapt_kedro.auctions.reports.look import BLUE, RED
from adapt_kedro.auctions.reports.wording import (
    MADE_UP,
    MONEY_TERMS,
    chance,
    counted,
    money,
    money_range,
    names,
    ranges,
    rules,
    some_of,
    yours,
)
from adapt_kedro.pages.figures import panels
from adapt_kedro.pages.report import MOST_ROWS, Headline, Section, Table, render_report

MOST_PLOTTED, MOST_DROPS, LONGEST_LABEL = 20, 100, 28
EVERY_ROW = "forecasts.csv"
EFFECTS = {"site_effect": "your market", "product_effect": "this product", "rule_effect": "this rule"}
TERMS = MONEY_TERMS | {
    LIST_MORE: f"The model is at least {SURE:.0%} sure that such auctions make a profit on average.",
    DROP: f"The model is at least {SURE:.0%} sure that such auctions lose money on average.",
    UNCLEAR: "Too near break-even to tell, or an extrapolation.",
    "extrapolation": "The price, fee, increment, site or a covariate is outside what the history has: trust it less.",
    "new kind of product": "No product in the history has a similar name, so only its price and rule speak for it.",
    "theory": "The bids that ideal bidders would make at this price and rule, before any history is looked at.",
}


def verdict(forecasts: pd.DataFrame, explanations: pd.DataFrame, total: dict[str, Any]) -> list[str]:
    cost, profit = total["revenue_mean"] - total["profit_mean"], total["profit_mean"]
    these = "This auction" if total["auctions"] == 1 else f"These {total['auctions']:,} auctions"
    at_retail = " (taken as the retail prices)" * bool((forecasts["cost"] == forecasts["retail_price"]).all())
    revenue = (
        f"{these} should bring in about {money(total['revenue_mean'])}. The chance is 8 in 10 that the figure will be "
        f"from {money_range(total['revenue_p10'], total['revenue_p90'])}."
    )
    margin = (
        f"After costs of {money(cost)}{at_retail}, that is a {'profit' if profit >= 0 else 'loss'} of about "
        f"{money(abs(profit))}. The chance of a loss is {chance(total['loss_probability'])}."
    )
    if not total["auctions"]:
        revenue, margin = "Every listing has a quantity of 0, so there is no total.", ""
    name, ranked = names(forecasts, "advice"), _ranked(forecasts)
    more, drop = (name[ranked.index[ranked["advice"] == advice]] for advice in (LIST_MORE, DROP))
    advice = [f"List more of {some_of(more)}."] * bool(len(more))
    advice += [f"Drop {some_of(drop[::-1])}, which should lose money on average."] * bool(len(drop))
    share, strange = total["extrapolation_share"], forecasts["product"][explanations["unfamiliar_product"]]
    live = int((forecasts["advice"] == RUNNING).sum())
    doubts = {
        f"The total includes the bids already made in {counted(live, 'live listing')}.": live,
        f"Take care: {chance(share) if share < 1 else 'all'} of the revenue rests on prices or rules outside the "
        "history.": share,
        f"The history has no product like {some_of(strange)}.": len(strange),
    }
    cautions = " ".join(sentence for sentence, applies in doubts.items() if applies)
    return list(filter(None, [MADE_UP * total["synthetic"], revenue, margin, " ".join(advice), cautions]))


def printed(forecasts: pd.DataFrame, most: int) -> pd.DataFrame:
    rows = _ranked(forecasts).head(most)
    table = {
        "product": rows["product"],
        "retail": rows["retail_price"].map(money),
        "quantity": rows["quantity"],
        "revenue": rows["revenue_mean"].map(money),
        "range": ranges(rows, "revenue"),
        "profit": rows["expected_profit"].map(money),
        "advice": rows["advice"],
    }
    return pd.DataFrame(table)


def forecast_report(forecasts: pd.DataFrame, explanations: pd.DataFrame, total: dict[str, Any]) -> tuple[str, Figure]:
    answer, name = verdict(forecasts, explanations, total), names(forecasts, "advice")
    forecasts, explanations = forecasts.assign(product=name), explanations.assign(product=name)
    own, ranked = total["own_columns"], _ranked(forecasts)
    headlines = [
        Headline(
            name.title(),
            money(total[f"{name}_mean"]),
            f"range {money_range(total[f'{name}_p10'], total[f'{name}_p90'])}",
        )
        for name in ("revenue", "profit")
    ]
    headlines += [
        Headline("Chance of a loss", chance(total["loss_probability"]), "on the whole batch"),
        Headline("Auctions", f"{total['auctions']:,}", f"of {counted(len(forecasts), 'listing')}"),
    ]
    figure, caption = _draw_revenue(ranked), "The figures are for one auction of each, the most profitable first."
    sections = [Section("Listings", [_listings(ranked, explanations, total, caption), figure])]
    if len(ranked) > MOST_PLOTTED and len(drop := ranked[ranked["advice"] == DROP][::-1]):
        table = _listings(drop.head(MOST_DROPS), explanations, total, "The greatest loss first.")
        sections.append(Section("Listings to drop", [table]))
    if len(live := forecasts[forecasts["advice"] == RUNNING]):
        sections.insert(0, Section("Live auctions", [_live(live, own, total["next_bids"])]))
    sections.append(
        Section("Why these forecasts", [_why(explanations.loc[ranked.index])], folded=len(ranked) > MOST_PLOTTED)
    )
    return render_report("Revenue forecast", total["data"], sections, answer, headlines, TERMS), figure


def _ranked(forecasts: pd.DataFrame) -> pd.DataFrame:
    return forecasts.sort_values("profit_rank", kind="stable")


def _listings(rows: pd.DataFrame, explanations: pd.DataFrame, total: dict[str, Any], caption: str) -> Table:
    strange = explanations["unfamiliar_product"][rows.index]
    ours = {
        "product": rows["product"],
        "profit": rows["expected_profit"],
        "advice": rows["advice"],
        "quantity": rows["quantity"],
        "revenue": rows["revenue_mean"],
        "range": _on_shown(rows, ranges, "revenue"),
        "cost": rows["cost"],
        "chance of a loss": rows["shortfall_probability"],
        "retail": rows["retail_price"],
        "rule": _on_shown(rows, rules, total["covariates"]),
        "note": np.select([rows["extrapolation"], strange], ["extrapolation", "new kind of product"], ""),
    }
    table = pd.DataFrame(ours)
    table = table if table["note"].any() else table.drop(columns="note")
    formats = dict.fromkeys(["profit", "revenue", "cost", "retail"], money) | {"chance of a loss": chance}
    table = yours(table, rows[total["own_columns"]])
    return Table(table, formats | {"quantity": "{:,}"}, caption, rows["advice"] == DROP, EVERY_ROW)


def _on_shown(rows: pd.DataFrame, write: Callable[..., list[str]], *arguments: object) -> pd.Series:
    """Text only for the rows that a page has room for."""
    shown = rows.head(MOST_ROWS)
    return pd.Series(write(shown, *arguments), shown.index).reindex(rows.index)


def _live(rows: pd.DataFrame, own: list[str], next_bids: int) -> Table:
    soon = f"ends within {counted(next_bids, 'bid')}"
    ours = {
        "product": rows["product"],
        "bids so far": rows["bids_so_far"],
        soon: rows["ending_soon_probability"],
        "bids to come": rows["remaining_bids_mean"],
        "final price": rows["final_price_mean"],
        "revenue": rows["revenue_mean"],
        "range": _on_shown(rows, ranges, "revenue"),
    }
    formats: dict[str, Any] = {
        soon: chance,
        "bids so far": "{:,}",
        "bids to come": "{:,.0f}",
        "final price": money,
        "revenue": money,
    }
    caption = "Averages, given the bids that each has had. Revenue includes those bids."
    return Table(yours(pd.DataFrame(ours), rows[own]), formats, caption, rest=EVERY_ROW)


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

    effects = EFFECTS | ({"covariates_effect": "covariates"} if (rows["covariates_effect"] != 1).any() else {})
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
        "the history shows about your market as a whole, then this product and price, then this rule."
    )
    formats = dict.fromkeys(counts, "{:,.0f}") | dict.fromkeys(effects.values(), "×{:.2f}")
    return Table(pd.DataFrame(table), formats, caption, rest="the table forecast.explanations")


def _draw_revenue(ranked: pd.DataFrame) -> Figure:
    half, title = MOST_PLOTTED // 2, "Revenue of one auction, against its cost"
    rows = ranked
    if len(ranked) > MOST_PLOTTED:
        rows, title = pd.concat([ranked.head(half), ranked.tail(half)]), f"{title}: the {half} best and worst"
    figure, (panel,) = panels(title, ranked["data"].iloc[0], 1, height=1.4 + 0.28 * len(rows))
    position = np.arange(len(rows))
    panel.hlines(position, rows["revenue_p10"], rows["revenue_p90"], BLUE, lw=5, alpha=0.45, label="8 auctions in 10")
    panel.plot(rows["revenue_mean"], position, "o", color=BLUE, label="average")
    panel.plot(rows["cost"], position, "|", color=RED, markersize=13, markeredgewidth=2, label="cost")
    # The end of a name, such as a price or a size, is often what tells it apart.
    labels = [
        name if len(name) <= LONGEST_LABEL else f"{name[: LONGEST_LABEL - 11]}…{name[-10:]}" for name in rows["product"]
    ]
    panel.set_yticks(position, labels, fontsize=8)
    panel.set(xscale="log", xlabel="revenue (ratio scale)", ylim=(len(rows) - 0.5, -0.5))
    panel.minorticks_off()
    decades = np.ptp(np.log10(panel.get_xlim()))
    panel.xaxis.set_major_locator(LogLocator(subs=[1, 2, 5] if decades < 2 else [1, 3] if decades < 3 else [1]))
    panel.xaxis.set_major_formatter("{x:,.10g}")
    figure.legend(loc="outside lower center", ncols=3, fontsize=8)
    return figure
