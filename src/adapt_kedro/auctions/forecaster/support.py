"""The prices, fees and increments that a history covers, and what to expect beyond them."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from adapt_kedro.auctions.records import prize

# Theory is trusted for a change in log duration well below this. A larger one may pass through only in part.
THEORY_REACH = 1.5
# The share of a very large change that is held in doubt. At this value the forecast loses as much if all of the
# change comes true as if none of it does.
DOUBTED_SHARE = 0.57
# The standard deviation of log duration added on the way out to one unit of log distance from the history.
WIDENING = 0.25


class Amounts(NamedTuple):
    """v, b and d."""

    prize: np.ndarray
    fee: np.ndarray
    increment: np.ndarray

    @classmethod
    def of(cls, listings: pd.DataFrame) -> Self:
        return cls(prize(listings), listings["bid_fee"].to_numpy(float), listings["bid_increment"].to_numpy(float))

    @property
    def log_theory(self) -> np.ndarray:
        """log(v / (b + d)): the duration at which bidders, taken together, pay what the prize is worth."""
        return np.log(self.prize / (self.fee + self.increment))

    @property
    def log_pace(self) -> np.ndarray:
        """The log of the share of each bid that goes to raise the price, levelling off towards an increment of 0."""
        return np.log(self.increment / (self.fee + self.increment) + 0.02)


class Placement(NamedTuple):
    """Listings as seen from a history. Learned effects are read at `nearest`, and theory covers the rest of the way."""

    nearest: Amounts
    log_theory: np.ndarray
    variance: np.ndarray
    outside: np.ndarray


@dataclass(frozen=True)
class Support:
    lowest: tuple[float, ...]
    highest: tuple[float, ...]
    lowest_positive_increment: float

    @classmethod
    def of(cls, configurations: pd.DataFrame) -> Self:
        amounts = Amounts.of(configurations)
        positive = amounts.increment[amounts.increment > 0]
        return cls(tuple(np.min(amounts, 1)), tuple(np.max(amounts, 1)), positive.min(initial=np.inf))

    def place(self, listings: pd.DataFrame) -> Placement:
        given = Amounts.of(listings)
        nearest = Amounts(*map(np.clip, given, self.lowest, self.highest))
        move = given.log_theory - nearest.log_theory
        # Far out, "all of theory's move" and "none of it" are both credible: centre between them, and span both.
        doubt = move * DOUBTED_SHARE * -np.expm1(-((move / THEORY_REACH) ** 2))
        steps = [
            np.log(given.prize / nearest.prize),
            np.log(given.fee / nearest.fee),
            given.log_pace - nearest.log_pace,
        ]
        distance = np.linalg.norm(steps, axis=0)
        # No increment at all is a different kind of auction, so it does not vouch for the smallest ones.
        below = (given.increment > 0) & (given.increment < self.lowest_positive_increment)
        outside = np.not_equal(given, nearest).any(0) | below
        return Placement(
            nearest,
            given.log_theory - doubt,
            doubt**2 + (WIDENING * np.minimum(distance, 1)) ** 2,
            outside,
        )
