"""Confidence intervals for the mean of paired differences."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Interval(NamedTuple):
    mean: float
    low: float
    high: float
    p_value: float


def paired_interval(differences: ArrayLike, level: float = 0.95) -> Interval:
    """Student's t interval and two-sided test of a zero mean. One pair gives a mean and nothing else."""
    # Here, because importing scipy.stats takes longer than a forecast.
    from scipy.stats import ttest_1samp

    values = np.asarray(differences, dtype=float)
    mean = float(values.mean())
    if len(values) < 2:
        return Interval(mean, np.nan, np.nan, np.nan)
    if np.ptp(values) == 0:
        return Interval(mean, mean, mean, float(mean == 0))
    test = ttest_1samp(values, 0)
    low, high = test.confidence_interval(level)
    return Interval(mean, float(low), float(high), float(test.pvalue))
