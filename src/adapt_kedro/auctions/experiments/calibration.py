"""Whether a forecast's probabilities are the frequencies that follow."""

import numpy as np
import pandas as pd

from adapt_kedro.auctions.distributions import Distribution
from adapt_kedro.auctions.experiments.scores import log_reached
from adapt_kedro.auctions.records import History

INTERVALS = (50, 80, 95)
PIT_BINS = 20
PIT_COLUMNS = [f"pit_{100 * (step + 1) // PIT_BINS}" for step in range(PIT_BINS)]
COVERAGE_COLUMNS = [f"coverage_{level}" for level in INTERVALS]


def calibration(distribution: Distribution, history: History) -> pd.DataFrame:
    """One row: each central interval's coverage, and the histogram of the randomised PIT.

    The randomised PIT of a duration n is uniform between F(n − 1) and F(n), or 1 if the auction is unfinished. Its
    expected histogram is computed, so no random draw adds noise.
    """
    start, width = -np.expm1(log_reached(distribution, history)), np.exp(distribution.log_likelihood(history))

    def below(level: float) -> float:
        passed = np.divide(np.clip(level - start, 0, width), width, out=1.0 * (level > start), where=width > 0)
        return float(np.average(history.average(passed), weights=history.weights))

    coverage = [below(0.5 + level / 200) - below(0.5 - level / 200) for level in INTERVALS]
    histogram = np.diff([0, *(below(step / PIT_BINS) for step in range(1, PIT_BINS)), 1])
    return pd.DataFrame(
        [[len(history), history.weights.sum(), *coverage, *histogram]],
        columns=["configurations", "weight", *COVERAGE_COLUMNS, *PIT_COLUMNS],
    )
