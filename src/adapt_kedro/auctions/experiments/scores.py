"""Scores of a forecast distribution against observed durations. Lower is better."""

from dataclasses import replace

import numpy as np
import pandas as pd

from adapt_kedro.auctions.distributions import GRID, Distribution, step_sums
from adapt_kedro.auctions.experiments.timing import into_periods
from adapt_kedro.auctions.records import History

# The authors' floor: theory gives no probability at all to an auction that outlasts its last round.
LOG_FLOOR = np.log(1e-30)
METRICS = ["nll", "kl", "crps", "floor_share"]
BIDS = ["forecast_bids", "mean_bids"]
PERIODS = 20
KEYS = ["protocol", "seed", "method", "data"]


def nll(distribution: Distribution, history: History) -> np.ndarray:
    """Each configuration's mean negative log-likelihood, in nats."""
    return _nll(distribution.log_likelihood(history), history)


def score_configurations(
    distribution: Distribution, history: History, log_likelihood: np.ndarray | None = None
) -> pd.DataFrame:
    """`log_likelihood` is the distribution's on this history, if that has been computed."""
    if log_likelihood is None:
        log_likelihood = distribution.log_likelihood(history)
    crps, forecast, actual = _from_survival(distribution.survival_on(GRID), history)
    table = tabulate_scores(history, _nll(log_likelihood, history), crps, forecast)
    return table.assign(floor_share=history.average(log_likelihood < LOG_FLOOR), mean_bids=actual)


def tabulate_scores(history: History, nll: np.ndarray, crps: np.ndarray, forecast_bids: np.ndarray) -> pd.DataFrame:
    entropy = -history.average(np.log(history.share))
    counts = {"auctions": history.total().astype(int), "weight": history.weights}
    scores = {"nll": nll, "kl": nll - entropy, "crps": crps, "floor_share": 0.0}
    bids = {"forecast_bids": forecast_bids, "mean_bids": history.average(history.duration)}
    return pd.DataFrame({"configuration": history.configurations.index, **counts, **scores, **bids})


def score_periods(log_likelihood: np.ndarray, history: History, auctions: pd.DataFrame) -> pd.DataFrame:
    """The mean NLL in each of the successive periods into which `auctions`, which `history` tallies, are cut."""
    losses = pd.Series(-np.maximum(log_likelihood, LOG_FLOOR)[history.entries(auctions)])
    table = losses.groupby(into_periods(auctions, PERIODS)).agg(auctions="size", nll="mean")
    return table.rename_axis("period").reset_index()


def score_splits(by_configuration: pd.DataFrame, keys: list[str] = KEYS) -> pd.DataFrame:
    """A row for each protocol, seed and method. `floor_share` and the mean numbers of bids are over auctions."""
    groups = by_configuration.groupby(keys, sort=False)
    sizes = groups.agg(configurations=("nll", "size"), auctions=("auctions", "sum"), weight=("weight", "sum"))
    table = sizes.reset_index().merge(pool_scores(by_configuration, keys))
    first = [*(key for key in keys if key != "data"), *METRICS]
    return table[[*first, *table.columns.drop([*first, "data"]), "data"]]


def pool_scores(table: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    return pool(table, keys, METRICS[:3]).merge(pool(table, keys, [METRICS[3], *BIDS], by="auctions"))


def pool(table: pd.DataFrame, keys: list[str], columns: list[str], by: str = "weight") -> pd.DataFrame:
    """Weighted means over configurations, seeds or folds."""
    sums = table[columns].mul(table[by], axis=0).assign(weight=table[by])
    sums = sums.groupby([table[key] for key in keys], sort=False).sum()
    return sums[columns].div(sums["weight"], axis=0).reset_index()


def log_reached(distribution: Distribution, history: History) -> np.ndarray:
    """log P(N ≥ n) for each entry."""
    return distribution.log_likelihood(replace(history, finished=np.zeros_like(history.finished)))


def _nll(log_likelihood: np.ndarray, history: History) -> np.ndarray:
    return -history.average(np.maximum(log_likelihood, LOG_FLOOR))


def _from_survival(survival: np.ndarray, history: History) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each configuration's CRPS, and its forecast and actual mean durations.

    CRPS is Σ_{k<n} F(k)² + Σ_{k≥n} (1 − F(k))², in rounds. An unfinished auction has only the first sum, and in the
    actual mean it lasts as much longer as the forecast expects.
    """
    widths = np.diff(GRID)
    step = (np.searchsorted(GRID, history.duration, side="right") - 1).clip(max=len(widths) - 1)
    part = (history.duration - GRID[step]) / widths[step]

    def sums(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Over k < n, and over all k, taking `values` as straight between grid points."""
        steps = step_sums(values)
        running = np.cumsum(steps, axis=1)
        return running[history.row, step] - (1 - part) * steps[history.row, step], running[history.row, -1]

    (below, _), (passed, whole) = sums((1 - survival) ** 2), sums(survival**2)
    spent, expected = sums(survival)
    to_come = np.where(history.finished, 0, (expected - spent) / survival[history.row, step].clip(min=1e-9))
    columns = below + history.finished * (whole - passed), 1 + expected, history.duration + to_come
    crps, forecast, actual = map(history.average, columns)
    return crps, forecast, actual
