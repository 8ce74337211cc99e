"""How the experiments' figures show a method."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from adapt_kedro.auctions.adapt.variants import network_inputs
from adapt_kedro.auctions.experiments.methods import FORECASTER, TRUTH, is_peer
from adapt_kedro.auctions.experiments.protocols import FOLDED
from adapt_kedro.auctions.reports.look import BLUE, GREEN, GREY, PURPLE, RED, YELLOW

# A history with more sites has the rest in its tables alone.
MOST_PANELS = 12


def colour(method: str) -> str:
    """As in the paper: by how many inputs a method gives to MB-MDN. Peers, which it does not have, are black."""
    by_inputs = "black" if is_peer(method) else (BLUE, GREEN, YELLOW, RED)[min(len(network_inputs(method)), 3)]
    return {FORECASTER: PURPLE, TRUTH: GREY}.get(method, by_inputs)


def nll_by_method(panel: Axes, summary: pd.DataFrame) -> None:
    """Each method's NLL under one protocol, with a bar of one standard deviation if it was repeated over seeds."""
    table = summary.set_index("method")[["nll", "nll_sd"]].fillna(0)
    # Folds test different auctions, so their spread says nothing of a method.
    table["nll_sd"] *= not summary["protocol"].iloc[0].startswith(FOLDED)
    for position, (method, (mean, deviation)) in enumerate(table.iterrows()):
        panel.errorbar(mean, position, xerr=deviation, fmt="o", color=colour(str(method)), capsize=3)
        panel.annotate(f"{mean:.3f}", (mean, position), (0, 5), textcoords="offset points", ha="center", fontsize=8)
    spread = " ± one s.d." if table["nll_sd"].any() else ""
    panel.set_yticks(np.arange(len(table)), table.index)
    panel.set(ylim=(len(table) - 0.5, -0.7), xlabel=f"NLL{spread}, nats (lower is better)")
    panel.margins(x=0.1)
