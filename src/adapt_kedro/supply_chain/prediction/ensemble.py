"""Our learner: the mean of a few small networks.

A game holds 3,400 rows but only a few dozen independent price swings, so the penalty on the weights has a fixed total
size, which more games gradually outweigh. The settings were chosen on simulated games that no experiment uses.
"""

import warnings
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

TYPICAL_CHANGE = 0.07
# Inputs are held to this many standard deviations, so that an unfamiliar market is not extrapolated to.
WIDEST_INPUT = 5
MOST_EPOCHS = 40
# Rows predicted at a time, which keeps the hidden layers in the cache.
BLOCK = 2048


class Recipe(NamedTuple):
    networks: int = 3
    widths: tuple[int, ...] = (64,)
    penalty: float = 800
    # Training lasts about this many rows, whatever the size of the data.
    rows: int = 200_000
    batch: int = 256


@dataclass(frozen=True)
class Ensemble:
    """`weights` are by layer, then network, input and output; `biases` by layer, then network, 1 and output."""

    centre: np.ndarray
    spread: np.ndarray
    weights: tuple[np.ndarray, ...]
    biases: tuple[np.ndarray, ...]

    def standardise(self, x: np.ndarray) -> np.ndarray:
        z = x - self.centre
        z /= self.spread
        return np.clip(z, -WIDEST_INPUT, WIDEST_INPUT, out=z)

    def last_hidden_layer(self, z: np.ndarray) -> np.ndarray:
        """By network, row and unit, from standardised inputs."""
        for weights, biases in zip(self.weights[:-1], self.biases[:-1], strict=True):
            z = np.maximum(z @ weights + biases, 0)
        return z

    def predict(self, x: np.ndarray) -> np.ndarray:
        predicted = np.empty(len(x))
        for start in range(0, len(x), BLOCK):
            hidden = self.last_hidden_layer(self.standardise(x[start : start + BLOCK]))
            predicted[start : start + BLOCK] = (hidden @ self.weights[-1] + self.biases[-1]).mean(axis=(0, 2))
        return TYPICAL_CHANGE * predicted

    def to_arrays(self, name: str) -> dict[str, np.ndarray]:
        layers = {f"{kind}/{at}": each for kind in ("weights", "biases") for at, each in enumerate(getattr(self, kind))}
        return {f"{name}/{key}": each for key, each in {"centre": self.centre, "spread": self.spread, **layers}.items()}

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray], name: str) -> "Ensemble":
        layers = range(sum(key.startswith(f"{name}/weights/") for key in arrays))
        weights, biases = (tuple(arrays[f"{name}/{kind}/{at}"] for at in layers) for kind in ("weights", "biases"))
        return cls(arrays[f"{name}/centre"], arrays[f"{name}/spread"], weights, biases)


def fit_ensemble(x: np.ndarray, y: np.ndarray, recipe: Recipe = Recipe(), seed: int = 0) -> Ensemble:  # noqa: B008
    # A sample of the rows places each input well enough, and saves memory.
    sample = x[:: max(len(x) // 50_000, 1)].astype(float)
    spread = sample.std(axis=0)
    scaling = Ensemble(sample.mean(axis=0).astype(x.dtype), np.where(spread > 1e-9, spread, 1).astype(x.dtype), (), ())
    z, target = scaling.standardise(x), (y / TYPICAL_CHANGE).astype(x.dtype)
    seeds = np.random.SeedSequence(seed).generate_state(recipe.networks)
    weights, biases = zip(*(_fit_network(z, target, recipe, each) for each in seeds), strict=True)
    return Ensemble(
        scaling.centre,
        scaling.spread,
        tuple(np.array(layer) for layer in zip(*weights, strict=True)),
        tuple(np.array(layer)[:, None] for layer in zip(*biases, strict=True)),
    )


def _fit_network(z: np.ndarray, target: np.ndarray, recipe: Recipe, seed: int) -> tuple[list, list]:
    # Here, because predicting needs no more than NumPy.
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPRegressor

    batch = min(recipe.batch, len(z))
    network = MLPRegressor(
        hidden_layer_sizes=recipe.widths,
        # scikit-learn weighs the penalty against one batch.
        alpha=recipe.penalty * batch / len(z),
        batch_size=batch,
        learning_rate_init=2e-3,
        max_iter=min(-(-recipe.rows // len(z)), MOST_EPOCHS),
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
        network.fit(z, target).set_params(learning_rate_init=2e-4, max_iter=1).fit(z, target)
    # The penalty shrinks unused weights to numbers so small that arithmetic on them is slow.
    return [np.where(np.abs(each) < 1e-12, 0, each) for each in network.coefs_], network.intercepts_
