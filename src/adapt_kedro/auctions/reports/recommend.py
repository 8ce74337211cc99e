"""The manager's page of advice: the fee and increment to choose for each listing."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from adapt_kedro.auctions.decisions.recommendations import (
    CLOSE_CALL,
    CLOSE_CHANCE,
    EXTRAPOLATION,
    KEEP,
    NO_EVIDENCE,
    ONLY_RULE,
    RECOMMENDED,
    SUPPORTED,
    SWITCH,
)
from adapt_kedro.auctions.records import RULE
from adapt_kedro.auctions.reports.look import BLUE, GREEN, GREY, title_with
from adapt_kedro.auctions.reports.wording import (
    MADE_UP,
    MONEY_TERMS,
    chance,
    counted,
    money,
    names,
    rules,
    some_of,
    yours,
)
from adapt_kedro.files import beside
from adapt_kedro.pages.figures import panels
from adapt_kedro.pages.report import MOST_ROWS, Headline, Section, Table, render_report

MOST_PANELS, MOST_BARS, MOST_EXTRAPOLATIONS = 4, 6, 4
# In the order in which they need a manager's attention.
VERDICTS = {
    SWITCH: "Another rule that the history has run should earn more than the listed one.",
    CLOSE_CALL: f"The listed rule and another are too close to call: each has at least a {CLOSE_CHANCE:.0%} chance.",
    KEEP: "The listed rule is the best of those that the history has run.",
    ONLY_RULE: "The history has run just one rule on prizes of about this worth, so there is nothing to compare.",
    NO_EVIDENCE: "The history has too few auctions like this one, under its rule or a better one.",
}
TERMS = {
    **{name: MONEY_TERMS[name] for name in ("profit", "revenue", "chance of a loss", "rule")},
    **VERDICTS,
    "gain": "How much more one auction should earn than under the listed rule.",
    "trial": "How many auctions to run under each of the two rules, side by side, to tell which is better.",
    "marked down": (
        "The best of many rules owes some of its record to luck. So rules other than the listed one have this share "
        "taken off their forecast, and more if little is known of them. Their gain is then one to count on."
    ),
    "similar auctions": "The history's auctions under this rule and format, on prizes of about this worth.",
    "chance to be better": "The chance that this rule truly earns more than the recommended one.",
}
CAUSE = (
    "If a rule was kept for special items or times, try it out before relying on it: the history shows what happened "
    "under each rule, not why."
)


def choose(recommendations: pd.DataFrame, compared: list[str], own: list[str]) -> pd.DataFrame:
    """A row for each listing: its listed rule, the recommended one, and the strongest rival in a close call."""
    # With no evidence about the listed rule, a rule that looks worse is no advice.
    status = recommendations["status"].where(recommendations["verdict"] != NO_EVIDENCE)
    listed = recommendations[recommendations["as_listed"]].set_index("listing", drop=False)
    best = recommendations[status == RECOMMENDED].set_index("listing").reindex(listed.index)
    close = recommendations[(status == SUPPORTED) & recommendations["within_uncertainty"]]
    close = close.sort_values("chance_to_beat_recommended", ascending=False, kind="stable")
    rival = close.drop_duplicates("listing").set_index("listing").reindex(listed.index)
    parts = [
        listed[["data", "listing", "product", "verdict", "retail_price", "fixed_price", "cost", "quantity"]],
        listed.filter(["site"]),
        listed[[*compared, "expected_profit", "extrapolation"]].add_prefix("listed_"),
        best[[*compared, "expected_profit"]].add_prefix("recommended_"),
        best[["gain_over_listed", "shortfall_probability", "similar_auctions"]],
        rival[compared].add_prefix("rival_"),
        rival["trial_auctions"],
    ]
    return beside(pd.concat(parts, axis=1), listed[own]).reset_index(drop=True)


def summarise(choices: pd.DataFrame) -> dict[str, Any]:
    """`gain` is what all the switches add to the batch's expected profit."""
    switches = choices[choices["verdict"] == SWITCH]
    return {
        "listings": len(choices),
        "verdicts": {name: int((choices["verdict"] == name).sum()) for name in VERDICTS},
        "gain": float(switches["gain_over_listed"] @ switches["quantity"]),
    }


def verdict(choices: pd.DataFrame, summary: dict[str, Any]) -> list[str]:
    counts, compared, paragraphs = summary["verdicts"], summary["compared"], [MADE_UP] * summary["synthetic"]
    name = names(choices, "verdict")

    def some(kind: str) -> str:
        if counts[kind] == len(choices):
            return "this listing" if len(choices) == 1 else f"all {len(choices):,} listings"
        return counted(counts[kind], "listing")

    if counts[SWITCH]:
        first = _by_attention(choices).head(1)
        paragraphs.append(
            f"Switch the rule of {some(SWITCH)}, for about {money(summary['gain'])} more profit. The most is on "
            f"{name[first.index[0]]}: from {_rules(first, 'listed', compared)[0]} to "
            f"{_rules(first, 'recommended', compared)[0]}."
        )
        untried = (choices["listed_extrapolation"] & (choices["verdict"] == SWITCH)).sum()
        doubt = f" For {counted(untried, 'listing')} it has hardly run the listed rule, so that gain rests on theory."
        paragraphs.append(CAUSE + doubt * bool(untried))
    if counts[CLOSE_CALL]:
        trials = choices.loc[choices["verdict"] == CLOSE_CALL, "trial_auctions"]
        paragraphs.append(
            f"For {some(CLOSE_CALL)} the best rules are too close to call, so there is no need to change. Settling "
            f"one takes a trial of {'about' if len(trials) == 1 else 'typically'} {trials.median():,.0f} auctions "
            "under each rule."
        )
    if counts[KEEP]:
        paragraphs.append(f"Keep the rule of {some(KEEP)}: no other that you have run looks as good.")
    if counts[ONLY_RULE]:
        only = _rules(choices[choices["verdict"] == ONLY_RULE], "recommended", compared)
        paragraphs.append(
            f"For {some(ONLY_RULE)} there is nothing to compare: the history has run only one rule on such prizes "
            f"({some_of(only)}). To learn whether another earns more, run some auctions under it and update the model."
        )
    if counts[NO_EVIDENCE]:
        unknown = some_of(name[choices["verdict"] == NO_EVIDENCE])
        paragraphs.append(f"There is no advice on {unknown}: the history has too few similar auctions.")
    return paragraphs


def printed(choices: pd.DataFrame, summary: dict[str, Any], most: int) -> pd.DataFrame:
    rows = _by_attention(choices).head(most)
    table = _choices(rows, summary).rows[["product", "retail", "verdict", "listed rule", "recommended rule", "gain"]]
    return table.assign(retail=table["retail"].map(money), gain=table["gain"].map(money, na_action="ignore"))


def recommend_report(
    recommendations: pd.DataFrame, choices: pd.DataFrame, summary: dict[str, Any]
) -> tuple[str, Figure]:
    name, compared, counts = names(choices, "verdict"), summary["compared"], summary["verdicts"]
    ranked = _by_attention(choices.assign(product=name))
    recommendations = recommendations.assign(product=recommendations["listing"].map(name.set_axis(choices["listing"])))
    figure = _draw_rules(recommendations, ranked["listing"].head(MOST_PANELS), compared)
    untried = recommendations["status"] == EXTRAPOLATION
    sections = [
        Section("What to do with each listing", [_choices(ranked, summary), figure]),
        Section("Every rule that the history has run", [_options(recommendations[~untried], compared)], folded=True),
        Section(
            "Rules that it has not run",
            [
                "They are never recommended, as their figures rest on theory. These are each listing's best.",
                _options(recommendations[untried].groupby("listing").head(MOST_EXTRAPOLATIONS), compared),
            ],
            folded=True,
        ),
    ]
    sections = [
        section for section, shown in zip(sections, (True, not untried.all(), untried.any()), strict=True) if shown
    ]
    headlines = [Headline("Gain from switching", money(summary["gain"]), "over all auctions")] * bool(counts[SWITCH])
    headlines += [
        Headline(name.capitalize(), f"{count:,}", f"of {counted(len(choices), 'listing')}")
        for name, count in counts.items()
        if count
    ]
    answer = verdict(choices, summary)
    return render_report("Which rule to choose", summary["data"], sections, answer, headlines[:4], TERMS), figure


def _by_attention(choices: pd.DataFrame) -> pd.DataFrame:
    urgency = choices["verdict"].map({name: place for place, name in enumerate(VERDICTS)})
    return choices.iloc[np.lexsort((-(choices["gain_over_listed"] * choices["quantity"]).fillna(0), urgency))]


def _rules(choices: pd.DataFrame, which: str, compared: list[str]) -> list[str]:
    terms = choices[[f"{which}_{name}" for name in compared]].set_axis(compared, axis=1)
    return rules(terms.assign(fixed_price=choices["fixed_price"]), compared[len(RULE) :])


def _choices(rows: pd.DataFrame, summary: dict[str, Any]) -> Table:
    ours = {
        "product": rows["product"],
        "verdict": rows["verdict"],
        "gain": rows["gain_over_listed"],
        "recommended rule": _rules(rows, "recommended", summary["compared"]),
        "listed rule": _rules(rows, "listed", summary["compared"]),
        "profit": rows["recommended_expected_profit"],
        "cost": rows["cost"],
        "retail": rows["retail_price"],
        "quantity": rows["quantity"],
    }
    if rows["trial_auctions"].notna().any():
        ours |= {"close rival": _rules(rows, "rival", summary["compared"]), "trial": rows["trial_auctions"]}
    formats = dict.fromkeys(["gain", "profit", "cost", "retail"], money) | dict.fromkeys(
        ["trial", "quantity"], "{:,.0f}"
    )
    table = yours(pd.DataFrame(ours), rows[summary["own_columns"]])
    caption = "Gain and profit are for one auction under the recommended rule, marked down for luck."
    return Table(table, formats, caption, rest="recommendations.xlsx")


def _options(options: pd.DataFrame, compared: list[str]) -> Table:
    rows = options.head(MOST_ROWS)
    table = {
        "product": rows["product"],
        "rule": rules(rows, compared[len(RULE) :]),
        "profit": rows["expected_profit"],
        "as listed": rows["as_listed"],
        "cost": rows["cost"],
        "chance of a loss": rows["shortfall_probability"],
        "similar auctions": rows["similar_auctions"],
        "chance to be better": rows["chance_to_beat_recommended"],
        "marked down": rows["markdown"],
        "listing": rows["listing"],
    }
    formats: dict[str, Any] = {
        **dict.fromkeys(["profit", "cost"], money),
        **dict.fromkeys(["chance of a loss", "chance to be better"], chance),
        **dict.fromkeys(["similar auctions", "listing"], "{:,.0f}"),
        "marked down": "{:.0%}",
    }
    shown = pd.DataFrame(table).dropna(axis="columns", how="all").reindex(options.index)
    return Table(shown, formats, "", rows["status"] == RECOMMENDED, "recommendations.csv")


def _draw_rules(recommendations: pd.DataFrame, listings: pd.Series, compared: list[str]) -> Figure:
    data, title = recommendations["data"].iloc[0], "Profit of one auction under the best rules that have been run"
    figure, axes = panels(title, data, len(listings), 2, 2.5)
    for panel, listing in zip(axes, listings, strict=True):
        _draw_listing(panel, recommendations[recommendations["listing"] == listing], compared)
    keys = {label: key for panel in axes for key, label in zip(*panel.get_legend_handles_labels(), strict=True)}
    figure.legend(keys.values(), keys.keys(), loc="outside lower center", ncols=3, fontsize=8)
    return figure


def _draw_listing(panel: Axes, options: pd.DataFrame, compared: list[str]) -> None:
    among_best = (options["status"] != EXTRAPOLATION) & (np.arange(len(options)) < MOST_BARS - 1)
    rows = options[among_best | options["as_listed"]].reset_index(drop=True)
    for status, label, shade in (
        (RECOMMENDED, "recommended", GREEN),
        (SUPPORTED, "also run", BLUE),
        (EXTRAPOLATION, "hardly run", GREY),
    ):
        if len(bars := rows[rows["status"] == status]):
            panel.barh(bars.index, bars["expected_profit"], 0.6, color=shade, label=label)
    marks = np.where(rows["as_listed"], " (listed)", "")
    panel.set_yticks(rows.index, np.char.add(rules(rows, compared[len(RULE) :]), marks), fontsize=8)
    panel.set_ylim(max(len(rows), 3) - 0.5, -0.5)
    panel.locator_params(axis="x", nbins=4)
    panel.xaxis.set_major_formatter("{x:,.10g}")
    title_with(panel, rows["product"][0], f"retail {money(rows['retail_price'][0])}, cost {money(rows['cost'][0])}")
