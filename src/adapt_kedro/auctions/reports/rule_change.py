"""Learning curves after a rule changes, and on a new site."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from adapt_kedro.auctions.experiments.adaptation import FIXED, METHODS, MIXED, NEW_ALONE, POOLED, STACKED, UPDATE
from adapt_kedro.auctions.reports.experiment_terms import SCORES
from adapt_kedro.auctions.reports.look import BLUE, GREEN, GREY, PURPLE, RED, YELLOW
from adapt_kedro.auctions.reports.summary import interval
from adapt_kedro.pages.figures import panels
from adapt_kedro.pages.report import Headline, Section, Table, render_report

COLOURS = dict(zip(METHODS, (GREY, GREEN, BLUE, YELLOW, RED, PURPLE), strict=True))
TERMS = {
    "seen": "How many of a new site's auctions, or of a new rule's configurations, a method has been given.",
    UPDATE: "What the update command does: the old model takes in the new auctions, as later ones.",
    FIXED: "The old model, unchanged.",
    NEW_ALONE: "A model of the new auctions only. With none, it relies on theory.",
    POOLED: "A model of the old and new auctions as one history.",
    MIXED: "A model of the new auctions and of all, a fifth or none of the old ones, as cross-validation chooses.",
    STACKED: "A blend of fixed and new alone, weighted by cross-validation.",
    "over fixed": "A method's NLL less that of the old model. Below 0, it has learned something.",
    **{name: SCORES[name] for name in ("configuration", "NLL", "95% interval")},
}


def rule_change_report(summary: pd.DataFrame) -> tuple[str, Figure]:
    data, curves = summary["data"].iloc[0], [rows for _, rows in summary.groupby("protocol", sort=False)]
    figure, axes = panels("Learning curves", data, 2 * len(curves), 2)
    for rows, level, change in zip(curves, axes[::2], axes[1::2], strict=True):
        _draw(rows, level, change)
    axes[0].legend(fontsize=8)
    reading = "Each curve starts from a model of the old auctions, and is scored on new ones that it is never given."
    sections = [
        Section("Learning curves", [reading, figure]),
        Section("NLL", [Table(curve_table(rows), caption=curve_name(rows)) for rows in curves]),
        Section("Differences from the old model", [_differences(rows) for rows in curves], folded=True),
    ]
    numbers = [headline for rows in curves for headline in _headlines(rows)]
    page = render_report("Adapting to a change", data, sections, list(map(curve_verdict, curves)), numbers, TERMS)
    return page, figure


def curve_name(curve: pd.DataFrame) -> str:
    protocol, unit = curve.iloc[0][["protocol", "unit"]]
    return f"A new {'site' if unit == 'auctions' else 'rule'}: {protocol}"


def curve_table(curve: pd.DataFrame) -> pd.DataFrame:
    return curve.pivot(index="seen", columns="method", values="nll")[[UPDATE, *METHODS[:-1]]].reset_index()


def curve_verdict(curve: pd.DataFrame) -> str:
    updates, unit = curve[curve["method"] == UPDATE], curve["unit"].iloc[0]
    last, name = updates.iloc[-1], curve_name(curve)
    if not last["seen"]:
        return f"{name}. It has too few {unit} both to learn from and to test on."
    # The least size from which every interval lies below 0.
    pays = updates[(updates["over_fixed_high"] < 0)[::-1].cummin()[::-1]]
    if len(pays):
        text = f"Updating clearly pays from {pays['seen'].iloc[0]:,} new {unit} on."
    else:
        text = f"Even after {last['seen']:,} new {unit}, updating is not shown to beat the old model."
    ahead = curve[(curve["seen"] == last["seen"]) & (curve["over_update_high"] < 0)].sort_values("nll")
    if ahead.empty:
        return f"{name}. {text} At {last['seen']:,}, no other way of adapting is clearly better."
    best = ahead.iloc[0]
    return f"{name}. {text} At {last['seen']:,}, “{best['method']}” is better by {-best['over_update']:.3f} nats."


def _headlines(curve: pd.DataFrame) -> list[Headline]:
    ends = curve[curve["method"] == UPDATE].iloc[[0, -1]].drop_duplicates("seen")
    return [Headline(f"NLL after {row.seen:,} {row.unit}", f"{row.nll:.3f}", row.protocol) for row in ends.itertuples()]


def _differences(curve: pd.DataFrame) -> Table:
    rows = curve[curve["method"] != FIXED]
    intervals = list(map(interval, rows["over_fixed_low"], rows["over_fixed_high"]))
    table = rows[["method", "seen"]].assign(**{"over fixed": rows["over_fixed"], "95% interval": intervals})
    return Table(table, caption=curve_name(curve))


def _draw(curve: pd.DataFrame, level: Axes, change: Axes) -> None:
    for method, rows in curve.groupby("method", sort=False):
        style = {"color": COLOURS[method], "label": method, "linewidth": 2.5 if method == UPDATE else 1.2}
        sizes = rows["seen"].map("{:,}".format)
        level.plot(sizes, rows["nll"], "o-", markersize=3, **style)
        change.plot(sizes, rows["over_fixed"], **style)
        if method == UPDATE:
            change.fill_between(sizes, rows["over_fixed_low"], rows["over_fixed_high"], color=PURPLE, alpha=0.15)
    # A model with almost no data is far above the rest, and would flatten them.
    reach = max(-curve[["over_fixed", "over_fixed_low"]].min(axis=None), 0.005)
    seen = f"new {curve['unit'].iloc[0]} seen"
    level.set(title=curve_name(curve), xlabel=seen, ylabel="NLL, nats (lower is better)")
    change.set(title="Against the old model (band: update's 95%)", xlabel=seen, ylabel="NLL less fixed's")
    change.set_ylim(-1.1 * reach, 0.5 * reach)
