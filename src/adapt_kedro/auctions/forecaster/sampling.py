"""Draws of auctions that share the model's errors, by a Gaussian copula.

    N = Q(ρ·e + √(1 − ρ²)·ε)

Q gives the forecast's quantile at a normal score, e is the standardised error of the listing's log mean, and ε is the
auction's own luck. So each N follows its forecast exactly. By Stein's lemma, log E[N | e] has the slope
ρ·E[Z·Q(Z)] / E[Q(Z)] in e, and ρ is set so that this is the standard error σ of the log mean.
"""

import numpy as np
from scipy.special import log_ndtr

from adapt_kedro.auctions.forecaster.hazards import Hazards

# Q is interpolated between these normal scores.
LOWEST, STEP = -5.0, 1 / 32
SCORES = np.arange(LOWEST, 6, STEP)
# A total of more auctions than this is scaled up from this many, to the right mean and variance.
MOST_DRAWN = 32
HIGHEST_CORRELATION = 0.99


def draw_totals(
    hazards: Hazards,
    first: np.ndarray,
    auctions: np.ndarray,
    errors: np.ndarray,
    spread: np.ndarray,
    generator: np.random.Generator,
) -> np.ndarray:
    """The total bids of so many `auctions`, each of at least `first` bids, given the `errors` whose σ is `spread`.

    `auctions`, `errors` and the result have a row for each listing, and a column for each draw.
    """
    row, passed = np.arange(len(first))[:, None], first[:, None] - 1
    to_come = (hazards.inverse(row, hazards.cumulative(row, passed) - log_ndtr(-SCORES)) - passed).clip(min=1e-3)
    weighted = to_come * np.exp(-(SCORES**2) / 2)
    correlation = np.minimum(spread * weighted.sum(1) / (weighted @ SCORES).clip(min=1e-12), HIGHEST_CORRELATION)
    # In steps of the table, and in single precision, as this loop is most of a total's time.
    shared = ((errors * (correlation / spread.clip(min=1e-12))[:, None] - LOWEST) / STEP).astype(np.float32)
    luck = (np.sqrt(1 - correlation**2) / STEP).astype(np.float32)
    totals, most, rises = np.zeros(errors.shape), auctions.max(1, initial=0), np.diff(to_come, append=0)
    for turn in range(min(most.max(initial=0), MOST_DRAWN)):
        due = np.flatnonzero(most > turn)
        place = shared[due] + luck[due, None] * generator.standard_normal((len(due), errors.shape[1]), np.float32)
        part, whole = np.modf(place.clip(0, len(SCORES) - 2))
        cell = whole.astype(np.intp) + row[due] * len(SCORES)
        totals[due] += np.ceil(to_come.take(cell) + part * rises.take(cell)) * (auctions[due] > turn)
    if len(many := np.flatnonzero(most > MOST_DRAWN)):
        count = auctions[many]
        means = (hazards.take(many).mean(first[many]) - first[many] + 1)[:, None]
        means = means * np.exp(errors[many] - spread[many, None] ** 2 / 2)
        scaled = count * means + np.sqrt(count / MOST_DRAWN) * (totals[many] - MOST_DRAWN * means)
        totals[many] = np.where(count > MOST_DRAWN, np.maximum(scaled.round(), count), totals[many])
    return totals + auctions * passed
