"""Each item's own level over time, which mostly stays and sometimes jumps.

An item's periods fall into spans. Each span has a factor λ ~ Gamma(a, a) on the hazard, so one with D endings where E
were expected has

    evidence = aᵃ·Γ(a + D) / (Γ(a)·(a + E)^(a + D)),    λ | D ~ Gamma(a + D, a + E)

All the ways of cutting the periods are summed over, forwards and backwards (Barry and Hartigan, 1992).
"""

import numpy as np
from scipy.special import digamma, gammaln, polygamma

# Cells of items' spans that are handled at a time, which bounds memory.
SPANS_TOGETHER = 1_000_000


def infer_jumps(
    ended: np.ndarray, expected: np.ndarray, jump_odds: np.ndarray, strength: float
) -> tuple[np.ndarray, np.ndarray]:
    """The posterior mean of log λ, for each item and period; and its variance in the last period.

    `jump_odds` are those of a jump between each period and the next, and `strength` is a. An item stays as it was at
    its last auction.
    """
    items, periods = ended.shape
    means, variances = np.empty((items, periods)), np.empty(items)
    for rows in np.array_split(np.arange(items), 1 + items * periods**2 // SPANS_TOGETHER):
        means[rows], variances[rows] = _infer(ended[rows], expected[rows], np.log(np.append(1, jump_odds)), strength)
    return means, variances


def _infer(
    ended: np.ndarray, expected: np.ndarray, log_odds: np.ndarray, strength: float
) -> tuple[np.ndarray, np.ndarray]:
    items, periods = ended.shape
    # A span runs from its start up to, but not including, its stop.
    start, stop = np.triu_indices(periods + 1, 1)
    sums = (np.vstack([np.zeros(items), values.T.cumsum(0)]) for values in (ended, expected))
    shape, rate = (strength + running[stop] - running[start] for running in sums)
    prior = log_odds[start, None] + strength * np.log(strength) - gammaln(strength)
    evidence = prior + gammaln(shape) - shape * np.log(rate)
    evidence[(expected[:, ::-1].cumsum(1)[:, ::-1] == 0).T[start]] = -np.inf
    before, after = np.zeros((2, periods + 1, items))
    for edge in range(1, periods + 1):
        before[edge] = np.logaddexp.reduce(before[:edge] + evidence[stop == edge])
    for edge in reversed(range(periods)):
        after[edge] = np.logaddexp.reduce(evidence[start == edge] + after[edge + 1 :])
    chance = np.exp(before[start] + evidence + after[stop] - before[-1])
    logs, last = digamma(shape) - np.log(rate), stop == periods
    covers = (start <= np.arange(periods)[:, None]) & (np.arange(periods)[:, None] < stop)
    means = covers @ (chance * logs)
    variances = (chance[last] * (polygamma(1, shape[last]) + (logs[last] - means[-1]) ** 2)).sum(0)
    return means.T, variances
