"""Every predictor of the ten-day price change, by name, and the rows that they learn from."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from adapt_kedro.supply_chain.prediction.ensemble import Ensemble, fit_ensemble
from adapt_kedro.supply_chain.prediction.examples import INPUTS
from adapt_kedro.supply_chain.prediction.features import FEATURES
from adapt_kedro.supply_chain.prediction.m5 import M5Tree, fit_m5
from adapt_kedro.supply_chain.prediction.stumps import Stumps, fit_stumps

NO_CHANGE, HEURISTIC, ADDITIVE, M5, OURS = "no change", "heuristic", "additive regression", "M5", "ensemble (ours)"
# Our learner without its further inputs, which shows how much of its lead is theirs.
OURS_ON_FEATURES = "ensemble (31 features)"
METHODS = (NO_CHANGE, HEURISTIC, M5, ADDITIVE, OURS_ON_FEATURES, OURS)

Predictor = Callable[[np.ndarray], np.ndarray]
LEARNERS: dict[str, Callable[[np.ndarray, np.ndarray], M5Tree | Stumps | Ensemble]] = {
    M5: fit_m5,
    ADDITIVE: fit_stumps,
    OURS_ON_FEATURES: fit_ensemble,
}


@dataclass(frozen=True)
class Rows:
    """Examples as arrays. `x` starts with the 31 features, and `game` indexes `names`."""

    x: np.ndarray
    y: np.ndarray
    game: np.ndarray
    names: np.ndarray

    @classmethod
    def of(cls, examples: pd.DataFrame, with_signals: bool = True) -> "Rows":
        game, names = pd.factorize(examples["game"])
        x = np.ascontiguousarray(examples[INPUTS if with_signals else list(FEATURES)].to_numpy(np.float32))
        return cls(x, examples["change"].to_numpy(), game, np.asarray(names, dtype=object))

    def __getitem__(self, mask: np.ndarray) -> "Rows":
        return Rows(np.asarray(self.x[mask]), np.asarray(self.y[mask]), self.game[mask], self.names)

    def in_games(self, games: np.ndarray) -> "Rows":
        return self[np.isin(self.game, games)]

    def labelled(self) -> "Rows":
        return self[~np.isnan(self.y)]


def fit(method: str, x: np.ndarray, y: np.ndarray) -> Predictor:
    if method == NO_CHANGE:
        return lambda new: np.zeros(len(new))
    if method == HEURISTIC:
        return lambda new: new[:, FEATURES.index("price_trend")]
    if method == OURS:
        return fit_ensemble(x, y).predict
    model = LEARNERS[method](x[:, : len(FEATURES)], y)
    return lambda new: model.predict(new[:, : len(FEATURES)])
