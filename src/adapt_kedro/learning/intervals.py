"""Confidence intervals for the mean of paired differences."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special


class Interval(NamedTuple):
    mean: float
    low: float
    high: float
    p_value: float


def paired_interval(differences: ArrayLike, level: float = 0.95) -> Interval:
    """Student's t interval and two-sided test of a zero mean. One pair gives a mean and nothing else."""
    values = np.asarray(differences, dtype=float)
    mean, freedom = float(values.mean()), len(values) - 1
    if freedom < 1:
        return Interval(mean, np.nan, np.nan, np.nan)
    error = float(values.std(ddof=1)) / len(values) ** 0.5
    half_width = float(special.stdtrit(freedom, (1 + level) / 2)) * error
    p_value = float(2 * special.stdtr(freedom, -abs(mean) / error)) if error else float(mean == 0)
    return Interval(mean, mean - half_width, mean + half_width, p_value)
