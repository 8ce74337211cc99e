"""A game that allows for auctions that theory rules out:

    P(N > n) = (1 − w)·P_game(N > n) + w·(1 − log(n + 1) / log(LONGEST + 1))

The tail is log-uniform, so it knows nothing of a listing, and w is the only number that it adds.
"""

from dataclasses import dataclass

import numpy as np

from adapt_kedro.auctions.distributions import Distribution
from adapt_kedro.auctions.records import History
from adapt_kedro.auctions.theory.bins import BINS, EDGES, bin_masses
from adapt_kedro.learning.pooling import mixture_weights

LONGEST = 1_000_000
SPAN = np.log1p(LONGEST)


@dataclass(frozen=True)
class WithTail:
    game: Distribution
    weight: float

    def log_likelihood(self, history: History) -> np.ndarray:
        n = history.duration
        tail = np.where(history.finished, (n <= LONGEST) * np.log1p(1 / n) / SPAN, tail_survival(n - 1))
        with np.errstate(divide="ignore"):
            return np.logaddexp(np.log1p(-self.weight) + self.game.log_likelihood(history), np.log(self.weight * tail))

    def survival_on(self, grid: np.ndarray) -> np.ndarray:
        return (1 - self.weight) * self.game.survival_on(grid) + self.weight * tail_survival(grid)


def tail_survival(n: np.ndarray) -> np.ndarray:
    return (1 - np.log1p(n) / SPAN).clip(min=0)


def fit_tail_weight(masses: np.ndarray, known: History) -> float:
    """The most likely w, from the bins in which the `known` auctions ended. `masses` are the game's, in those bins.

    An unfinished auction ends in its bin or a later one. The game and the tail each start with one auction.
    """
    cell = (known.row * BINS + np.searchsorted(EDGES, known.duration)) * 2 + known.finished
    cells, entry = np.unique(cell, return_inverse=True)
    row, at, finished = cells // 2 // BINS, cells // 2 % BINS, cells % 2 == 1
    both = np.stack(np.broadcast_arrays(masses.astype(float), bin_masses(tail_survival(EDGES))), axis=-1)
    onward = both[:, ::-1].cumsum(1)[:, ::-1]
    chances = np.where(finished[:, None], both[row, at], onward[row, at]).clip(min=1e-300)
    weights = np.bincount(entry, known.share * known.weights[known.row])
    one_auction = weights.sum() / known.count.sum()
    return float(mixture_weights(np.log(chances), weights, prior=[one_auction] * 2)[1])
