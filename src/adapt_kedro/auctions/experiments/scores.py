"""Scores of a forecast distribution against observed durations. Lower is better."""

from dataclasses import replace
from typing import Protocol

import numpy as np
import pandas as pd

from adapt_kedro.auctions.records import History
from adapt_kedro.auctions.theory.equilibrium import HORIZON

# The authors' floor: theory gives no probability at all to an auction that outlasts its last round.
LOG_FLOOR = np.log(1e-30)
# Every round up to 50, then steps of 2%.
CRPS_GRID = np.unique(np.rint(np.geomspace(1, HORIZON, 815))).astype(np.int64)
METRICS = ["nll", "kl", "crps", "floor_share"]
KEYS = ["data", "protocol", "seed", "method"]


class Distribution(Protocol):
    """One distribution of the duration for each configuration of a history. Every method answers with this."""

    def log_likelihood(self, history: History) -> np.ndarray:
        """For each entry, log P(N = n), or log P(N ≥ n) if it is unfinished."""

    def survival_on(self, grid: np.ndarray) -> np.ndarray:
        """P(N > n), with a row for each configuration and a column for each n."""


def nll(distribution: Distribution, history: History) -> np.ndarray:
    """Each configuration's mean negative log-likelihood, in nats."""
    return _nll(distribution.log_likelihood(history), history)


def score_configurations(distribution: Distribution, history: History) -> pd.DataFrame:
    log_likelihood = distribution.log_likelihood(history)
    floor_share = history.average(log_likelihood < LOG_FLOOR)
    return tabulate_scores(history, _nll(log_likelihood, history), _crps(distribution, history), floor_share)


def tabulate_scores(
    history: History, nll: np.ndarray, crps: np.ndarray, floor_share: np.ndarray | float
) -> pd.DataFrame:
    entropy = -history.average(np.log(history.share))
    columns = {"auctions": history.total().astype(int), "nll": nll, "kl": nll - entropy, "crps": crps}
    return pd.DataFrame({"configuration": history.configurations.index, **columns, "floor_share": floor_share})


def score_splits(by_configuration: pd.DataFrame) -> pd.DataFrame:
    """A row for each protocol, seed and method. Configurations count equally, but `floor_share` is of auctions."""
    floored = by_configuration.assign(floored=by_configuration["floor_share"] * by_configuration["auctions"])
    groups = floored.groupby(KEYS, sort=False)
    table = groups.agg(
        configurations=("nll", "size"), auctions=("auctions", "sum"), **{name: (name, "mean") for name in METRICS[:3]}
    )
    return table.assign(floor_share=groups["floored"].sum() / table["auctions"]).reset_index()


def pool(table: pd.DataFrame, keys: list[str], columns: list[str], by: str = "configurations") -> pd.DataFrame:
    """Means over seeds or folds, in which each of the tested `configurations`, or `auctions`, counts once."""
    sums = table[columns].mul(table[by], axis=0).assign(weight=table[by])
    sums = sums.groupby([table[key] for key in keys], sort=False).sum()
    return sums[columns].div(sums["weight"], axis=0).reset_index()


def log_reached(distribution: Distribution, history: History) -> np.ndarray:
    """log P(N ≥ n) for each entry."""
    return distribution.log_likelihood(replace(history, finished=np.zeros_like(history.finished)))


def _nll(log_likelihood: np.ndarray, history: History) -> np.ndarray:
    return -history.average(np.maximum(log_likelihood, LOG_FLOOR))


def _crps(distribution: Distribution, history: History) -> np.ndarray:
    """Σ_{k<n} F(k)² + Σ_{k≥n} (1 − F(k))², in rounds. An unfinished auction has only the first sum."""
    survival = distribution.survival_on(CRPS_GRID)
    widths = np.diff(CRPS_GRID)
    step = (np.searchsorted(CRPS_GRID, history.duration, side="right") - 1).clip(max=len(widths) - 1)
    part = (history.duration - CRPS_GRID[step]) / widths[step]

    def sums(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Over k < n, and over all k, taking `values` as straight between grid points."""
        steps = values[:, :-1] * (widths + 1) / 2 + values[:, 1:] * (widths - 1) / 2
        running = np.cumsum(steps, axis=1)
        return running[history.row, step] - (1 - part) * steps[history.row, step], running[history.row, -1]

    (below, _), (passed, whole) = sums((1 - survival) ** 2), sums(survival**2)
    return history.average(below + history.finished * (whole - passed))
