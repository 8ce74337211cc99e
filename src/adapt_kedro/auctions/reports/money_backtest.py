"""The backtest in money, as a part of a page, as sentences and as plain values."""

from typing import Any, NamedTuple

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from adapt_kedro.auctions.decisions.recent_average import ITEM, LAST
from adapt_kedro.auctions.experiments.money_backtest.scores import BASELINE, OURS
from adapt_kedro.auctions.experiments.money_backtest.stretches import FEWEST_IN_STRETCH, FEWEST_KNOWN, SHUFFLED
from adapt_kedro.auctions.reports.look import PURPLE, YELLOW
from adapt_kedro.auctions.reports.wording import money, period
from adapt_kedro.pages.figures import panels
from adapt_kedro.pages.report import Headline, Section, Table

WORST_ITEMS = 15
# Two losses differ if their gap is this many standard errors.
CLEAR = 2.0
MONEY = "{:,.0f}"
TOO_SHORT = f"Revenue was not backtested: that takes more than {FEWEST_KNOWN} finished auctions."
TERMS = {
    OURS: "This project's model, which train, forecast and plan use.",
    BASELINE: f"Expects of each item what its last {LAST} finished auctions took, with their spread as its range.",
    "stretch": "Successive auctions that are forecast together, by a model that has seen only earlier ones.",
    "80% range": "Should hold the actual revenue 8 times in 10. It is not a best and a worst case.",
    "error of a total": "How far the forecast of a stretch's revenue was from the actual one, on average.",
    "error of one auction": "How far the forecast of a single auction's revenue was from the actual one, on average.",
    "auctions in range": "The share of single auctions whose revenue fell in their own 80% range; 80% is right.",
    "miss": "The forecast less the actual revenue, over all of an item's tested auctions.",
}
PINBALL = (
    "The pinball loss scores an auction's 10%, 50% and 90% points, so that a range that is too narrow, too wide or "
    "misplaced scores worse. It is no loss of money. Over the retail price, a few dear items do not decide it."
)


class PagePart(NamedTuple):
    verdict: list[str]
    headlines: list[Headline]
    sections: list[Section]
    terms: dict[str, str]


def headline(summary: pd.DataFrame, stretches: pd.DataFrame) -> dict[str, Any]:
    """Our row of `summary` as plain values, with the other's under `last_50_average` and the verdict in words."""
    if summary.empty:
        return {"verdict": TOO_SHORT}
    rows = summary.astype(object).where(summary.notna(), None).set_index("method").to_dict("index")
    scores = ["revenue_mean", "stretch_error", "mean_absolute_error", "coverage", "pinball", "relative_pinball"]
    return {
        **{name: value for name, value in rows[OURS].items() if not name.endswith("pinball_error")},
        "last_50_average": {name: rows[BASELINE][name] for name in scores},
        "verdict": " ".join(verdict(summary, stretches)),
    }


def verdict(summary: pd.DataFrame, stretches: pd.DataFrame) -> list[str]:
    if summary.empty:
        return [TOO_SHORT]
    ours, theirs = _rows(summary)
    count, covered = ours["stretches"], ours["stretches_covered"]
    miss = ours["revenue_mean"] / ours["revenue"] - 1 if ours["revenue"] else 0.0
    answer = (
        f"{_tested(ours, stretches)} took {ours['revenue']:,.0f}, against a forecast of {ours['revenue_mean']:,.0f}, "
        f"which was {abs(miss):.1%} too {'high' if miss > 0 else 'low'}."
    )
    simple = f"Expecting of each item what its last {LAST} auctions took"
    totals = (
        f"That was {'inside' if covered else 'outside'} the forecast's 80% range. {simple} was off by "
        f"{theirs['stretch_error']:.1%}."
        if count == 1
        else f"They were forecast in {count} stretches of about {ours['auctions'] / count:,.0f} auctions. A stretch's "
        f"revenue was missed by {ours['stretch_error']:.1%} on average, and fell in its 80% range {covered} times in "
        f"{count}. {simple} missed by {theirs['stretch_error']:.1%}."
    )
    gap = theirs["relative_pinball"] - ours["relative_pinball"]
    if ours["auctions"] >= FEWEST_IN_STRETCH and abs(gap) > CLEAR * theirs["relative_pinball_error"]:
        singly = f"For single auctions, the model's ranges were {'more' if gap > 0 else 'less'} accurate than that."
    else:
        singly = "For single auctions, neither way was clearly more accurate."
    return [answer, f"{totals} {singly}", *_caveats(ours)]


def score_table(summary: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "method": summary["method"],
            "forecast": summary["revenue_mean"].map(MONEY.format),
            "actual": summary["revenue"].map(MONEY.format),
            "error of a total": summary["stretch_error"].map("{:.1%}".format),
            "error of one auction": summary["mean_absolute_error"].map(money),
            "auctions in range": summary["coverage"].map("{:.0%}".format),
        }
    )


def revenue_figure(stretches: pd.DataFrame, data: str) -> Figure:
    figure, (panel,) = panels("Revenue of each stretch: forecast and actual", data)
    if stretches.empty:
        panel.text(0.5, 0.5, "Too few finished auctions", ha="center", transform=panel.transAxes)
        panel.set_axis_off()
        return figure
    ours, theirs = (stretches[stretches["method"] == method] for method in (OURS, BASELINE))
    at, low, high = ours["stretch"], ours["revenue_p10"], ours["revenue_p90"]
    panel.bar(at, high - low, 0.6, low, color=PURPLE, alpha=0.25, label=f"{OURS}: 80% range")
    panel.hlines(ours["revenue_mean"], at - 0.3, at + 0.3, color=PURPLE, label=f"{OURS}: forecast")
    panel.plot(at, theirs["revenue_mean"], "x", color=YELLOW, label=BASELINE)
    panel.plot(at, ours["revenue"], "o", color="black", markersize=5, label="actual")
    panel.use_sticky_edges = False
    panel.set(xlabel="stretch", ylabel="revenue", xlim=(0.3, len(ours) + 0.7), ylim=(0, None))
    panel.xaxis.set_major_locator(MaxNLocator(10, integer=True, min_n_ticks=1))
    panel.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    figure.legend(loc="outside lower center", ncols=4, fontsize=9)
    return figure


def page_part(summary: pd.DataFrame, stretches: pd.DataFrame, items: pd.DataFrame, figure: Figure) -> PagePart:
    if summary.empty:
        return PagePart([TOO_SHORT], [], [], {})
    ours, theirs = _rows(summary)
    headlines = [
        Headline("Actual revenue", MONEY.format(ours["revenue"]), f"forecast: {ours['revenue_mean']:,.0f}"),
        Headline("Error of a total", f"{ours['stretch_error']:.0%}", f"{BASELINE}: {theirs['stretch_error']:.0%}"),
        Headline("Totals in range", f"{ours['stretches_covered']} of {ours['stretches']}", "8 in 10 is right"),
        Headline("Auctions in range", f"{ours['coverage']:.0%}", f"{BASELINE}: {theirs['coverage']:.0%}"),
    ]
    design = (
        "The auctions held back were cut into stretches, and forecast by a model fitted on the others."
        if ours["order"] == SHUFFLED
        else f"The latest auctions, by {ours['order']}, were cut into stretches. Each was forecast by a model fitted "
        "only on the auctions before it, as it would have been at the time."
    )
    luck = "An item with few auctions is often missed by chance: one auction may take several times its average."
    sections = [
        Section(
            "Forecast and actual revenue",
            [design, figure, Table(score_table(summary), emphasised=summary["method"] == OURS)],
        ),
        Section("The worst-missed items", [luck, _worst_items(items)]),
        Section("Each stretch", [_stretch_table(stretches)], folded=True),
        Section("For statisticians: the score of the ranges", [PINBALL, _pinball_table(summary)], folded=True),
    ]
    return PagePart(verdict(summary, stretches), headlines, sections, TERMS)


def _rows(summary: pd.DataFrame) -> list[dict[str, Any]]:
    rows = summary.set_index("method").to_dict("index")
    return [rows[OURS], rows[BASELINE]]


def _tested(ours: dict[str, Any], stretches: pd.DataFrame) -> str:
    if stretches["first"].dtype.kind == "M":
        first, last = stretches["first"].min().floor("D"), stretches["last"].max().floor("D")
        return f"The {ours['auctions']:,} auctions of {period(first, (last - first).days + 1)}"
    if ours["order"] == SHUFFLED:
        return f"The {ours['auctions']:,} auctions that were held back at random"
    return f"The history's last {ours['auctions']:,} auctions"


def _pinball_table(summary: pd.DataFrame) -> Table:
    names = {"pinball": "pinball loss", "relative_pinball": "over the retail price"}
    return Table(
        summary[["method", *names]].rename(columns=names), dict(zip(names.values(), ("{:,.2f}", "{:.4f}"), strict=True))
    )


def _caveats(ours: dict[str, Any]) -> list[str]:
    caveats = {
        "The history has no usable dates or declared row order, so this cannot show how the market moves, and next "
        "week's errors may be larger. Add a date column, or give --order.": ours["order"] == SHUFFLED,
        f"Auctions left out for having no place in time: {ours['left_out']:,}.": ours["left_out"],
        f"Tested auctions that were still running: {ours['running']:,}. Their actual revenue is an estimate: what they "
        "had taken, and what auctions that got as far went on to take.": ours["running"],
    }
    return [text for text, applies in caveats.items() if applies]


def _worst_items(items: pd.DataFrame) -> Table:
    keys = list(items.columns.intersection(ITEM))
    theirs = items.loc[items["method"] == BASELINE, [*keys, "revenue_mean"]].rename(columns={"revenue_mean": BASELINE})
    rows = items[items["method"] == OURS].head(WORST_ITEMS).merge(theirs)
    names = {"retail_price": "retail", "fixed_price": "fixed price", "revenue": "actual", "revenue_mean": "forecast"}
    telling = [key for key in ("site", "fixed_price") if key in items and items[key].nunique() > 1]
    shown = rows[["product", "retail_price", "miss", "auctions", "revenue", "revenue_mean", BASELINE, *telling]]
    formats = dict.fromkeys(["actual", "forecast", BASELINE], MONEY) | dict.fromkeys(
        ["retail", "fixed price"], "{:,.2f}"
    )
    return Table(shown.rename(columns=names), {**formats, "miss": "{:+,.0f}"})


def _stretch_table(stretches: pd.DataFrame) -> Table:
    ours, theirs = (stretches[stretches["method"] == method].reset_index() for method in (OURS, BASELINE))
    dated = ours["first"].dtype.kind == "M"
    table = pd.DataFrame(
        {
            "stretch": ours["stretch"],
            "actual": ours["revenue"],
            "forecast": ours["revenue_mean"],
            "80% range": ours["revenue_p10"].map(MONEY.format) + " to " + ours["revenue_p90"].map(MONEY.format),
            "in range": ours["covered"].astype(bool),
            BASELINE: theirs["revenue_mean"],
            "auctions": ours["auctions"],
            **({"from": ours["first"].dt.floor("D"), "to": ours["last"].dt.floor("D")} if dated else {}),
        }
    )
    return Table(table, dict.fromkeys(["actual", "forecast", BASELINE, "auctions"], MONEY))
