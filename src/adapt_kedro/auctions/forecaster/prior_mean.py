"""g: the log hazard that theory expects, before any auction has been seen."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from adapt_kedro.auctions.forecaster.exposure import BINS
from adapt_kedro.auctions.forecaster.settings import ForecasterSettings

# Stored, because solving the equilibria would make every forecast wait for torch. `populations.py` writes it.
TABLE = Path(__file__).with_name("simulated_bidders.csv")


def prior_log_hazard(increment_share: np.ndarray, settings: ForecasterSettings) -> np.ndarray:
    """A row for each listing's d / (b + d), and a column for each bin."""
    if not settings.simulated_bidders:
        return np.zeros((len(increment_share), BINS))
    table = _table()
    weights = [np.interp(increment_share, table.index, row) for row in np.eye(len(table))]
    return np.column_stack(weights) @ table.to_numpy()


@cache
def _table() -> pd.DataFrame:
    return pd.read_csv(TABLE, index_col="share")
