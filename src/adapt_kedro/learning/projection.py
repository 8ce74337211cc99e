"""Centring, scaling and principal components, learned from training rows only."""

from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Projection:
    centre: np.ndarray
    axes: np.ndarray

    @classmethod
    def principal(cls, vectors: np.ndarray, components: int) -> Self:
        """The leading components, scaled together so that the first has unit variance; zeros where there are none."""
        centre = vectors.mean(0, dtype=float)
        centred = vectors - centre
        variance, directions = np.linalg.eigh(centred.T @ centred / len(vectors))
        kept = np.flatnonzero(variance > 1e-10)[::-1][:components]
        axes = np.zeros((len(centre), components))
        if len(kept):
            axes[:, : len(kept)] = directions[:, kept] / np.sqrt(variance[-1])
        return cls(centre, axes)

    @classmethod
    def standard(cls, columns: np.ndarray) -> Self:
        """Each column to unit variance. One that never varied maps to 0, since nothing was learned about it."""
        spread = columns.std(0)
        return cls(columns.mean(0), np.diag(np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-9)))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return (values - self.centre) @ self.axes
