"""Revenue through time; then accuracy and calibration on later auctions, and on unseen products and rules."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from adapt_kedro.auctions.experiments.calibration import COVERAGE_COLUMNS, INTERVALS, PIT_BINS, PIT_COLUMNS
from adapt_kedro.auctions.experiments.scores import pool
from adapt_kedro.auctions.records import RULE
from adapt_kedro.auctions.reports.drawing import colour
from adapt_kedro.auctions.reports.experiment_terms import glossary
from adapt_kedro.auctions.reports.look import GREY
from adapt_kedro.auctions.reports.money_backtest import PagePart
from adapt_kedro.auctions.reports.summary import caveats, leader_table, score_tables, verdict
from adapt_kedro.pages.figures import panels
from adapt_kedro.pages.report import Section, Table, render_report

PRICE_BANDS, MOST_RULES = 6, 12
CALIBRATION, ERRORS = "Calibration: PIT histograms and interval coverage", "NLL by price and by rule"
DESIGN = "Each test hides something from the methods, and scores the probabilities that they then give to it."
FLAT = (
    "A calibrated forecast has a flat PIT histogram, and intervals that cover what they promise. A tall right end "
    "means that auctions ran longer than forecast; a tall left end, shorter."
)
TERMS = {"PIT": "Where an auction fell in its own forecast, from 0 (shorter than all expected) to 1 (longer)."}


def backtest_report(
    configurations: pd.DataFrame,
    skipped: pd.DataFrame,
    by_configuration: pd.DataFrame,
    summary: pd.DataFrame,
    calibration: pd.DataFrame,
    money: PagePart,
    descriptions: dict[str, str],
) -> tuple[str, Figure, Figure]:
    data, notes = configurations["data"].iloc[0], caveats(configurations, skipped, summary)
    if summary.empty:
        too_small = [Section("Tests that this history is too small for", [notes], folded=True)] if len(skipped) else []
        sections = [*money.sections, *too_small]
        page = render_report("Backtest", data, sections, money.verdict, money.headlines, money.terms)
        return page, _blank(CALIBRATION, data), _blank(ERRORS, data)
    pooled = pool(calibration, ["protocol", "method"], [*COVERAGE_COLUMNS, *PIT_COLUMNS])
    calibrated, errors = _calibration(pooled, data), _errors(configurations, by_configuration, data)
    inside = {column: f"inside {level}%" for column, level in zip(COVERAGE_COLUMNS, INTERVALS, strict=True)}
    coverage = pooled[["method", "protocol", *inside]].rename(columns={"protocol": "test", **inside})
    sections = [
        *money.sections,
        Section("The best method on each test", [DESIGN, leader_table(summary), *notes]),
        Section("Every method", score_tables(summary), folded=True),
        Section("Calibration", [FLAT, calibrated, Table(coverage, dict.fromkeys(inside.values(), "{:.1%}"))], True),
        Section("Where the errors are", [errors], folded=True),
    ]
    terms = money.terms | glossary(summary["protocol"].unique(), summary["method"].unique(), descriptions) | TERMS
    answer = [*money.verdict, *verdict(summary, "tests of probabilities")]
    return render_report("Backtest", data, sections, answer, money.headlines, terms), calibrated, errors


def _blank(title: str, data: str) -> Figure:
    figure, (panel,) = panels(title, data, height=1)
    panel.text(0.5, 0.5, "The history supports no protocol", ha="center", transform=panel.transAxes)
    panel.set_axis_off()
    return figure


def _calibration(pooled: pd.DataFrame, data: str) -> Figure:
    figure, axes = panels(CALIBRATION, data, 2 * pooled["protocol"].nunique(), 2, 2.6)
    for left, right, (protocol, rows) in zip(
        axes[::2], axes[1::2], pooled.groupby("protocol", sort=False), strict=False
    ):
        for _, row in rows.iterrows():
            style = {"color": colour(row["method"]), "label": row["method"]}
            left.stairs(
                row[PIT_COLUMNS].to_numpy(float) * PIT_BINS, np.linspace(0, 1, PIT_BINS + 1), baseline=None, **style
            )
            right.plot(INTERVALS, row[COVERAGE_COLUMNS].to_numpy(float) * 100 - INTERVALS, "o-", **style)
        left.axhline(1, color=GREY, linestyle=":")
        right.axhline(0, color=GREY, linestyle=":")
        left.set(title=protocol, xlabel="PIT", ylabel="density", ylim=(0, None))
        right.set(title=protocol, xlabel="promised coverage, %", ylabel="excess, points", xticks=INTERVALS)
    axes[0].legend(fontsize=8)
    return figure


def _errors(configurations: pd.DataFrame, by_configuration: pd.DataFrame, data: str) -> Figure:
    protocol = by_configuration["protocol"].iloc[0]
    described = configurations[["configuration", "retail_price", *RULE]]
    rows = by_configuration[by_configuration["protocol"] == protocol].merge(described)
    band = rows.groupby(rows["retail_price"].rank(pct=True).mul(PRICE_BANDS).apply(np.ceil))["retail_price"]
    rows = rows.assign(lowest=band.transform("min"), highest=band.transform("max"))
    figure, axes = panels(f"{ERRORS}, on {protocol}", data, 2, height=4.4)
    groupings = [
        (["lowest", "highest"], "{:,.0f} to {:,.0f}", "retail price"),
        (RULE, "{:g} / {:g}", "fee / increment"),
    ]
    for panel, (keys, form, name) in zip(axes, groupings, strict=True):
        table = pool(rows, [*keys, "method"], ["nll"]).pivot_table("nll", keys, "method", sort=False)
        table = table.loc[rows.value_counts(keys).index[:MOST_RULES]].sort_index()
        for method in table:
            panel.plot(
                table[method].to_numpy(),
                [form.format(*key) for key in table.index],
                "o",
                color=colour(method),
                label=method,
                alpha=0.8,
            )
        panel.set(xlabel="NLL, nats (lower is better)", ylabel=name)
    axes[0].legend(fontsize=8)
    return figure
