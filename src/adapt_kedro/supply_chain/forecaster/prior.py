"""What the forecaster knows before any real game, from the simulated ones of `experiments/practice.py`."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import safetensors.numpy

from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.forecaster.spread import signs_of_error
from adapt_kedro.supply_chain.prediction.ensemble import Ensemble, Recipe, fit_ensemble
from adapt_kedro.supply_chain.prediction.examples import INPUTS
from adapt_kedro.supply_chain.prediction.predictors import Rows

SHIPPED = Path(__file__).with_name("prior.safetensors")
INTERVAL = (0.1, 0.9)
CHANGE_RECIPE = Recipe(networks=4, widths=(96, 48), penalty=300, rows=3_000_000, batch=512)
ERROR_RECIPE = Recipe(networks=1, widths=(64,), penalty=300, rows=2_000_000, batch=512)
LEAST_ERROR = 0.008
FADING_DAYS = 10


@dataclass(frozen=True)
class Networks:
    """`error` predicts the size of `change`'s error among the rivals that both were trained on."""

    change: Ensemble
    error: Ensemble

    def signs_of_error(self, rows: Rows, change: np.ndarray) -> np.ndarray:
        return signs_of_error(rows, change, np.maximum(self.error.predict(rows.x), LEAST_ERROR))

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "Networks":
        return cls(*(Ensemble.from_arrays(arrays, f"prior/{name}") for name in ("change", "error")))


@dataclass(frozen=True)
class Prior:
    """`quantiles` are the ends of the 80% range, in spreads."""

    networks: Networks
    spread_weights: np.ndarray
    quantiles: np.ndarray

    def spread(self, rows: Rows, change: np.ndarray) -> np.ndarray:
        """`rows` are whole logs, and `change` is their forecast."""
        return np.exp(self.networks.signs_of_error(rows, change) @ self.spread_weights)

    def to_arrays(self) -> dict[str, np.ndarray]:
        networks = self.networks.change.to_arrays("prior/change") | self.networks.error.to_arrays("prior/error")
        return networks | {"prior/spread_weights": self.spread_weights, "prior/quantiles": self.quantiles}

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "Prior":
        return cls(Networks.from_arrays(arrays), arrays["prior/spread_weights"], arrays["prior/quantiles"])


@cache
def shipped_prior() -> Prior:
    return Prior.from_arrays(safetensors.numpy.load(SHIPPED.read_bytes()))


def freshness(rows: Rows) -> np.ndarray:
    """How much of a forecast stands. Days after the last report, the move that it foresees may be over already."""
    is_reported = rows.x[:, INPUTS.index("sold")] > 0
    reports = np.zeros((rows.game.max() + 1, rules.DAYS))
    reports[rows.game[is_reported], rows.day[is_reported]] = rows.day[is_reported]
    return np.exp((np.maximum.accumulate(reports, axis=1)[rows.game, rows.day] - rows.day) / FADING_DAYS)


def fit_networks(rows: Rows) -> Networks:
    change = fit_ensemble(rows.x, rows.y, CHANGE_RECIPE)
    return Networks(change, fit_ensemble(rows.x, np.abs(rows.y - change.predict(rows.x)), ERROR_RECIPE))
