"""The paper's Figures 6 and 7."""

import pandas as pd
from matplotlib.figure import Figure

from adapt_kedro.auctions.experiments.splits import ROLES
from adapt_kedro.auctions.reports.drawing import nll_by_method
from adapt_kedro.auctions.reports.summary import READING, caveats
from adapt_kedro.pages.figures import panels
from adapt_kedro.pages.report import Section, render_report


def domain_shift_report(
    configurations: pd.DataFrame,
    auctions: pd.DataFrame,
    roles: pd.DataFrame,
    skipped: pd.DataFrame,
    scores: pd.DataFrame,
    summary: pd.DataFrame,
) -> tuple[str, Figure, Figure]:
    data = scores["data"].iloc[0]
    durations, errors = _durations(auctions, roles, data), _errors(scores, data)
    design = (
        "increment_shift tests on the lowest positive bid increment, and fee_shift on the lowest bid fee. "
        "No model sees an auction under the rule that it is tested on."
    )
    sections = [
        Section("The shifts", [design, *caveats(configurations, skipped, summary), durations]),
        Section(
            "Scores",
            [
                errors,
                summary.drop(columns="data"),
                READING,
                "gain is GT1's NLL less the method's, with a 95% interval.",
            ],
        ),
    ]
    return render_report("Forecasts under new rules", data, sections), durations, errors


def _durations(auctions: pd.DataFrame, roles: pd.DataFrame, data: str) -> Figure:
    first = roles[roles["seed"] == 0].merge(auctions[["configuration", "duration"]])
    figure, axes = panels(
        "Figure 6. Durations on each side of the shift (seed 0, outliers hidden)", data, first["protocol"].nunique()
    )
    for panel, (protocol, rows) in zip(axes, first.groupby("protocol", sort=False), strict=True):
        panel.boxplot(
            [rows.loc[rows["role"] == role, "duration"] for role in ROLES], tick_labels=ROLES, showfliers=False
        )
        panel.set(title=protocol, ylabel="duration, bids")
    return figure


def _errors(scores: pd.DataFrame, data: str) -> Figure:
    figure, axes = panels("Figure 7. NLL under large domain shifts", data, scores["protocol"].nunique())
    for panel, (protocol, rows) in zip(axes, scores.groupby("protocol", sort=False), strict=True):
        nll_by_method(panel, rows)
        panel.set_title(str(protocol))
    return figure
