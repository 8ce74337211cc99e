"""Equation (5), rounded to whole rounds: the one distribution that every network here returns.

    P(N > n) = Σ_j w_j·exp(−H_j(n + ½)),    H_j(x) = (x / β_j)^k_j

Mass below ½ goes to n = 1, so P(N > 0) = 1.
"""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from adapt_kedro.auctions.records import History

# Entries of a history scored at a time, which bounds memory.
CHUNK = 8192


class WeibullMixture(NamedTuple):
    """log w, k and log β, with components along the first axis: sums over a short last axis are slow."""

    log_weight: Tensor
    shape: Tensor
    log_scale: Tensor

    @classmethod
    def from_table(cls, table: pd.DataFrame) -> Self:
        components = table["component"].nunique()
        columns = (table[name].to_numpy(float).reshape(-1, components).T for name in cls._fields)
        return cls(*(torch.tensor(column).contiguous() for column in columns))

    def to_table(self, configurations: pd.Index) -> pd.DataFrame:
        index = pd.MultiIndex.from_product(
            [configurations, range(len(self.shape))], names=["configuration", "component"]
        )
        return pd.DataFrame(
            {name: value.T.flatten().numpy() for name, value in self._asdict().items()}, index
        ).reset_index()

    def take(self, *index: Any) -> Self:
        return type(self)(*(value[:, *index] for value in self))

    def double(self) -> Self:
        """In float64, with weights that sum to 1 at that precision."""
        return type(self)(self.log_weight.double().log_softmax(0), self.shape.double(), self.log_scale.double())

    def log_hazard(self, log_x: Tensor) -> Tensor:
        """log H_j(x), held below overflow, where the survival has long been 0."""
        return (self.shape * (log_x - self.log_scale)).clamp(max=700 if self.shape.dtype == torch.float64 else 30)

    def log_tail(self, log_x: Tensor) -> Tensor:
        """The log of the continuous mixture's mass beyond x."""
        return (self.log_weight - self.log_hazard(log_x).exp()).logsumexp(0).clamp(max=0)

    def log_survival(self, n: Tensor) -> Tensor:
        """log P(N > n), for whole n."""
        if bool((n < 1).all()):
            return torch.zeros_like(self.shape[0] + n)
        return torch.where(n < 1, 0.0, self.log_tail((n.clamp(min=0) + 0.5).log()))

    def log_probability(self, n: Tensor, finished: Tensor | None = None) -> Tensor:
        """log P(N = n) for whole n ≥ 1, or log P(N ≥ n) where not `finished`."""
        log_upper = self.log_hazard((n + 0.5).log())
        # H(n − ½) = H(n + ½)·exp(−k·gap); subtracting two hazards would lose every digit at large n.
        gap = torch.where(n > 1, (1 / (n - 0.5)).log1p(), 1e4)
        step_share = -torch.expm1(-self.shape * gap)
        # Below exp(−40) a component's chance is its hazard, which is added as a logarithm so as not to underflow.
        held = log_upper.clamp(min=-40)
        upper = held.exp()
        step = upper * step_share
        log_stop = (-torch.expm1(-step)).log() + (log_upper - held)
        if finished is not None:
            log_stop = log_stop * finished
        return (self.log_weight + (step - upper) + log_stop).logsumexp(0)

    def log_likelihood(self, history: History) -> np.ndarray:
        columns = (torch.tensor(part).split(CHUNK) for part in (history.row, history.duration, history.finished))
        chunks = zip(*columns, strict=True)
        return torch.cat([self.take(row).log_probability(n.double(), done) for row, n, done in chunks]).numpy()

    def survival_on(self, grid: np.ndarray) -> np.ndarray:
        """P(N > n) for every configuration at the whole numbers `grid`."""
        n, rows = torch.tensor(grid, dtype=torch.float64), torch.arange(self.shape.shape[1])
        chunks = rows.split(max(1, CHUNK // len(grid)))
        return torch.cat([self.take(chunk, None).log_survival(n).exp() for chunk in chunks]).numpy()
