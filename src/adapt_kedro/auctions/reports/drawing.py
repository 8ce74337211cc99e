"""The look that all auction figures share."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from adapt_kedro.auctions.experiments.methods import FORECASTER, TRUTH, network_inputs

BLUE, GREEN, YELLOW, RED, PURPLE, GREY = "#4477aa", "#228833", "#ccaa22", "#cc4455", "#773399", "#888888"


def title_with(panel: Axes, product: str, detail: str) -> None:
    # A product's name is the user's text: two dollar signs in it are not a formula.
    panel.set_title(f"{textwrap.fill(product, 48, max_lines=1)}\n{detail}", fontsize=9, parse_math=False)


def colour(method: str) -> str:
    """As in the paper: by how many inputs a method gives to MB-MDN."""
    return {FORECASTER: PURPLE, TRUTH: GREY}.get(method) or (BLUE, GREEN, YELLOW, RED, RED)[len(network_inputs(method))]


def nll_by_method(panel: Axes, scores: pd.DataFrame) -> None:
    """Each method's mean NLL over seeds, with a bar of one standard deviation."""
    table = scores.groupby("method", sort=False)["nll"].agg(["mean", "std"]).fillna(0)
    for position, (method, (mean, deviation)) in enumerate(table.iterrows()):
        panel.errorbar(mean, position, xerr=deviation, fmt="o", color=colour(str(method)), capsize=3)
        panel.annotate(f"{mean:.3f}", (mean, position), (0, 5), textcoords="offset points", ha="center", fontsize=8)
    panel.set_yticks(np.arange(len(table)), table.index)
    panel.set(ylim=(len(table) - 0.5, -0.7), xlabel="NLL ± one s.d., nats (lower is better)")
    panel.margins(x=0.1)
