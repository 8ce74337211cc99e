"""The page of a training or an update: what became of each row, how the forecasts did, and how the market has moved."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from adapt_kedro.auctions.books.entries import CONFLICT, CORRECTED, WITHDRAWN
from adapt_kedro.auctions.decisions.review import LONGER, MARKET, SHORTER, UNCHANGED
from adapt_kedro.auctions.reports.glossary import terms
from adapt_kedro.auctions.reports.look import BLUE, GREY
from adapt_kedro.auctions.reports.record import RECORD_TERMS, record_sections, record_verdict
from adapt_kedro.auctions.reports.wording import MADE_UP, above_or_below, counted, money, money_range, some_of
from adapt_kedro.pages.figures import panels
from adapt_kedro.pages.report import Headline, Part, Section, Table, render_report

MOST_SITES = 4
# A level, or a change of forecast, is worth a mention from this size.
NOTABLE = 0.03
TERMS = {
    **terms("revenue", "actual", "range"),
    "finding": (
        "Whether these auctions drew more or fewer bids than expected, beyond what luck explains. It goes by all of "
        "them, so one huge auction can move the revenue and not the finding. In a steady market, at most about 1 "
        "report in 20 has a false alarm."
    ),
    "level": "How long auctions last, against the history's average for the same products, prices and rules.",
}
OUTCOME_WORDS = {
    "added": "new",
    "repeated": "already known",
    "finished": "finished since the last export",
    "corrected": "corrected",
    "withdrawn": "cancelled",
    "in_conflict": "in conflict, and left out",
    "set_aside": "impossible, and left out",
}


def outcome_counts(summary: dict[str, Any]) -> pd.DataFrame:
    counts = {words: summary[name] for name, words in OUTCOME_WORDS.items() if summary[name] or name == "added"}
    return pd.DataFrame({"rows": list(counts.values()), "that are": list(counts)})


def verdict(summary: dict[str, Any], groups: pd.DataFrame, levels: pd.DataFrame, periods: pd.DataFrame) -> list[str]:
    paragraphs = [*record_verdict(periods), _what_was_learned(summary), _faults(summary)]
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
    reconciliation: pd.DataFrame,
    groups: pd.DataFrame,
    levels: pd.DataFrame,
    set_aside: pd.DataFrame,
    too_long: pd.DataFrame,
    reading: dict[str, Any],
    periods: pd.DataFrame,
    items: pd.DataFrame,
) -> str:
    headlines = [Headline("Auctions in the model", f"{summary['auctions']:,}", _sizes(summary))]
    sections = record_sections(periods, items)
    explained = TERMS | RECORD_TERMS if sections else TERMS
    if summary["rows"] != summary["added"]:
        sections.append(Section("What became of each row", _outcomes(summary, reconciliation)))
    if check := summary["check"]:
        to_come = f"running auctions may bring {money(check['revenue_to_come'])} more" * bool(check["running"])
        expected = f"range {money_range(check['revenue_p10'], check['revenue_p90'])}"
        headlines += [
            Headline("New auctions", f"{check['auctions']:,}"),
            Headline("Their actual revenue", money(check["revenue_actual"]), to_come),
            Headline("Expected of them", money(check["revenue_mean"]), expected),
        ]
        sections.append(Section("Has the market moved?", [_groups_table(groups)]))
    for title, rows, dataset, advice in (
        (
            "Impossibly long auctions",
            too_long,
            "too_long",
            "The model counts each as having outlasted a usual length. Their bids are in no revenue here.",
        ),
        ("Rows set aside", set_aside, "set_aside", "The model has not seen them."),
    ):
        if len(rows):
            sections.append(Section(title, [advice, Table(rows[["row", "reason"]], rest=f"train.{dataset}")]))
    if len(timed := _over_time(levels)):
        sections.append(Section("The market over time", [_trend(levels), _draw_levels(timed, summary["data"])]))
    sections.append(Section("What was read", _what_was_read(summary, reading)))
    title = "Model update" if summary["update"] else "Model training"
    return render_report(
        title, summary["data"], sections, verdict(summary, groups, levels, periods), headlines, explained
    )


def _sizes(summary: dict[str, Any]) -> str:
    sites = f" on {len(summary['sites'])} sites" * (len(summary["sites"]) > 1)
    running = f"; {summary['running']:,} still running" * bool(summary["running"])
    no_bids = f"; {summary['no_bids']:,} closed with no bid" * bool(summary["no_bids"])
    return f"of {counted(summary['products'], 'product')}{sites}{running}{no_bids}"


def _what_was_learned(summary: dict[str, Any]) -> str:
    cancelled = summary["withdrawn"] - summary["taken_out"]
    others = [
        (summary["finished"], "It saw {} finish.", "running auction"),
        (summary["corrected"], "It corrected {}.", "known auction"),
        (summary["taken_out"], "It took out {}, now cancelled.", "known auction"),
        (cancelled, "It skipped {}.", "cancelled auction"),
        (summary["repeated"], "It already had {}.", "row"),
    ]
    rest = "".join(f" {sentence.format(counted(count, noun))}" for count, sentence, noun in others if count)
    if summary["update"]:
        added = counted(summary["added"], "new auction")
        return f"The model learned from {added}, and now has {summary['auctions']:,}.{rest}"
    running = f", {summary['running']:,} of them still running" * bool(summary["running"])
    return f"The model learned from {counted(summary['auctions'], 'auction')}{running}.{rest}"


def _faults(summary: dict[str, Any]) -> str:
    sentences = {
        "synthetic": MADE_UP,
        "too_long": f"Check the bids of {counted(summary['too_long'], 'impossibly long auction')}: see the report.",
        "set_aside": f"It went on without {counted(summary['set_aside'], 'impossible row')}: see the report.",
        "in_conflict": f"It went on without {counted(summary['in_conflict'], 'row')} in conflict: see the report.",
        "left_out": f"It left out {counted(summary['left_out'], 'auction')} that the source marks as wrong.",
    }
    return " ".join(sentence for name, sentence in sentences.items() if summary[name])


def _outcomes(summary: dict[str, Any], reconciliation: pd.DataFrame) -> list[Part]:
    notable = reconciliation[reconciliation["outcome"].isin([CORRECTED, WITHDRAWN, CONFLICT])]
    shown = notable.filter(["row", "auction_id", "product", "outcome", "reason"])
    caption = "The rows to check. Every row's outcome is in the table train.reconciliation."
    return [outcome_counts(summary), *[Table(shown, caption=caption, rest="train.reconciliation")] * bool(len(shown))]


def _how_it_did(check: dict[str, float]) -> str:
    in_the_end = check["revenue_actual"] + check["revenue_to_come"]
    low, high = check["revenue_p10"], check["revenue_p90"]
    taken = (
        f"The actual revenue of the {counted(check['auctions'], 'new auction')} was {money(check['revenue_actual'])}."
    )
    if check["running"]:
        taken += (
            f" The {check['running']:,} still running may bring {money(check['revenue_to_come'])} more, which would "
            f"make {money(in_the_end)}."
        )
    return (
        f"{taken} That is {above_or_below(in_the_end / check['revenue_mean'])} the {money(check['revenue_mean'])} that "
        f"the model before would have expected of them, and {'inside' if low <= in_the_end <= high else 'outside'} its "
        f"range of {money_range(low, high)}."
    )


def _where_it_moved(groups: pd.DataFrame) -> str:
    market, parts = groups.iloc[0], groups.iloc[1:]
    names = _names(parts)
    moved = [
        f"{way} for {some_of(list(names[parts['finding'] == way]))}"
        for way in (LONGER, SHORTER)
        if way in set(parts["finding"])
    ]
    if market["finding"] != UNCHANGED:
        where = f" They were most clearly {'; and '.join(moved)}." * bool(moved)
        drift = f"The market has drifted: auctions lasted {market['finding']} than expected.{where}"
        return f"{drift} {_how_it_followed(market, 'the same auctions')}"
    if moved:
        clearest = parts[parts["finding"] != UNCHANGED].iloc[0]
        drift = f"Part of the market has drifted: auctions lasted {'; and '.join(moved)}."
        return f"{drift} {_how_it_followed(clearest, names[clearest.name])}"
    return "There is no sign that the market has drifted, as a whole or in any part."


def _how_it_followed(group: pd.Series, name: str) -> str:
    """What the new model really forecasts, which may be little of the change: it can take a week for a passing one."""
    change = group["revenue_forecast_now"] / group["revenue_forecast"]
    if abs(change - 1) < NOTABLE:
        return f"The new model's forecast for {name} has hardly moved. It will follow if the change lasts."
    return f"The new model's forecast for {name} is {above_or_below(change, 'higher', 'lower')}."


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
    amounts = {
        "actual revenue": groups["revenue_actual"],
        **({"may still come": groups["revenue_to_come"]} if groups["revenue_to_come"].any() else {}),
        "expected before": groups["revenue_forecast"],
        "expected from now on": groups["revenue_forecast_now"],
    }
    rows = pd.DataFrame(
        {"part": _names(groups), "finding": groups["finding"], "auctions": groups["auctions"], **amounts}
    )
    return Table(
        rows,
        {"auctions": "{:,}"} | dict.fromkeys(amounts, money),
        "The new auctions, and what the model before and the new one expect of them: the whole market, and then its "
        "parts, the most surprising first. Parts with under 10 auctions are left out.",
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
    notes += [f"Sites: {some_of(summary['sites'])}."] * bool(summary["sites"])
    if sources and "auction_id" not in sources and "date" not in reading["headers"]:
        notes.append("There is no auction_id and no date, so the next export must hold only new auctions.")
    return [*parts, *[notes] * bool(notes)]
