"""What the forecaster knows before any real game: networks trained on the games of `experiments/practice.py`."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import safetensors.numpy

from adapt_kedro.supply_chain.prediction.ensemble import Ensemble, Recipe, fit_ensemble
from adapt_kedro.supply_chain.prediction.predictors import Rows

SHIPPED = Path(__file__).with_name("prior.safetensors")
INTERVAL = (0.1, 0.9)
CHANGE_RECIPE = Recipe(networks=4, widths=(96, 48), penalty=300, rows=3_000_000, batch=512)
ERROR_RECIPE = Recipe(networks=1, widths=(64,), penalty=300, rows=2_000_000, batch=512)
LEAST_ERROR = 0.008
# One game in this many is kept from the networks, and sets the interval.
CALIBRATION_STEP = 11


@dataclass(frozen=True)
class Prior:
    """`error` predicts the size of `change`'s error, and `quantiles` are the interval's ends in units of that."""

    change: Ensemble
    error: Ensemble
    quantiles: np.ndarray

    def typical_error(self, x: np.ndarray) -> np.ndarray:
        return np.maximum(self.error.predict(x), LEAST_ERROR)

    def to_arrays(self) -> dict[str, np.ndarray]:
        ensembles = self.change.to_arrays("prior/change") | self.error.to_arrays("prior/error")
        return ensembles | {"prior/quantiles": self.quantiles}

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "Prior":
        change, error = (Ensemble.from_arrays(arrays, f"prior/{name}") for name in ("change", "error"))
        return cls(change, error, arrays["prior/quantiles"])


@cache
def shipped_prior() -> Prior:
    return Prior.from_arrays(safetensors.numpy.load(SHIPPED.read_bytes()))


def fit_prior(rows: Rows) -> Prior:
    is_kept = rows.game % CALIBRATION_STEP == 0
    training, kept = rows[~is_kept], rows[is_kept]
    change = fit_ensemble(training.x, training.y, CHANGE_RECIPE)
    error = fit_ensemble(training.x, np.abs(training.y - change.predict(training.x)), ERROR_RECIPE)
    scale = Prior(change, error, np.zeros(0)).typical_error(kept.x)
    return Prior(change, error, np.quantile((kept.y - change.predict(kept.x)) / scale, INTERVAL))
