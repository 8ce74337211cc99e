"""Each site's kernel variances: the mode of the marginal likelihood under a log-normal prior.

The steps use the average information matrix, as in the restricted maximum likelihood of mixed models.
"""

from dataclasses import replace

import numpy as np

from adapt_kedro.auctions.forecaster.features import Features
from adapt_kedro.auctions.forecaster.kernels import TILE, Kernel
from adapt_kedro.auctions.forecaster.neighbourhoods import grow, members
from adapt_kedro.auctions.forecaster.poisson import PARTS, PoissonFit
from adapt_kedro.auctions.forecaster.regression import Neighbourhood, Regression

LONGEST_STEP = 1.5
# The posterior need only be rough while the variances still move.
TOLERANCE = 3e-3
# A large site is sampled in groups of this many neighbours, or nothing would show how alike those are.
NEIGHBOURS = 4


def learn_variances(
    kernel: Kernel, features: Features, fit: PoissonFit, observed: np.ndarray, seed: int
) -> tuple[Kernel, np.ndarray]:
    """The kernel with a row of variances for each site, and better pseudo-observations than `observed`.

    Sites are taken from the largest down, and the prior of each is centred on the mean of the earlier ones.
    """
    sizes, observed = np.bincount(features.site), observed.copy()
    log_variances, so_far = np.empty((len(sizes) + 1, *kernel.variances.shape[1:])), [np.log(kernel.variances[0])]
    for site in np.argsort(-sizes, kind="stable"):
        rows = np.flatnonzero(features.site == site)
        rows = rows[_sample(features.take(rows), fit.precision[rows], int(0.8 * kernel.settings.exact_listings), seed)]
        log_variances[site], observed[rows] = _learn_site(
            kernel, features.take(rows), fit.take(rows), observed[rows], np.mean(so_far, axis=0)
        )
        so_far.append(log_variances[site])
    log_variances[-1] = np.mean(so_far, axis=0)
    return replace(kernel, variances=np.exp(log_variances)), observed


def _sample(features: Features, precision: np.ndarray, most: int, seed: int) -> np.ndarray:
    """At most `most` listings, in which those with many auctions are likelier."""
    if len(features) <= most:
        return np.arange(len(features))
    generator = np.random.default_rng(seed)
    group = np.empty(len(features), np.int64)
    for leaf, rows in members(grow(features, 64 * NEIGHBOURS), features):
        ordered = rows[np.lexsort((features.price[rows], features.product[rows]))]
        group[ordered] = leaf * len(features) + np.arange(len(rows)) // NEIGHBOURS
    group = np.unique(group, return_inverse=True)[1]
    priority = np.bincount(group, precision) / generator.exponential(size=group.max() + 1)
    return np.sort(np.argsort(-priority[group], kind="stable")[: max(most, 1)])


def _learn_site(
    kernel: Kernel, features: Features, fit: PoissonFit, observed: np.ndarray, centre: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    size, rows = len(features), np.arange(len(features))
    stack = np.empty((len(kernel.terms), size, size), np.float32)
    for tile in np.array_split(rows, max(1, size**2 // TILE)):
        some = features.take(tile)
        stack[:, tile] = kernel.stack(some, features) * kernel.correlation(some, features)
    # A site's terms rise and fall together, in part.
    prior_precision = np.linalg.inv(kernel.settings.variance_spread**2 * (np.eye(len(stack)) + 0.5))
    log_variances, no_loadings = centre.copy(), np.zeros((size, 0), np.float32)
    scales = [scale for part in PARTS if len(scale := fit.basis.variances[part])]
    for _ in range(kernel.settings.learning_steps):
        covariances = np.tensordot(np.exp(log_variances).astype(np.float32), stack, 1)
        regressions = [
            Regression([Neighbourhood.of(rows, covariance, no_loadings, fit.precision)], scale)
            for covariance, scale in zip(covariances, scales, strict=False)
        ]
        found = fit.maximise(regressions, fit.offset(regressions), fit.regress(regressions, observed), TOLERANCE)
        observed = fit.observations(found)
        for row, (regression, part) in enumerate(zip(regressions, PARTS, strict=False)):
            gradient, information = _score(regression, stack, found.weights[:, part], np.exp(log_variances[row]))
            # Damped by the gradient's size, which is the curvature that taking logarithms adds.
            curvature = information + prior_precision + np.diag(np.abs(gradient) / 2)
            step = np.linalg.solve(curvature, gradient - prior_precision @ (log_variances[row] - centre[row]))
            log_variances[row] += step.clip(-LONGEST_STEP, LONGEST_STEP)
    return log_variances, observed


def _score(
    regression: Regression, stack: np.ndarray, weights: np.ndarray, variances: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The marginal likelihood's gradient in the log variances, and its average information.

    With Pₖ = √W·Bₖ⁻¹·√W, they are ½·vₜ·Σₖ sₖ·(αₖᵀKₜαₖ − tr PₖKₜ) and ½·vₜ·vᵤ·Σₖ sₖ²·αₖᵀKₜPₖKᵤαₖ.
    """
    (part,), scales = regression.neighbourhoods, regression.scales.astype(np.float32)
    terms, size, _ = stack.shape
    damping, rotation = part.damping(scales), part.root_precision[:, None] * part.eigenvectors
    root = rotation * np.sqrt(damping @ scales)
    traces = stack.reshape(terms, -1) @ (root @ root.T).ravel()
    effects = (stack.reshape(-1, size) @ (weights.astype(np.float32) * scales)).reshape(terms, size, -1)
    gradient = variances * (np.einsum("tnk,nk->t", effects, weights) - traces) / 2
    rotated = np.tensordot(effects, rotation, (1, 0)) * np.sqrt(damping.T)
    scaled = rotated.reshape(terms, -1) * variances[:, None]
    return gradient, scaled @ scaled.T / 2
