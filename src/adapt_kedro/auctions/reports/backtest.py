"""Accuracy and calibration on unseen products, rules and dates."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from adapt_kedro.auctions.experiments.calibration import COVERAGE_COLUMNS, INTERVALS, PIT_BINS, PIT_COLUMNS
from adapt_kedro.auctions.experiments.scores import pool
from adapt_kedro.auctions.records import RULE
from adapt_kedro.auctions.reports.drawing import GREY, colour
from adapt_kedro.auctions.reports.summary import READING, caveats
from adapt_kedro.pages.figures import panels
from adapt_kedro.pages.report import Section, render_report

PRICE_BANDS, MOST_RULES = 6, 12


def backtest_report(
    configurations: pd.DataFrame,
    skipped: pd.DataFrame,
    by_configuration: pd.DataFrame,
    summary: pd.DataFrame,
    calibration: pd.DataFrame,
) -> tuple[str, Figure, Figure]:
    data = summary["data"].iloc[0]
    pooled = pool(calibration, ["protocol", "method"], [*COVERAGE_COLUMNS, *PIT_COLUMNS])
    calibrated, errors = _calibration(pooled, data), _errors(configurations, by_configuration, data)
    design = (
        "Each protocol hides something from the models and tests on it: whole products, each increment in turn, each "
        "fee in turn, or the latest fifth of the auctions."
    )
    flat = (
        "A calibrated forecast has a flat PIT histogram, and intervals that cover what they promise. A tall right end "
        "means that auctions ran longer than forecast; a tall left end, shorter."
    )
    sections = [
        Section(
            "Scores",
            [design, *caveats(configurations, skipped, summary), summary.drop(columns="data"), READING],
        ),
        Section("Calibration", [flat, calibrated, pooled.drop(columns=PIT_COLUMNS)]),
        Section("Where the errors are", [errors]),
    ]
    return render_report("Backtest", data, sections), calibrated, errors


def _calibration(pooled: pd.DataFrame, data: str) -> Figure:
    count = pooled["protocol"].nunique()
    figure, axes = panels(
        "Calibration: randomised PIT (above) and interval coverage (below)", data, 2 * count, count, 3
    )
    for above, below, (protocol, rows) in zip(axes, axes[count:], pooled.groupby("protocol", sort=False), strict=False):
        for _, row in rows.iterrows():
            style = {"color": colour(row["method"]), "label": row["method"]}
            above.stairs(
                row[PIT_COLUMNS].to_numpy(float) * PIT_BINS, np.linspace(0, 1, PIT_BINS + 1), baseline=None, **style
            )
            below.plot(INTERVALS, row[COVERAGE_COLUMNS].to_numpy(float) * 100 - INTERVALS, "o-", **style)
        above.axhline(1, color=GREY, linestyle=":")
        below.axhline(0, color=GREY, linestyle=":")
        above.set(title=protocol, xlabel="PIT", ylabel="density", ylim=(0, None))
        below.set(xlabel="promised coverage, %", ylabel="actual less promised, points", xticks=INTERVALS)
    axes[0].legend(fontsize=8)
    return figure


def _errors(configurations: pd.DataFrame, by_configuration: pd.DataFrame, data: str) -> Figure:
    protocol = by_configuration["protocol"].iloc[0]
    rows = by_configuration[by_configuration["protocol"] == protocol].merge(configurations.drop(columns="data"))
    band = rows.groupby(rows["retail_price"].rank(pct=True).mul(PRICE_BANDS).apply(np.ceil))["retail_price"]
    rows = rows.assign(lowest=band.transform("min"), highest=band.transform("max"))
    figure, axes = panels(f"NLL by price and by rule, on {protocol}", data, 2, height=4.4)
    groupings = [
        (["lowest", "highest"], "{:,.0f} to {:,.0f}", "retail price"),
        (RULE, "{:g} / {:g}", "fee / increment"),
    ]
    for panel, (keys, form, name) in zip(axes, groupings, strict=True):
        table = rows.pivot_table("nll", keys, "method", sort=False)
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
