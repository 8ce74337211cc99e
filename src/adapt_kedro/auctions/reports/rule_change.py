"""Learning curves after a rule change."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from adapt_kedro.auctions.experiments.rule_change import FIXED, METHODS, UPDATE
from adapt_kedro.auctions.reports.drawing import BLUE, GREEN, GREY, PURPLE, RED, YELLOW
from adapt_kedro.learning.intervals import paired_interval
from adapt_kedro.pages.figures import panels
from adapt_kedro.pages.report import Section, render_report

COLOURS = dict(zip(METHODS, (GREY, GREEN, BLUE, YELLOW, RED, PURPLE), strict=True))
LEGEND = (
    "fixed: the old model, unchanged. new alone: a model of the new auctions only. pooled: a full refit on old and "
    "new. mixed: the old model with the new auctions added, and the old ones weighted by cross-validation. stacked: a "
    "mixture of fixed and new alone, weighted by cross-validation. update: Forecaster.update, which stacks fixed and "
    "mixed."
)


def summarise_curves(scores: pd.DataFrame) -> pd.DataFrame:
    """Mean NLL by method and size, and its excess over fixed and over update, with 95% intervals paired by seed."""
    rows = []
    for (data, protocol, seen), at_size in scores.groupby(["data", "protocol", "seen"]):
        by_seed = at_size.pivot(index="seed", columns="method", values="nll")
        for method in METHODS:
            intervals = (paired_interval(by_seed[method] - by_seed[other])[:3] for other in (FIXED, UPDATE))
            rows.append((data, protocol, seen, method, by_seed[method].mean(), *np.concatenate(list(intervals))))
    excess = [f"over_{other}{part}" for other in (FIXED, UPDATE) for part in ("", "_low", "_high")]
    return pd.DataFrame(rows, columns=["data", "protocol", "seen", "method", "nll", *excess])


def rule_change_report(summary: pd.DataFrame) -> tuple[str, Figure]:
    data, rule = summary.iloc[0][["data", "protocol"]]
    figure, (level, change) = panels(f"Learning curves under the new rule, {rule}", data, 2, height=4.2)
    for method, rows in summary.groupby("method", sort=False):
        style = {"color": COLOURS[method], "label": method, "linewidth": 2.5 if method == UPDATE else 1.2}
        sizes = rows["seen"].astype(str)
        level.plot(sizes, rows["nll"], "o-", markersize=3, **style)
        change.plot(sizes, rows["over_fixed"], **style)
        change.fill_between(sizes, rows["over_fixed_low"], rows["over_fixed_high"], color=COLOURS[method], alpha=0.12)
    # A model with almost no data is far above the rest, and would flatten them.
    reach = max(-summary["over_fixed"].min(), 0.005)
    level.set(xlabel="new-rule configurations seen", ylabel="NLL on held-out new-rule configurations")
    change.set(
        xlabel="new-rule configurations seen",
        ylabel="NLL less fixed's (bands: 95%, paired)",
        ylim=(-1.4 * reach, reach),
    )
    level.legend(fontsize=8)
    sections = [
        Section("Learning curves", [figure, LEGEND]),
        Section("Scores", [summary.drop(columns=["data", "protocol"])]),
    ]
    return render_report("Adapting after a rule change", data, sections), figure
