"""Our predictor: the mean of three small networks and of randomised trees that correct a ridge regression.

A game holds 3,400 rows but only a few dozen independent price swings, so the ridge and the networks have penalties of
a fixed total size, which more games gradually outweigh. The settings were chosen on simulated games that no
experiment uses.
"""

import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import StandardScaler

RIDGE_PENALTY = 3000
NETWORK_PENALTY = 2e5
NETWORKS = 3
# Training lasts about this many rows whatever the size of the data, which keeps a fit to a few seconds.
NETWORK_ROWS, MOST_EPOCHS = 200_000, 40
TREE_SHARE, MOST_TREE_ROWS = 0.15, 10_000
TYPICAL_CHANGE = 0.07
# Inputs are held to this many standard deviations, so that an unfamiliar market is not extrapolated to.
WIDEST_INPUT = 5


@dataclass(frozen=True)
class Ensemble:
    scaler: StandardScaler
    ridge: Ridge
    trees: ExtraTreesRegressor
    networks: list[MLPRegressor]

    def predict(self, x: np.ndarray) -> np.ndarray:
        z = _standardise(self.scaler, x)
        linear = self.ridge.predict(z)
        from_trees = linear / 2 + self.trees.predict(np.column_stack([z, linear]))
        from_networks = np.mean([network.predict(z) for network in self.networks], axis=0)
        return TYPICAL_CHANGE * (from_trees + from_networks) / 2


def fit_ensemble(x: np.ndarray, y: np.ndarray) -> Ensemble:
    scaler = StandardScaler().fit(x)
    z, target = _standardise(scaler, x), (y / TYPICAL_CHANGE).astype(np.float32)
    ridge = Ridge(RIDGE_PENALTY).fit(z, target)
    linear = ridge.predict(z)
    rows_a_tree = int(np.clip(TREE_SHARE * len(y), 1, MOST_TREE_ROWS))
    trees = ExtraTreesRegressor(
        60, max_features=0.15, min_samples_leaf=4, bootstrap=True, max_samples=rows_a_tree, random_state=0
    ).fit(np.column_stack([z, linear]), target - linear / 2)
    return Ensemble(scaler, ridge, trees, [_fit_network(z, target, seed) for seed in range(NETWORKS)])


def _standardise(scaler: StandardScaler, x: np.ndarray) -> np.ndarray:
    return np.clip(scaler.transform(x), -WIDEST_INPUT, WIDEST_INPUT)


def _fit_network(z: np.ndarray, target: np.ndarray, seed: int) -> MLPRegressor:
    network = MLPRegressor(
        hidden_layer_sizes=(64,),
        alpha=NETWORK_PENALTY / len(z),
        batch_size=min(256, len(z)),
        learning_rate_init=2e-3,
        max_iter=min(-(-NETWORK_ROWS // len(z)), MOST_EPOCHS),
        n_iter_no_change=MOST_EPOCHS,
        warm_start=True,
        random_state=seed,
    )
    with warnings.catch_warnings():
        # The number of epochs is fixed on purpose.
        warnings.simplefilter("ignore", ConvergenceWarning)
        # scikit-learn turns Ctrl-C into this warning and would carry on with a half-trained network.
        warnings.filterwarnings("error", "Training interrupted")
        # A last, slow epoch settles the noise of the steps before it.
        return network.fit(z, target).set_params(learning_rate_init=3e-4, max_iter=1).fit(z, target)
