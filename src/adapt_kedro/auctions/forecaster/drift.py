"""A site's level over time.

In period p every auction lasts exp(uₚ) times as long as it otherwise would. u is a random walk with rare jumps, plus
noise that belongs to the period alone. The walk's and the noise's sizes, and where the jumps are, are averaged over
by their evidence, so old auctions fade as fast as the market is seen to move and no faster.
"""

from typing import NamedTuple, Self

import numpy as np

from adapt_kedro.auctions.forecaster.periods import Periods
from adapt_kedro.auctions.forecaster.settings import DriftSettings

MOST_JUMPS = 8
# A period's noise falls with its length, but is at most this many weeks' worth.
NOISIEST = 4.0
# However far ahead a listing lies, the variance of its level stops growing here.
WIDEST = 0.5


class Drift(NamedTuple):
    """Levels are logs of factors on the duration, relative to the history's average."""

    clock: np.ndarray
    stretch: np.ndarray
    """u."""
    level: np.ndarray
    """u without its noise."""
    level_error: np.ndarray
    variance: float
    """That of the level in the week after the history, with that week's noise."""
    walk_variance: float
    """For each unit of the clock."""
    week: float
    dated: bool
    weibull_shape: float
    """How far the log hazard falls as the level rises by 1."""

    @classmethod
    def none(cls, periods: Periods) -> Self:
        flat = np.zeros(len(periods.clock))
        return cls(periods.clock, flat, flat, flat, 0.0, 0.0, periods.week, periods.dated, 1.0)

    def at(self, day: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The level on each day, and the variance that it adds to the log hazard. NaN is the coming week."""
        now = self.clock[-1]
        clock = np.where(self.dated & ~np.isnan(day), day, now)
        further = np.minimum(self.walk_variance * (clock - now - self.week).clip(min=0), WIDEST)
        return np.interp(clock, self.clock, self.level), (self.variance + further) * self.weibull_shape**2


def infer_drift(
    periods: Periods, information: np.ndarray, shift: np.ndarray, weibull_shape: float, settings: DriftSettings
) -> Drift:
    """The posterior, given the log-likelihood shift·u − ½·uᵀ·information·u."""
    count, time = len(periods.clock), (periods.clock - periods.clock[0]) / periods.span
    # The latent vector is the walk and then the noise. The average over auctions belongs to the site's constant.
    share = np.bincount(periods.period) / len(periods.period)
    to_stretch = np.tile(np.eye(count) - share, 2)
    to_level = np.hstack([np.eye(count), np.zeros((count, count))]) - np.tile(share, 2)
    steps = np.vstack([np.tril(np.ones((count, count)))[:, 1:], np.zeros((count, count - 1))]) * settings.jump_size
    jump_odds = settings.jump_chance / (1 - settings.jump_chance) / max(count - 1, 1)
    sizes = np.array([(walk, noise, p * q) for walk, p in settings.walk.items() for noise, q in settings.noise.items()])

    def posterior(walk: float, noise: float, jumps: list[int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """With no further jump and with one at each step: log evidences, latent means, the levels' variances."""
        prior = steps[:, jumps] @ steps[:, jumps].T
        prior[:count, :count] += walk**2 * np.minimum.outer(time, time)
        prior[count:, count:] += np.diag(noise**2 * np.minimum(1 / periods.weeks, NOISIEST))
        cross = prior @ to_stretch.T
        system = np.eye(count) + information @ to_stretch @ cross
        solved = np.linalg.solve(system, np.column_stack([shift, information]))
        residual, precision = solved[:, 0], solved[:, 1:]
        mean, linked = cross @ residual, to_level @ cross
        evidence = (shift @ to_stretch @ mean - np.linalg.slogdet(system)[1]) / 2
        variance = (to_level @ prior * to_level).sum(1) - (linked @ precision * linked).sum(1)
        seen = to_stretch @ steps
        spread, score = 1 / (1 + (seen * (precision @ seen)).sum(0)), residual @ seen
        unexplained = steps - cross @ precision @ seen
        return (
            evidence + np.append(0, np.log(jump_odds) + (np.log(spread) + spread * score**2) / 2),
            np.vstack([mean, mean + (unexplained * spread * score).T]),
            np.vstack([variance, variance + (spread * (to_level @ unexplained) ** 2).T]),
        )

    jumps: list[int] = []
    while True:
        evidence, means, variances = map(
            np.array, zip(*(posterior(walk, noise, jumps) for walk, noise, _ in sizes), strict=True)
        )
        weights = np.exp(evidence - evidence.max()) * sizes[:, [2]]
        weights /= weights.sum()
        by_jump = weights.sum(0)
        # Only a jump beyond doubt is fixed, to make room for another.
        if by_jump[0] > 0.01 or len(jumps) == MOST_JUMPS:
            break
        jumps.append(int(by_jump[1:].argmax()))
    latent = np.tensordot(weights, means, 2)
    variances = np.tensordot(weights, variances + ((means - latent) @ to_level.T) ** 2, 2).clip(min=0)
    # Geometric means, so that a history with no sign of drift is not widened by the chance of a large one.
    walk, noise = np.exp(weights.sum(1) @ np.log(sizes[:, :2])) ** 2
    walk /= periods.span
    variance = variances[-1] + walk * periods.week * (1 + min(periods.weeks[-1], 1)) / 2 + noise
    return Drift(
        periods.clock,
        to_stretch @ latent,
        to_level @ latent,
        np.sqrt(variances),
        float(variance),
        float(walk),
        periods.week,
        periods.dated,
        weibull_shape,
    )
