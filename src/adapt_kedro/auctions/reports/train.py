"""The page of a training or an update: what was read, how the model before did, and whether the market has moved."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from adapt_kedro.auctions.decisions.review import LONGER, MARKET, SHORTER, UNCHANGED
from adapt_kedro.auctions.reports.look import BLUE, GREY
from adapt_kedro.auctions.reports.wording import (
    MADE_UP,
    MONEY_TERMS,
    above_or_below,
    counted,
    money,
    money_range,
    some_of,
)
from adapt_kedro.pages.figures import panels
from adapt_kedro.pages.report import Headline, Part, Section, Table, render_report

MOST_SITES = 4
# A level is worth a mention if it is this far from the history's average, and surely on that side of it.
NOTABLE = 0.03
TERMS = {
    **{name: MONEY_TERMS[name] for name in ("revenue", "range")},
    "finding": (
        "Whether these auctions lasted longer or shorter than forecast, beyond what luck explains. It goes by all of "
        "them, so one huge auction can move the revenue and not the finding. In a steady market, at most about 1 "
        "report in 20 has a false alarm."
    ),
    "level": "How long auctions last, against the history's average for the same products, prices and rules.",
    "configuration": "One product at one price under one rule, with its site and covariates.",
}


def verdict(summary: dict[str, Any], groups: pd.DataFrame, levels: pd.DataFrame) -> list[str]:
    paragraphs = [_what_was_learned(summary), _faults(summary)]
    if summary["check"]:
        paragraphs += [_how_it_did(summary["check"]), _where_it_moved(groups)]
    else:
        paragraphs.append(_trend(levels))
    if version := summary["replaced_version"]:
        afresh = "" if summary["update"] else "Unlike an update, this starts afresh, with no earlier file. "
        paragraphs.append(f"{afresh}The model before is kept as version {version}. To go back: adapt-kedro rollback")
    return list(filter(None, paragraphs))


def train_report(
    summary: dict[str, Any],
    groups: pd.DataFrame,
    levels: pd.DataFrame,
    set_aside: pd.DataFrame,
    too_long: pd.DataFrame,
    reading: dict[str, Any],
) -> str:
    headlines = [Headline("Auctions in the model", f"{summary['auctions']:,}", _sizes(summary))]
    sections = []
    if check := summary["check"]:
        expected = f"range {money_range(check['revenue_p10'], check['revenue_p90'])}"
        headlines += [
            Headline("New auctions", f"{check['auctions']:,}"),
            Headline("Their forecast revenue", money(check["revenue_mean"]), expected),
            Headline("Their actual revenue", money(check["revenue_actual"]), _against_forecast(check)),
        ]
        sections.append(Section("The new auctions, against the last model's forecast", [_groups_table(groups)]))
    for title, rows, dataset, advice in (
        (
            "Impossibly long auctions",
            too_long,
            "too_long",
            "They are kept, but are in no revenue on this page.",
        ),
        ("Rows set aside", set_aside, "set_aside", "The model has not seen them."),
    ):
        if len(rows):
            sections.append(Section(title, [advice, Table(rows[["row", "reason"]], rest=f"train.{dataset}")]))
    if len(timed := _over_time(levels)):
        sections.append(Section("The market over time", [_trend(levels), _draw_levels(timed, summary["data"])]))
    sections.append(Section("What was read", _what_was_read(summary, reading)))
    title = "Model update" if summary["update"] else "Model training"
    return render_report(title, summary["data"], sections, verdict(summary, groups, levels), headlines, TERMS)


def _sizes(summary: dict[str, Any]) -> str:
    running = f"; {summary['running']:,} still running" * bool(summary["running"])
    return f"of {counted(summary['configurations'], 'configuration')}{running}"


def _what_was_learned(summary: dict[str, Any]) -> str:
    total = counted(summary["auctions"], "auction")
    others = {
        "finished": "finished a running auction",
        "corrected": "corrected a known one",
        "repeated": "told nothing new",
    }
    rest = [f"{summary[name]:,} {words}" for name, words in others.items() if summary[name]]
    rows = f" Of the other rows, {some_of(rest)}." * bool(rest)
    if summary["update"]:
        added = counted(summary["added"], "new auction")
        return f"The model learned from {added}, and now has {summary['auctions']:,}.{rows}"
    running = f", {summary['running']:,} of them still running" * bool(summary["running"])
    return f"The model learned from {total}{running}.{rows}"


def _faults(summary: dict[str, Any]) -> str:
    sentences = {
        "synthetic": MADE_UP,
        "too_long": f"Check the bids of {counted(summary['too_long'], 'impossibly long auction')}: see the report.",
        "set_aside": f"It went on without {counted(summary['set_aside'], 'impossible row')}: see the report.",
        "left_out": f"It left out {counted(summary['left_out'], 'auction')} that the source marks as wrong.",
    }
    return " ".join(sentence for name, sentence in sentences.items() if summary[name])


def _against_forecast(check: dict[str, float]) -> str:
    return f"{above_or_below(check['revenue_actual'] / check['revenue_mean'])} the forecast"


def _how_it_did(check: dict[str, float]) -> str:
    actual, low, high = check["revenue_actual"], check["revenue_p10"], check["revenue_p90"]
    place = "inside" if low <= actual <= high else "outside"
    running = f" That counts {check['running']:,} still running at what they should reach." * bool(check["running"])
    return (
        f"Before seeing the {counted(check['auctions'], 'new auction')}, the last model forecast a revenue of "
        f"{money(check['revenue_mean'])}. The actual revenue was {money(actual)}: {_against_forecast(check)}, and "
        f"{place} its range of {money_range(low, high)}.{running}"
    )


def _where_it_moved(groups: pd.DataFrame) -> str:
    market, parts = groups["finding"].iloc[0], groups.iloc[1:]
    names = _names(parts)
    moved = [
        f"{way} for {some_of(list(names[parts['finding'] == way]))}"
        for way in (LONGER, SHORTER)
        if way in set(parts["finding"])
    ]
    if market != UNCHANGED:
        where = f" They were most clearly {'; and '.join(moved)}." * bool(moved)
        return f"The market has drifted: auctions lasted {market} than forecast.{where} The model now knows this."
    if moved:
        return f"Part of the market has drifted: auctions lasted {'; and '.join(moved)}. The model now knows this."
    return "There is no sign that the market has drifted, as a whole or in any part."


def _names(groups: pd.DataFrame) -> pd.Series:
    speak_for_themselves = groups["by"].isin([MARKET, "product", "product and price", "rule"])
    return groups["group"].where(speak_for_themselves, groups["by"] + " " + groups["group"])


def _over_time(levels: pd.DataFrame) -> pd.DataFrame:
    return levels[levels.groupby("site")["level"].transform("size") > 1]


def _trend(levels: pd.DataFrame) -> str:
    latest = _over_time(levels).groupby("site").tail(1)
    if latest.empty:
        return "Whether the market has drifted cannot be seen: the history has no dates, and no declared order."
    moved = latest[((latest["level_p10"] > 1) | (latest["level_p90"] < 1)) & ((latest["level"] - 1).abs() > NOTABLE)]
    if moved.empty:
        return "The latest auctions last about as long as the history's average."
    changes = [
        above_or_below(level, "longer", "shorter") + f" on {site}" * bool(site)
        for site, level in zip(moved["site"], moved["level"], strict=True)
    ]
    return f"Against the history's average, the latest auctions are {some_of(changes)}. Forecasts start from there."


def _groups_table(groups: pd.DataFrame) -> Table:
    rows = pd.DataFrame(
        {
            "part": _names(groups),
            "finding": groups["finding"],
            "revenue against forecast": groups["revenue_actual"] / groups["revenue_forecast"] - 1,
            "auctions": groups["auctions"],
            "forecast revenue": groups["revenue_forecast"],
            "actual revenue": groups["revenue_actual"],
        }
    )
    formats = {"revenue against forecast": "{:+z,.0%}", "auctions": "{:,}"}
    return Table(
        rows,
        formats | dict.fromkeys(["forecast revenue", "actual revenue"], money),
        "The whole market, and then its parts, the most surprising first. Parts with under 10 auctions are left out.",
        groups["finding"] != UNCHANGED,
        "train.check",
    )


def _draw_levels(levels: pd.DataFrame, data: str) -> Figure:
    sites = list(levels.groupby("site", sort=False))[:MOST_SITES]
    figure, axes = panels("Auctions' length, against the average", data, len(sites), 2, 3)
    for panel, (site, rows) in zip(axes, sites, strict=True):
        dated = rows["date"].notna().all()
        time = rows["date" if dated else "position"]
        panel.axhline(0, color=GREY, linewidth=1)
        panel.fill_between(time, rows["level_p10"] - 1, rows["level_p90"] - 1, color=BLUE, alpha=0.2, label="range")
        panel.plot(time, rows["level"] - 1, color=BLUE, label="level")
        panel.set(title=str(site), xlabel="" if dated else "auctions, oldest first")
        panel.set_ylim(np.minimum(panel.get_ylim()[0], -0.1), np.maximum(panel.get_ylim()[1], 0.1))
        panel.locator_params(axis="y", nbins=6, steps=[1, 2, 5, 10])
        panel.yaxis.set_major_formatter("{x:+z.0%}")
        if dated:
            panel.xaxis.set_major_locator(locator := AutoDateLocator(minticks=2, maxticks=6))
            panel.xaxis.set_major_formatter(ConciseDateFormatter(locator))
        else:
            panel.locator_params(axis="x", nbins=5)
            panel.xaxis.set_major_formatter("{x:,.0f}")
    return figure


def _what_was_read(summary: dict[str, Any], reading: dict[str, Any]) -> list[Part]:
    parts: list[Part] = [f"{summary['source']}: {counted(summary['rows'], 'usable row')}."]
    sources = {name: f"the column “{header}”" for name, header in reading["headers"].items()}
    sources |= {name: f"given as {value}" for name, value in reading["constants"].items()}
    if sources:
        parts.append(pd.DataFrame({"what": list(sources), "where from": list(sources.values())}))
    notes = [f"Not used: {', '.join(f'“{header}”' for header in reading['unused'])}."] * bool(reading["unused"])
    notes += [f"Covariates: {', '.join(summary['covariates'])}."] * bool(summary["covariates"])
    options = [f"{name} is {value}" for name, value in reading["options"].items() if not isinstance(value, dict)]
    notes += [f"Options: {', '.join(options)}."] * bool(options)
    if sources and "auction_id" not in sources:
        notes.append("There is no auction_id, so the next export must hold only new auctions.")
    return [*parts, *[notes] * bool(notes)]
