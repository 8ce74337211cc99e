"""Stacking for predictors that answer with distributions: the weights of their best mixture."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax

STEPS = 100


def mixture_weights(log_likelihoods: ArrayLike, row_weights: ArrayLike, prior: ArrayLike) -> NDArray[np.float64]:
    """The w, summing to 1, that maximises Σ_i row_weights_i·log(Σ_j w_j·p_ij) + Σ_j prior_j·log w_j, by EM.

    There is one column a predictor. `prior` counts as so many rows won by each, and decides alone when there are none.
    A predictor that was fitted on these rows must supply out-of-fold likelihoods.
    """
    relative = softmax(np.asarray(log_likelihoods, dtype=float), axis=1)
    counts, imagined = np.asarray(row_weights, dtype=float), np.asarray(prior, dtype=float)
    weights = imagined / imagined.sum()
    for _ in range(STEPS):
        won = imagined + weights * ((counts / (relative @ weights)) @ relative)
        weights = won / won.sum()
    return weights
