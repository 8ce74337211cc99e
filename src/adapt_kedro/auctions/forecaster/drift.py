"""A site's level over time.

In period p every auction lasts exp(uₚ) times as long as it otherwise would:

    uₚ = levelₚ + noiseₚ

The level is a random walk or a trend, with rare jumps, and is carried forward. The noise is the period's average of
an Ornstein-Uhlenbeck process that passes within hours or days, and is not. Their sizes, the noise's time and the
jumps' places are averaged over by their evidence, so old auctions fade only as fast as the market is seen to move.
"""

from itertools import product
from typing import NamedTuple, Self

import numpy as np

from adapt_kedro.auctions.forecaster.periods import WEEK, Periods
from adapt_kedro.auctions.forecaster.settings import DriftSettings

MOST_JUMPS = 8
# A jump is fixed, to make room for another, once the chance of none is below this.
BEYOND_DOUBT = 0.01
# However far ahead a listing lies, the variance of its level stops growing here.
WIDEST = 0.5


class Drift(NamedTuple):
    """Levels are logs of factors on the duration, relative to the history's average."""

    clock: np.ndarray
    stretch: np.ndarray
    """u."""
    level: np.ndarray
    level_error: np.ndarray
    root: np.ndarray
    """A square root of the posterior covariance of u, and of the latest level, which is its last row."""
    week_variance: float
    """What the week after the history adds to that level's variance: its walk and its noise."""
    walk_variance: float
    """What each later unit of the clock adds. A trend is not carried on, but may go on or turn."""
    week: float
    dated: bool

    @classmethod
    def none(cls, periods: Periods) -> Self:
        flat = np.zeros(len(periods.clock))
        return cls(periods.clock, flat, flat, flat, np.zeros((len(flat) + 1, 0)), 0.0, 0.0, periods.week, periods.dated)

    def at(self, day: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The level on each day, and its variance beyond the latest level's. NaN is the coming week."""
        now = self.clock[-1]
        clock = np.where(self.dated & ~np.isnan(day), day, now)
        further = np.minimum(self.walk_variance * (clock - now - self.week).clip(min=0), WIDEST)
        return np.interp(clock, self.clock, self.level), self.week_variance + further


class Hypotheses(NamedTuple):
    """The posteriors of (u, level) under one prior: first as it is, and then with a further jump at each step."""

    evidence: np.ndarray
    means: np.ndarray
    covariance: np.ndarray
    """That of the first."""
    widenings: np.ndarray
    """Rows whose outer products are what each jump adds to it."""


def infer_drift(periods: Periods, information: np.ndarray, shift: np.ndarray, settings: DriftSettings) -> Drift:
    """The posterior, given the log-likelihood shift·u − ½·uᵀ·information·u."""
    count, time = len(periods.clock), (periods.clock - periods.clock[0]) / periods.span
    # The average over auctions belongs to the site's constant, so each part is taken less that of u.
    share, identity = periods.sizes / periods.sizes.sum(), np.eye(count)
    from_level, from_noise = np.vstack([identity, identity]) - share, np.vstack([identity, 0 * identity]) - share
    wandering, rising = (
        from_level @ unit @ from_level.T for unit in (np.minimum.outer(time, time), np.outer(time, time))
    )
    unit_noise = {
        days: from_noise @ noise_covariance(periods.clock / periods.week, periods.weeks, days / WEEK) @ from_noise.T
        for days in settings.noise_days
    }
    steps = from_level @ np.tril(np.ones((count, count)))[:, 1:] * settings.jump_size
    jump_odds = settings.jump_chance / (1 - settings.jump_chance) / max(count - 1, 1)
    # A market wanders, or else moves steadily and wanders least.
    paths = [(walk, 0.0, chance) for walk, chance in settings.walk.items()]
    paths += [(min(settings.walk), trend, chance) for trend, chance in settings.trend.items()]
    sizes, chances, priors = [], [], []
    for (walk, trend, chance), (noise, noise_chance), days in product(paths, settings.noise.items(), unit_noise):
        sizes.append((walk, noise, np.hypot(walk, trend)))
        chances.append([chance * noise_chance])
        priors.append(walk**2 * wandering + trend**2 * rising + noise**2 * unit_noise[days])
    fixed = np.zeros((2 * count, 2 * count))
    for _ in range(MOST_JUMPS + 1):
        posteriors = (condition(prior + fixed, information, shift, steps) for prior in priors)
        evidence, means, covariances, widenings = map(np.array, zip(*posteriors, strict=True))
        weights = np.exp(evidence - evidence.max()) * chances * np.append(1, np.full(count - 1, jump_odds))
        weights /= weights.sum()
        if (by_jump := weights.sum(0))[0] > BEYOND_DOUBT:
            break
        step = steps[:, by_jump[1:].argmax()]
        fixed += np.outer(step, step)
    # The law of total covariance, over the hypotheses.
    mean = np.tensordot(weights, means, 2)
    spread = np.hstack([(means - mean) * np.sqrt(weights)[..., None], widenings * np.sqrt(weights[:, 1:, None])])
    spread = spread.reshape(-1, 2 * count)
    covariance = np.tensordot(weights.sum(1), covariances, 1) + spread.T @ spread
    kept = [*range(count), -1]
    values, vectors = np.linalg.eigh(covariance[np.ix_(kept, kept)])
    # Geometric means, so that a history with no sign of drift is not widened by the chance of a large one.
    walk, noise, whole_path = np.exp(weights.sum(1) @ np.log(sizes)) ** 2
    return Drift(
        periods.clock,
        mean[:count],
        mean[count:],
        np.sqrt(covariance.diagonal()[count:].clip(min=0)),
        vectors * np.sqrt(values.clip(min=0)) @ vectors.T,
        float(walk / periods.span * periods.week * (1 + min(periods.weeks[-1], 1)) / 2 + noise),
        float(whole_path / periods.span),
        periods.week,
        periods.dated,
    )


def condition(prior: np.ndarray, information: np.ndarray, shift: np.ndarray, steps: np.ndarray) -> Hypotheses:
    """With the `prior` Σ of a vector that starts with u, the information J and the shift h:

        r = (I + J·Σᵤᵤ)⁻¹·h,    P = (I + J·Σᵤᵤ)⁻¹·J
        mean = Σ·ᵤ·r,    covariance = Σ − Σ·ᵤ·P·Σᵤ·,    log evidence = ½·(hᵀ·Σᵤᵤ·r − log |I + J·Σᵤᵤ|)

    A jump adds a·aᵀ to Σ, where a is one of the `steps`. Its size then has the posterior N(v·aᵤᵀr, v), with
    v = 1 / (1 + aᵤᵀ·P·aᵤ), and moves the mean along a − Σ·ᵤ·P·aᵤ.
    """
    count = len(shift)
    cross, seen = prior[:, :count], steps[:count]
    system = np.eye(count) + information @ cross[:count]
    solved = np.linalg.solve(system, np.column_stack([shift, information]))
    residual, precision = solved[:, 0], solved[:, 1:]
    mean, gain = cross @ residual, cross @ precision
    evidence = (shift @ mean[:count] - np.linalg.slogdet(system)[1]) / 2
    variance, score = 1 / (1 + (seen * (precision @ seen)).sum(0)), residual @ seen
    directions = steps - gain @ seen
    return Hypotheses(
        evidence + np.append(0, (np.log(variance) + variance * score**2) / 2),
        np.vstack([mean, mean + (directions * variance * score).T]),
        prior - gain @ cross.T,
        (directions * np.sqrt(variance)).T,
    )


def noise_covariance(centres: np.ndarray, lengths: np.ndarray, time: float) -> np.ndarray:
    """That of the averages over intervals of noise whose correlation is exp(−|Δ| / time). A length of 1 has variance 1.

    The double integral is a second difference of F(Δ) = exp(−|Δ| / time) + |Δ| / time.
    """

    def integral(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        gap = np.abs(left[:, None] - right) / time
        return np.expm1(-gap) + gap

    starts, ends = centres - lengths / 2, centres + lengths / 2
    summed = integral(starts, ends) + integral(ends, starts) - integral(starts, starts) - integral(ends, ends)
    return summed / np.outer(lengths, lengths) / (2 * integral(np.zeros(1), np.ones(1)))
