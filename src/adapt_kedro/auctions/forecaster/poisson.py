"""The posterior of the coefficients θ, given each configuration's endings D and exposure X.

    log p(D | θ) = Σ D·f − X·exp(f),    f = g + θ·φ

The posterior is taken as Gaussian and independent over k, as if each θₖ of a configuration had been observed with the
precision W, its number of endings. Given that covariance, the mean maximises the variational bound, in which exp(f)
has its expected value. It is found by conjugate gradients, with the Gaussian regression as the preconditioner.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from adapt_kedro.auctions.forecaster.basis import Basis
from adapt_kedro.auctions.forecaster.exposure import Tally
from adapt_kedro.auctions.forecaster.hazards import Hazards
from adapt_kedro.auctions.forecaster.regression import Regression

# The columns of θ that the level's regression and the shape's cover.
PARTS = (slice(0, 1), slice(1, None))
MOST_STEPS = 200
# No step moves a log hazard further than this, as the likelihood is far from quadratic there.
LONGEST_STEP = 2.0


class Coefficients(NamedTuple):
    """The posterior means θ, and the weights α = K⁻¹θ. Each has shape (configurations, K)."""

    means: np.ndarray
    weights: np.ndarray


class PoissonFit(NamedTuple):
    tally: Tally
    prior_mean: np.ndarray
    theory: np.ndarray
    """Each configuration's bids in a unit of time."""
    basis: Basis
    precision: np.ndarray

    @classmethod
    def start(cls, tally: Tally, prior_mean: np.ndarray, theory: np.ndarray, basis: Basis) -> tuple[Self, np.ndarray]:
        """The problem, and first pseudo-observations of θ: the pooled hazard, at each configuration's own level."""
        endings, expected = tally.endings, tally.exposure * np.exp(prior_mean)
        pooled = (endings.sum(0) + 1) / (expected.sum(0) + 1)
        ended, due = endings.sum(1), expected @ pooled
        level = (ended + 2) / (due + 2)
        # With the expected endings, so that a configuration whose auctions are all still running has some precision.
        precision = ((ended + due * level) / 2).clip(min=1e-3)
        weight = np.sqrt(endings.sum(0) + 1)
        design = np.vstack([(basis.functions * weight).T, np.diag(basis.variances**-0.5)])
        common = np.linalg.lstsq(design, np.append(np.log(pooled) * weight, 0 * basis.variances))[0]
        observed = np.tile(common, (len(level), 1))
        observed[:, 0] += np.log(level)
        return cls(tally, prior_mean, theory, basis, precision), observed

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(
            self.tally.take(rows), self.prior_mean[rows], self.theory[rows], self.basis, self.precision[rows]
        )

    def observations(self, coefficients: Coefficients) -> np.ndarray:
        """The pseudo-observations from which Gaussian regression gives `coefficients`."""
        return coefficients.means + coefficients.weights / self.precision[:, None]

    def regress(self, regressions: Sequence[Regression], observed: np.ndarray) -> Coefficients:
        """α = √W·B⁻¹·√W·y and θ = y − α / W, for the pseudo-observations y."""
        root = np.sqrt(self.precision)[:, None]
        solved = [
            regression.solve(root * observed[:, part]) for regression, part in zip(regressions, PARTS, strict=False)
        ]
        weights = root * np.hstack(solved)
        return Coefficients(observed - weights / root**2, weights)

    def offset(self, regressions: Sequence[Regression]) -> np.ndarray:
        """log E[exp(f)] − θ·φ."""
        variances = np.hstack([regression.own_variances() for regression in regressions])
        return self.prior_mean + variances @ self.basis.functions**2 / 2

    def hazards(self, offset: np.ndarray, coefficients: Coefficients) -> Hazards:
        """E[exp(f)]."""
        return Hazards.of(self.theory, offset + coefficients.means @ self.basis.functions)

    def maximise(
        self, regressions: Sequence[Regression], offset: np.ndarray, start: Coefficients, tolerance: float
    ) -> Coefficients:
        """The maximum of Σ D·θ·φ − X·exp(offset + θ·φ) − ½·θᵀα, whose gradient in θ is (D − X·E[exp f])·φᵀ − α.

        Directions are Polak and Ribière's, and each step's length is two Newton steps along one. It stops when a
        further step would gain about `tolerance` nats a configuration.
        """
        functions, (endings, exposure) = self.basis.functions, self.tally
        means, weights = start
        exposed = exposure > 0
        expected = exposure * np.exp((offset + means @ functions).clip(max=30))
        step, last_gradient, last_gain = Coefficients(0 * means, 0 * weights), 0 * means, np.inf
        for _ in range(MOST_STEPS):
            gradient = (endings - expected) @ functions.T - weights
            newton = self.regress(regressions, gradient / self.precision[:, None])
            gain = np.vdot(gradient, newton.means)
            if gain <= tolerance * len(means):
                break
            momentum = max(0.0, (gain - np.vdot(last_gradient, newton.means)) / last_gain)
            step = Coefficients(newton.means + momentum * step.means, newton.weights + momentum * step.weights)
            change = step.means @ functions * exposed
            slope = np.vdot(endings, change) - np.vdot(weights, step.means)
            curvature, longest, length = np.vdot(*step), LONGEST_STEP / max(np.abs(change).max(), 1e-12), 0.0
            for _ in range(2):
                rates = expected * change
                move = (slope - length * curvature - rates.sum()) / (np.vdot(rates, change) + curvature)
                move = np.clip(move, -longest, longest)
                length += move
                expected *= np.exp(move * change)
            means, weights = means + length * step.means, weights + length * step.weights
            last_gradient, last_gain = gradient, gain
        return Coefficients(means, weights)
