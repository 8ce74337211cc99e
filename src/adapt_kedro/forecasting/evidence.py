"""What a configuration's own auctions say about how far its mean duration lies from theory's."""

from typing import NamedTuple, Self

import numpy as np

from adapt_kedro.auctions.records import History
from adapt_kedro.forecasting.support import Amounts

# The squared coefficient of variation of an exponential duration, which is about what GT1 gives, and its weight.
PRIOR_DISPERSION, PRIOR_AUCTIONS = 1.0, 20.0


class Evidence(NamedTuple):
    """log(mean duration / theory's), and the variance of that estimate."""

    excess: np.ndarray
    noise: np.ndarray

    @classmethod
    def of(cls, history: History) -> Self:
        """Rounds played over auctions finished: the exponential model's estimate, in which censoring is exact."""
        theory = np.exp(Amounts.of(history.configurations).log_theory)
        played, ended = history.total(history.duration), history.total(history.finished)
        # Where no auction has ended, one more is imagined that lasts as others do; it counts as far as they have run.
        usual = theory * ((played / theory).sum() + 1) / (ended.sum() + 1)
        mean = np.where(ended > 0, played / np.where(ended > 0, ended, 1), played + usual)
        ended = np.where(ended > 0, ended, played / mean)
        dispersion = _dispersion(history)
        # The log of a mean of few auctions is too low, and more variable than its first-order term.
        second_order = dispersion / (2 * ended.clip(min=1))
        return cls(np.log(mean / theory) + second_order, dispersion / ended * (1 + second_order))

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.excess[rows], self.noise[rows])


def _dispersion(history: History) -> float:
    """The squared coefficient of variation within a configuration, pooled."""
    auctions = history.total()
    relative = history.duration / history.average(history.duration)[history.row]
    usable = auctions > 1
    spread = history.total((relative - 1) ** 2)[usable] / (auctions[usable] - 1)
    weight = (auctions[usable] - 1).clip(max=PRIOR_AUCTIONS)
    return float((weight @ spread + PRIOR_AUCTIONS * PRIOR_DISPERSION) / (weight.sum() + PRIOR_AUCTIONS))
