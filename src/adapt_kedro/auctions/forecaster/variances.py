"""Each site's kernel variances: the mode of the marginal likelihood under a log-normal prior.

The steps use the average information matrix, as in the restricted maximum likelihood of mixed models.
"""

from collections import Counter
from dataclasses import replace

import numpy as np

from adapt_kedro.auctions.forecaster.features import Features
from adapt_kedro.auctions.forecaster.hazards import Hazards
from adapt_kedro.auctions.forecaster.kernels import TILE, Kernel
from adapt_kedro.auctions.forecaster.movement import Movement, Timeline, update_movement
from adapt_kedro.auctions.forecaster.neighbourhoods import grow, members
from adapt_kedro.auctions.forecaster.poisson import PARTS, PoissonFit
from adapt_kedro.auctions.forecaster.regression import ExactRegression

LONGEST_STEP = 1.5
# The posterior need only be rough while the variances still move.
TOLERANCE = 3e-3
# A large site is sampled in groups of this many neighbours, or nothing would show how alike those are.
NEIGHBOURS = 4
# The most configurations of a site on which the earlier steps are taken, and the last.
ROUGH, FINE = 512, 1400


def learn_variances(
    kernel: Kernel,
    features: Features,
    fit: PoissonFit,
    observed: np.ndarray,
    timelines: list[Timeline],
    movements: list[Movement],
    seed: int,
) -> tuple[Kernel, list[Movement]]:
    """The kernel with a row of variances for each site, and the sites' movements. It improves `observed` in place.

    Sites are taken from the largest down, and the prior of each is centred on the mean of the earlier ones.
    """
    sizes, movements, steps = np.bincount(features.site), movements.copy(), kernel.settings.learning_steps
    log_variances, so_far = np.empty((len(sizes) + 1, *kernel.variances.shape[1:])), [np.log(kernel.variances[0])]
    for site in np.argsort(-sizes, kind="stable"):
        own, centre = np.flatnonzero(features.site == site), np.mean(so_far, axis=0)
        log_variances[site] = centre
        samples = [min(len(own), FINE if step == steps - 1 else ROUGH) for step in range(steps)]
        for size, repeats in Counter(samples).items():
            rows = own[_sample(features.take(own), fit.precision[own], size, seed)]
            sample = Sample(kernel, features.take(rows), fit.take(rows), timelines[site].of_configurations(rows))
            for _ in range(repeats):
                log_variances[site], observed[rows], movements[site] = sample.step(
                    log_variances[site], observed[rows], movements[site], centre
                )
        so_far.append(log_variances[site])
    log_variances[-1] = np.mean(so_far, axis=0)
    return replace(kernel, variances=np.exp(log_variances)), movements


class Sample:
    """Some of one site's configurations, with each term's matrix Kₜ among them."""

    def __init__(self, kernel: Kernel, features: Features, fit: PoissonFit, timeline: Timeline) -> None:
        self.settings, self.fit, self.timeline, size = kernel.settings, fit, timeline, len(features)
        self.stack = np.empty((len(kernel.terms), size, size), np.float32)
        for start in range(0, size, step := 1 + TILE // size):
            some = features.take(slice(start, start + step))
            self.stack[:, start : start + step] = kernel.stack(some, features) * kernel.correlation(some, features)
        # A site's terms rise and fall together, in part.
        self.prior_precision = np.linalg.inv(self.settings.variance_spread**2 * (np.eye(len(self.stack)) + 0.5))

    def step(
        self, log_variances: np.ndarray, observed: np.ndarray, movement: Movement, centre: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, Movement]:
        """The movement comes first, so that the variances are not learned from what time has done."""
        fit, covariances = self.fit, np.tensordot(np.exp(log_variances).astype(np.float32), self.stack, 1)
        sides = zip(covariances, fit.basis.scales, strict=False)
        regressions = [
            ExactRegression.of(covariance, fit.precision, scales, np.float32) for covariance, scales in sides
        ]
        offset, found = fit.offset(regressions), fit.regress(regressions, observed)
        if not self.timeline.is_still:
            fit = self._without(movement, fit.hazards(offset, found))
            found = fit.maximise(regressions, offset, found, TOLERANCE)
            hazards = fit.hazards(offset, found)
            movement = update_movement(movement, self.timeline, hazards, fit.precision, regressions[0], self.settings)
            fit = self._without(movement, hazards)
        found = fit.maximise(regressions, offset, found, TOLERANCE)
        stepped = log_variances.copy()
        for side, (regression, part) in enumerate(zip(regressions, PARTS, strict=False)):
            gradient, information = score(regression, self.stack, found.weights[:, part], np.exp(log_variances[side]))
            # Damped by the gradient's size, which is the curvature that taking logarithms adds.
            curvature = information + self.prior_precision + np.diag(np.abs(gradient) / 2)
            pull = gradient - self.prior_precision @ (log_variances[side] - centre[side])
            stepped[side] += np.linalg.solve(curvature, pull).clip(-LONGEST_STEP, LONGEST_STEP)
        return stepped, fit.observations(found), movement

    def _without(self, movement: Movement, hazards: Hazards) -> PoissonFit:
        return self.fit._replace(tally=movement.tally(self.timeline, self.fit.theory, hazards.weibull_shapes))


def _sample(features: Features, precision: np.ndarray, most: int, seed: int) -> np.ndarray:
    """At most `most` configurations, in which those with many auctions are likelier."""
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


def score(
    regression: ExactRegression, stack: np.ndarray, weights: np.ndarray, variances: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The marginal likelihood's gradient in the log variances, and its average information.

    With Pₖ = √W·Bₖ⁻¹·√W, they are ½·vₜ·Σₖ sₖ·(αₖᵀKₜαₖ − tr PₖKₜ) and ½·vₜ·vᵤ·Σₖ sₖ²·αₖᵀKₜPₖKᵤαₖ.
    """
    scales = regression.scales.astype(np.float32)
    terms, size, _ = stack.shape
    damping, rotation = (
        regression.damping(scales),
        regression.root_precision[:, None].astype(np.float32) * regression.rotation,
    )
    root = rotation * np.sqrt(damping @ scales)
    traces = stack.reshape(terms, -1) @ (root @ root.T).ravel()
    effects = (stack.reshape(-1, size) @ (weights.astype(np.float32) * scales)).reshape(terms, size, -1)
    gradient = variances * (np.einsum("tnk,nk->t", effects, weights) - traces) / 2
    rotated = np.tensordot(effects, rotation, (1, 0)) * np.sqrt(damping.T)
    scaled = rotated.reshape(terms, -1) * variances[:, None]
    return gradient, scaled @ scaled.T / 2
