"""Equation (6) in a form quick enough to fit on: a few weighted durations stand for each configuration's auctions."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from adapt_kedro.auctions.adapt.weibull import WeibullMixture
from adapt_kedro.auctions.records import History
from adapt_kedro.learning.quadrature import two_point_rule

# Two durations stand for each cell, so a configuration with at most 16 distinct durations is exact.
CELLS = 8


@dataclass(frozen=True)
class MixtureLikelihood:
    durations: Tensor
    weights: Tensor
    finished: Tensor | None

    @classmethod
    def of(cls, history: History) -> Self:
        kinds = [True] if history.finished.all() else [True, False]
        parts = [_summarise(history, history.finished == kind) for kind in kinds]
        durations, weights = (torch.tensor(np.hstack(part), dtype=torch.float32) for part in zip(*parts, strict=True))
        return cls(durations, weights, torch.tensor(kinds).repeat_interleave(2 * CELLS) if len(kinds) > 1 else None)

    def take(self, rows: Any) -> Self:
        return type(self)(self.durations[rows], self.weights[rows], self.finished)

    def nll(self, mixture: WeibullMixture) -> Tensor:
        """Each configuration's mean negative log-likelihood."""
        return -(mixture.take(..., None).log_probability(self.durations, self.finished) * self.weights).sum(-1)


def _summarise(history: History, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    row = history.row[chosen]
    rank = np.arange(len(row)) - np.searchsorted(row, row)
    cell = row * CELLS + rank * CELLS // np.bincount(row, minlength=len(history))[row]
    points, weights = two_point_rule(
        cell, history.share[chosen], np.log(history.duration[chosen]), len(history) * CELLS
    )
    return np.rint(np.exp(points)).clip(min=1).reshape(len(history), -1), weights.reshape(len(history), -1)
