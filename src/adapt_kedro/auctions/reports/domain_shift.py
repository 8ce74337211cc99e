"""Forecasts on another site or under another rule, with the paper's Figures 6 and 7."""

import pandas as pd
from matplotlib.figure import Figure

from adapt_kedro.auctions.experiments.protocols import ROLES
from adapt_kedro.auctions.experiments.timing import auctions_of
from adapt_kedro.auctions.reports.drawing import MOST_PANELS, nll_by_method
from adapt_kedro.auctions.reports.experiment_terms import glossary
from adapt_kedro.auctions.reports.summary import (
    caveats,
    headlines,
    leader_table,
    score_tables,
    sound_rows,
    titled,
    verdict,
)
from adapt_kedro.pages.figures import panels
from adapt_kedro.pages.report import Section, render_report

DESIGN = "Each test hides a whole site, bid increment or bid fee from every method, and then asks it to forecast there."


def domain_shift_report(
    configurations: pd.DataFrame,
    auctions: pd.DataFrame,
    roles: pd.DataFrame,
    skipped: pd.DataFrame,
    scores: pd.DataFrame,
    summary: pd.DataFrame,
    descriptions: dict[str, str],
) -> tuple[str, Figure, Figure]:
    data, names = summary["data"].iloc[0], summary["protocol"].unique()
    titles = {protocol: titled(protocol, summary) for protocol in names[:MOST_PANELS]}
    durations, errors = _durations(auctions, roles, titles, data), _errors(scores, titles, data)
    sections = [
        Section(
            "The best method on each shift", [DESIGN, leader_table(summary), *caveats(configurations, skipped, summary)]
        ),
        Section("Every method", [errors, *score_tables(summary)]),
        Section("How large the shifts are", [durations]),
    ]
    page = render_report(
        "Forecasts on new sites and under new rules",
        data,
        sections,
        verdict(summary, "shifts"),
        headlines(sound_rows(summary)),
        glossary(names, summary["method"].unique(), descriptions),
    )
    return page, durations, errors


def _durations(auctions: pd.DataFrame, roles: pd.DataFrame, titles: dict[str, str], data: str) -> Figure:
    title = "Figure 6. Durations on each side of the shift (seed 0, outliers hidden)"
    figure, axes = panels(title, data, len(titles), 2, 2.6)
    for panel, (protocol, name) in zip(axes, titles.items(), strict=True):
        rows = roles[(roles["seed"] == 0) & (roles["protocol"] == protocol)]
        sides = [auctions_of(rows[rows["role"] == role], auctions, role == "test")["duration"] for role in ROLES]
        panel.boxplot(sides, tick_labels=ROLES, showfliers=False)
        panel.set(title=name, ylabel="duration, bids")
    return figure


def _errors(scores: pd.DataFrame, titles: dict[str, str], data: str) -> Figure:
    figure, axes = panels("Figure 7. NLL under large domain shifts", data, len(titles), 2, 3.4)
    for panel, (protocol, name) in zip(axes, titles.items(), strict=True):
        nll_by_method(panel, scores[scores["protocol"] == protocol])
        panel.set_title(name)
    return figure
