"""The manager's page of advice: one action for each listing."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from adapt_kedro.auctions.decisions.listings import SURE
from adapt_kedro.auctions.decisions.recommendations import (
    CLOSE_CALL,
    DROP,
    EXTRAPOLATION,
    KEEP,
    NO_EVIDENCE,
    ONLY_RULE,
    RECOMMENDED,
    SUPPORTED,
    SWITCH,
    TRIAL,
)
from adapt_kedro.auctions.records import RULE
from adapt_kedro.auctions.reports import glossary
from adapt_kedro.auctions.reports.costs import cost_note
from adapt_kedro.auctions.reports.look import BLUE, GREEN, GREY, title_with
from adapt_kedro.auctions.reports.wording import MADE_UP, chance, counted, money, names, rules, some_of, yours
from adapt_kedro.files import beside
from adapt_kedro.pages.figures import panels
from adapt_kedro.pages.report import MOST_ROWS, Headline, Section, Table, render_report

MOST_PANELS, MOST_BARS, MOST_EXTRAPOLATIONS = 4, 6, 4
VERDICTS = (SWITCH, CLOSE_CALL, KEEP, ONLY_RULE, NO_EVIDENCE)
# In the order in which they need a manager's attention.
ACTIONS = {
    SWITCH: f"Another rule is at least {SURE:.0%} sure to earn more, and has run side by side with the listed one.",
    DROP: f"Under every rule that has been run, the listing is at least {SURE:.0%} sure to lose money on average.",
    TRIAL: "Another rule looks better. Run both, at random over the same days, and update the model.",
    KEEP: "No other rule is likely to earn much more.",
}
TERMS = {
    **ACTIONS,
    **glossary.terms("profit", "revenue", "chance of a loss", "rule"),
    "gain": "How much more all of a listing's auctions should earn under the new rule.",
    "chance it is better": "The chance that this rule truly earns more than the listed one.",
    "trial size": "How many auctions to run under each of the two rules, to tell which is better.",
    "marked down": "The best-looking of many rules is partly lucky, so this share was taken off its forecast.",
    "similar auctions": "The history's auctions under this rule, on prizes of about this worth.",
}
HEADINGS = {
    "listing": "Listing",
    "product": "Product",
    "action": "Action",
    "reason": "Why",
    "listed_rule": "Listed rule",
    "new_rule": "New rule",
    "total_gain": "Gain on the whole quantity",
    "gain": "Gain on one auction",
    "chance": "Chance that the new rule is better",
    "trial": "Trial: auctions under each rule",
    "listed_expected_profit": "Profit of one auction as listed",
    "quantity": "Quantity",
    "retail_price": "Retail price",
    "cost": "Cost",
    "site": "Site",
}
CAUSE = "If a rule was kept for special hours or occasions, try it out first: the history shows what happened, not why."
FEE_HELD = "Each listing keeps its bid fee, as bids are bought in advance. To compare fees too, add --compare-fees."


def choose(recommendations: pd.DataFrame, compared: list[str], own: list[str]) -> pd.DataFrame:
    """A row for each listing: its action, its listed rule and the recommended one, and that one's rival in a trial."""
    listed = recommendations[recommendations["as_listed"]].set_index("listing", drop=False)
    best = recommendations[recommendations["status"] == RECOMMENDED].set_index("listing").reindex(listed.index)
    # One of a trial's two rules is always the listed one.
    open_questions = recommendations[
        (recommendations["status"] != RECOMMENDED) & recommendations["trial_auctions"].notna()
    ]
    order = {"as_listed": False, "chance_to_beat_listed": False}
    rival = open_questions.sort_values(list(order), ascending=list(order.values()), kind="stable")
    rival = rival.drop_duplicates("listing").set_index("listing").reindex(listed.index)
    rival = rival.where(listed["verdict"] == CLOSE_CALL)
    parts = [
        listed[["listing", "product", "action"]],
        _reasons(listed, best).rename("reason"),
        best[["gain_over_listed", "chance_to_beat_listed"]],
        rival["trial_auctions"],
        listed[[*compared, "expected_profit", "extrapolation"]].add_prefix("listed_"),
        best[[*compared, "expected_profit"]].add_prefix("recommended_"),
        rival[compared].add_prefix("rival_"),
        best[["shortfall_probability", "similar_auctions"]],
        listed[["verdict", "loses_under_every_rule", "retail_price", "fixed_price", "cost", "quantity"]],
        listed.filter(["site"]),
    ]
    return beside(pd.concat(parts, axis=1), listed[own], ["data"]).assign(data=listed["data"]).reset_index(drop=True)


def summarise(choices: pd.DataFrame) -> dict[str, Any]:
    """`gain` is what all the switches add to the batch's expected profit."""
    switches = choices[choices["action"] == SWITCH]
    return {
        "listings": len(choices),
        "actions": {name: int((choices["action"] == name).sum()) for name in ACTIONS},
        "verdicts": {name: int((choices["verdict"] == name).sum()) for name in VERDICTS},
        "gain": float(switches["gain_over_listed"] @ switches["quantity"]),
    }


def in_words(choices: pd.DataFrame, summary: dict[str, Any]) -> pd.DataFrame:
    """`choices` without the user's own columns, and with just those figures that belong to each listing's action."""
    changes, compared = choices["action"].isin([SWITCH, TRIAL]), summary["compared"]
    gain = choices["gain_over_listed"].where(choices["action"] == SWITCH)
    return choices.drop(columns=summary["own_columns"]).assign(
        listed_rule=_rules(choices, "listed", compared),
        new_rule=np.where(changes, _rules(choices, "recommended", compared), ""),
        gain=gain,
        total_gain=gain * choices["quantity"],
        chance=choices["chance_to_beat_listed"].where(changes),
        trial=choices["trial_auctions"].where(choices["action"] == TRIAL),
    )


def verdict(choices: pd.DataFrame, summary: dict[str, Any]) -> list[str]:
    rows = _by_attention(in_words(choices, summary).assign(name=names(choices, "action")))
    switches, drops, trials, kept = (rows[rows["action"] == action] for action in ACTIONS)
    paragraphs = []

    def some(part: pd.DataFrame) -> str:
        if len(part) == len(rows):
            return "this listing" if len(rows) == 1 else f"all {len(rows):,} listings"
        return counted(len(part), "listing")

    if len(switches):
        first = switches.iloc[0]
        paragraphs.append(
            f"Switch the rule of {some(switches)}, for about {money(summary['gain'])} more profit on the "
            f"{counted(switches['quantity'].sum(), 'auction')} listed. The most is on {first['name']}: from "
            f"{first['listed_rule']} to {first['new_rule']}. {CAUSE}"
        )
    if len(drops):
        paragraphs.append(
            f"Drop {some(drops)}, which will lose money under every rule that you have run: {some_of(drops['name'])}. "
            f"As listed, the loss is about {money(-drops['listed_expected_profit'] @ drops['quantity'])}."
        )
    if len(trials):
        first = trials.iloc[trials["trial"].argmin()]
        paragraphs.append(
            f"Try another rule on {some(trials)} before you change {'it' if len(trials) == 1 else 'them'}. The "
            f"quickest to settle is {first['name']}: run {first['trial']:,.0f} auctions under {first['new_rule']} "
            f"and as many under {first['listed_rule']}, over the same days."
        )
    if len(kept):
        paragraphs.append(f"Keep the rule of {some(kept)}. {_why_kept(kept)}")
    if len(losers := rows[rows["loses_under_every_rule"] & (rows["action"] != DROP)]):
        paragraphs.append(
            f"No rule is expected to cover the cost of {some_of(losers['name'])}, though that is not sure."
        )
    if choices["loses_under_every_rule"].any():
        paragraphs.append(cost_note(choices, summary["cost_headers"]))
    paragraphs.insert(1, MADE_UP * summary["synthetic"])
    return list(filter(None, [*paragraphs, FEE_HELD * summary["fee_held"]]))


def printed(choices: pd.DataFrame, summary: dict[str, Any], most: int) -> pd.DataFrame:
    table = _choices(choices, summary)
    shown = table.rows.head(most).filter(
        ["product", "action", "listed rule", "new rule", "gain", "chance it is better", "trial size"]
    )
    written = {
        name: shown[name].map(table.formats[name], na_action="ignore") for name in shown if name in table.formats
    }
    return shown.assign(**written).fillna("")


def recommend_report(
    recommendations: pd.DataFrame, choices: pd.DataFrame, summary: dict[str, Any]
) -> tuple[str, Figure]:
    name, compared, counts = names(choices, "action"), summary["compared"], summary["actions"]
    recommendations = recommendations.assign(product=recommendations["listing"].map(name.set_axis(choices["listing"])))
    figure = _draw_rules(recommendations, _by_attention(choices)["listing"].head(MOST_PANELS), compared)
    untried = recommendations["status"] == EXTRAPOLATION
    sections = [Section("What to do with each listing", [_choices(choices, summary), figure])]
    if not untried.all():
        tried = _options(recommendations[~untried], compared)
        sections.append(Section("Every rule that the history has run", [tried], folded=True))
    if untried.any():
        note = "They are never recommended, as their figures rest on theory. These are each listing's best."
        best = _options(recommendations[untried].groupby("listing").head(MOST_EXTRAPOLATIONS), compared)
        sections.append(Section("Rules that it has hardly run", [note, best], folded=True))
    headlines = [Headline("Gain from switching", money(summary["gain"]), "over all auctions")] * bool(counts[SWITCH])
    headlines += [
        Headline(action.capitalize(), f"{count:,}", f"of {counted(len(choices), 'listing')}")
        for action, count in counts.items()
        if count
    ]
    answer = verdict(choices, summary)
    return render_report("Which rule to choose", summary["data"], sections, answer, headlines[:4], TERMS), figure


def _reasons(listed: pd.DataFrame, best: pd.DataFrame) -> pd.Series:
    action, verdict = listed["action"], listed["verdict"]
    cases = {
        "It loses money under every rule.": action == DROP,
        "The new rule has earned more, side by side.": action == SWITCH,
        "The two rules have hardly shared an item, or a period.": (action == TRIAL) & best["side_by_side"].eq(False),
        "The new rule may earn more, but that is not sure.": action == TRIAL,
        "The history has too few auctions like it.": verdict == NO_EVIDENCE,
        "No other rule has been run on such prizes.": verdict == ONLY_RULE,
        "Other rules earn about the same.": verdict == CLOSE_CALL,
    }
    reason = pd.Series(np.select(list(cases.values()), list(cases), "It is the best rule."), listed.index)
    return reason + np.where(
        listed["loses_under_every_rule"] & (action != DROP), " Every rule is expected to lose.", ""
    )


def _why_kept(kept: pd.DataFrame) -> str:
    unknown, alone = ((kept["verdict"] == verdict).sum() for verdict in (NO_EVIDENCE, ONLY_RULE))
    reasons = {
        "no other rule is likely to earn much more": len(kept) - unknown - alone,
        "there is nothing to compare, as you have run no other rule on such prizes": alone,
        "the history has too few similar auctions to say": unknown,
    }
    return " ".join(
        f"{reason.capitalize()}." if count == len(kept) else f"For {count:,}, {reason}."
        for reason, count in reasons.items()
        if count
    )


def _by_attention(choices: pd.DataFrame) -> pd.DataFrame:
    urgency = choices["action"].map({name: place for place, name in enumerate(ACTIONS)})
    at_stake = choices["gain_over_listed"].where(choices["action"] != DROP, -choices["listed_expected_profit"])
    return choices.iloc[np.lexsort((-(at_stake * choices["quantity"]).fillna(0), urgency))]


def _rules(choices: pd.DataFrame, which: str, compared: list[str]) -> list[str]:
    terms = choices[[f"{which}_{name}" for name in compared]].set_axis(compared, axis=1)
    return rules(terms.assign(fixed_price=choices["fixed_price"]), compared[len(RULE) :])


def _choices(choices: pd.DataFrame, summary: dict[str, Any]) -> Table:
    rows = _by_attention(in_words(choices, summary).assign(product=names(choices, "action")))
    columns = {
        "product": "product",
        "action": "action",
        "listed_rule": "listed rule",
        "new_rule": "new rule",
        "total_gain": "gain",
        "chance": "chance it is better",
        "trial": "trial size",
        "reason": "why",
        "quantity": "quantity",
        "listed_expected_profit": "profit of one as listed",
    }
    ours = rows[list(columns)].rename(columns=columns).replace({"new rule": {"": None}}).dropna(axis=1, how="all")
    formats: dict[str, Any] = dict.fromkeys(["gain", "profit of one as listed"], money)
    formats |= dict.fromkeys(["trial size", "quantity"], "{:,.0f}".format) | {"chance it is better": chance}
    return Table(yours(ours, choices.loc[rows.index, summary["own_columns"]]), formats, rest="recommendations.xlsx")


def _options(options: pd.DataFrame, compared: list[str]) -> Table:
    rows = options.head(MOST_ROWS)
    table = {
        "product": rows["product"],
        "rule": rules(rows, compared[len(RULE) :]),
        "profit of one": rows["expected_profit"],
        "as listed": rows["as_listed"],
        "chance it is better": rows["chance_to_beat_listed"],
        "chance of a loss": rows["shortfall_probability"],
        "similar auctions": rows["similar_auctions"],
        "marked down": rows["markdown"],
        "listing": rows["listing"],
    }
    formats: dict[str, Any] = {
        "profit of one": money,
        **dict.fromkeys(["chance of a loss", "chance it is better"], chance),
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
        (RECOMMENDED, "best", GREEN),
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
