"""Every predictor of the ten-day price change that learns from nothing but the rows it is given, by name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from adapt_kedro.supply_chain.prediction.ensemble import fit_ensemble
from adapt_kedro.supply_chain.prediction.examples import INPUTS
from adapt_kedro.supply_chain.prediction.features import FEATURES
from adapt_kedro.supply_chain.prediction.m5 import fit_m5
from adapt_kedro.supply_chain.prediction.stumps import fit_stumps

NO_CHANGE, HEURISTIC, ADDITIVE, M5, OURS = "no change", "heuristic", "additive regression", "M5", "ensemble (ours)"
# Our learner without its further inputs, which shows how much of its lead is theirs.
OURS_ON_FEATURES = "ensemble (31 features)"
RIDGE = "ridge regression"
RIDGE_PENALTY = 3000
BLOCK = 10_000

Predictor = Callable[[np.ndarray], np.ndarray]


def fit_ridge(x: np.ndarray, y: np.ndarray, penalty: float = RIDGE_PENALTY) -> Any:
    from sklearn.linear_model import Ridge
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    # In batches, because the scaler makes several double-precision copies of what it is given.
    scaler = StandardScaler()
    for start in range(0, len(x), BLOCK):
        scaler.partial_fit(x[start : start + BLOCK])
    return make_pipeline(scaler, Ridge(penalty, copy_X=False).fit(scaler.transform(x), y))


# Each learner, and how many of the inputs it reads.
LEARNERS: dict[str, tuple[Callable[[np.ndarray, np.ndarray], Any], int]] = {
    M5: (fit_m5, len(FEATURES)),
    ADDITIVE: (fit_stumps, len(FEATURES)),
    OURS_ON_FEATURES: (fit_ensemble, len(FEATURES)),
    RIDGE: (fit_ridge, len(INPUTS)),
    OURS: (fit_ensemble, len(INPUTS)),
}
UNTRAINED_METHODS = (NO_CHANGE, HEURISTIC)
METHODS = (*UNTRAINED_METHODS, *LEARNERS)


@dataclass(frozen=True)
class Rows:
    """Examples as arrays. `x` starts with the 31 features, and `game` indexes `names`."""

    x: np.ndarray
    y: np.ndarray
    game: np.ndarray
    product: np.ndarray
    names: np.ndarray

    @classmethod
    def of(cls, examples: pd.DataFrame, with_signals: bool = True, where: pd.Series | None = None) -> "Rows":
        kept = np.arange(len(examples)) if where is None else np.flatnonzero(where)
        game, names = pd.factorize(examples["game"].iloc[kept])
        inputs = INPUTS if with_signals else FEATURES
        # A block at a time, as each copy of a full run's table is half a gigabyte.
        x = np.empty((len(kept), len(inputs)), np.float32)
        columns = [examples[name].to_numpy() for name in inputs]
        for start in range(0, len(kept), BLOCK):
            block = slice(start, start + BLOCK)
            x[block] = np.array([column[kept[block]] for column in columns]).T
        change, product = (examples[name].to_numpy()[kept] for name in ("change", "product"))
        return cls(x, change, game, product, np.asarray(names, dtype=object))

    @property
    def day(self) -> np.ndarray:
        return self.x[:, FEATURES.index("day")].astype(int)

    def __getitem__(self, mask: np.ndarray) -> "Rows":
        return Rows(np.asarray(self.x[mask]), np.asarray(self.y[mask]), self.game[mask], self.product[mask], self.names)

    def in_games(self, games: np.ndarray) -> "Rows":
        return self[np.isin(self.game, games)]

    def labelled(self) -> "Rows":
        return self[~np.isnan(self.y)]


def fit(method: str, x: np.ndarray, y: np.ndarray) -> Predictor:
    if method == NO_CHANGE:
        return lambda new: np.zeros(len(new))
    if method == HEURISTIC:
        return lambda new: new[:, FEATURES.index("price_trend")]
    learner, inputs = LEARNERS[method]
    model = learner(x[:, :inputs], y)
    return lambda new: model.predict(new[:, :inputs])
