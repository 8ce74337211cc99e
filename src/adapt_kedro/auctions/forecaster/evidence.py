"""What a configuration's own auctions say about how far its mean duration lies from theory's."""

from typing import NamedTuple, Self

import numpy as np

from adapt_kedro.auctions.forecaster.support import Amounts
from adapt_kedro.auctions.records import History

# The squared coefficient of variation of an exponential duration, which is about what GT1 gives, and its weight.
PRIOR_DISPERSION, PRIOR_AUCTIONS = 1.0, 20.0


class Evidence(NamedTuple):
    """Three statistics of each configuration, each about 0 under GT1, and the variance of the first.

    The first is the excess, log(mean duration / theory's). The other two hint at the distribution's shape: how
    unequal the durations are, and how many auctions end almost at once. They are scaled to vary about as much.
    """

    statistics: np.ndarray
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
        statistics = np.column_stack([np.log(mean / theory) + second_order, *_shape_hints(history, theory)])
        return cls(statistics, dispersion / ended * (1 + second_order))

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.statistics[rows], self.noise[rows])


def _shape_hints(history: History, theory: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    # The log of the mean less the mean of the logs is about γ·(1 − 1/k) for k exponential durations.
    inequality = np.log(history.average(history.duration)) - history.average(np.log(history.duration))
    inequality += np.euler_gamma / history.total().clip(min=1) - np.euler_gamma
    early = history.finished & (history.duration <= np.maximum(5, 0.03 * theory)[history.row])
    return 3 * inequality, 8 * (history.average(early) - 0.08)


def _dispersion(history: History) -> float:
    """The squared coefficient of variation within a configuration, pooled."""
    auctions = history.total()
    relative = history.duration / history.average(history.duration)[history.row]
    usable = auctions > 1
    spread = history.total((relative - 1) ** 2)[usable] / (auctions[usable] - 1)
    weight = (auctions[usable] - 1).clip(max=PRIOR_AUCTIONS)
    return float((weight @ spread + PRIOR_AUCTIONS * PRIOR_DISPERSION) / (weight.sum() + PRIOR_AUCTIONS))
