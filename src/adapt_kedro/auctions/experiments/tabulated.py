"""Any forecast as a table: its hazard, summed over each step of a grid of rounds and taken as constant within it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from adapt_kedro.auctions.distributions import GRID, HORIZON, DurationForecast
from adapt_kedro.auctions.records import History
from adapt_kedro.errors import InputError

STEP_COLUMNS = [f"hazard_to_{last}" for last in GRID]
STARTS = np.append(0, GRID[:-1])
# A survival below exp(−this), which is far below the floor of the scores, counts as 0.
MOST_HAZARD = 200
ROUNDING = 1e-6


@dataclass(frozen=True)
class Tabulated:
    """`steps` has a row for each configuration. What is left at an infinite step ends evenly within it."""

    steps: np.ndarray

    @classmethod
    def of(cls, forecast: Any, size: int, method: str) -> Self:
        """`forecast` has `cdf(n)`, with a value for each of `size` listings."""
        with np.errstate(divide="ignore", invalid="ignore"):
            log_survival = _log_survival(forecast, size, method)
            survival = np.exp(log_survival)
            if not (survival <= 1 + ROUNDING).all() or (np.diff(survival) > ROUNDING).any():
                raise InputError(f"The cdf of {method}'s forecast must rise from 0 to 1, and never be missing.")
            cumulative = np.maximum.accumulate(-log_survival.clip(max=0), axis=1)
            steps = np.where(cumulative > MOST_HAZARD, np.inf, np.diff(cumulative, prepend=0))
        steps[:, -1] = np.inf
        return cls(steps.astype(np.float32))

    @classmethod
    def from_table(cls, table: pd.DataFrame) -> Self:
        return cls(table[STEP_COLUMNS].to_numpy(np.float32))

    def to_table(self, configurations: pd.Index) -> pd.DataFrame:
        labels = pd.DataFrame({"configuration": configurations})
        return pd.concat([labels, pd.DataFrame(self.steps, columns=STEP_COLUMNS)], axis=1)

    def log_likelihood(self, history: History) -> np.ndarray:
        reached, stopping = self._at(history.row, history.duration)
        return reached + np.where(history.finished, stopping, 0)

    def survival_on(self, grid: np.ndarray) -> np.ndarray:
        return np.exp(self._at(np.arange(len(self.steps))[:, None], np.asarray(grid) + 1)[0])

    def _at(self, row: np.ndarray, n: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """log P(N ≥ n), and log P(N = n | N ≥ n)."""
        held = n.clip(max=HORIZON)
        step = np.searchsorted(GRID, held)
        width, passed = GRID[step] - STARTS[step], held - 1 - STARTS[step]
        rate = self.steps[row, step].astype(float) / width
        is_last = np.isinf(rate)
        with np.errstate(divide="ignore", invalid="ignore"):
            within = np.where(is_last, np.log1p(-passed / width), -rate * passed)
            stopping = np.where(is_last, -np.log(width - passed), np.log(-np.expm1(-rate)))
        return np.where(n > HORIZON, -np.inf, within - self._before[row, step]), stopping

    @cached_property
    def _before(self) -> np.ndarray:
        return np.pad(self.steps[:, :-1].cumsum(1, dtype=float), ((0, 0), (1, 0)))


def _log_survival(forecast: Any, size: int, method: str) -> np.ndarray:
    if not hasattr(forecast, "cdf"):
        raise InputError(f"{method}.predict must return something with cdf(n), not {type(forecast).__name__}.")
    if isinstance(forecast, DurationForecast):
        # Quicker, for a game, than solving every round up to each point.
        found = np.log(forecast.distinct.survival_on(GRID)[forecast.row])
    elif hasattr(forecast, "logsf"):
        # 1 − cdf has no digits left below 1e-16.
        found = np.column_stack([np.ravel(forecast.logsf(n)) for n in GRID.tolist()]).astype(float)
    else:
        cdf = np.column_stack([np.ravel(forecast.cdf(n)) for n in GRID.tolist()]).astype(float)
        found = np.log1p(-np.where(cdf <= 1 + ROUNDING, cdf.clip(max=1), np.nan))
    if len(found) not in (1, size):
        raise InputError(f"{method} gave {len(found):,} forecasts for {size:,} listings.")
    return np.broadcast_to(found, (size, len(GRID)))
