"""Weights that combine several predictors into one (Pardoe and Stone, section 6)."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def stacking_weights(predictions: ArrayLike, targets: ArrayLike) -> NDArray[np.float64]:
    """The w that minimises |predictions @ w − targets|², with one column a predictor. It need not sum to 1.

    A predictor that was fitted on these rows must supply `out_of_fold` predictions, or it takes all the weight.
    """
    return np.linalg.lstsq(np.asarray(predictions, dtype=float), np.asarray(targets, dtype=float))[0]
