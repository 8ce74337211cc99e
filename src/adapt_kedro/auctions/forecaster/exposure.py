"""Theory's time, z = n / (v / (b + d)), cut into bins; and each configuration's endings and exposure in them."""

from typing import NamedTuple

import numpy as np

# Each bin's start; the last bin is open. They are 10% wide where most auctions end.
KNOTS = np.concatenate(
    [
        [0.0],
        np.geomspace(0.004, 0.08, 10, endpoint=False),
        np.geomspace(0.08, 12, 50, endpoint=False),
        np.geomspace(12, 60, 6, endpoint=False),
        np.geomspace(60, 6000, 9),
    ]
)
WIDTHS = np.diff(KNOTS)
BINS = len(KNOTS)
LOG_CENTRES = np.log([KNOTS[1] / 1.5, *np.sqrt(KNOTS[1:-1] * KNOTS[2:]), KNOTS[-1] * 1.3])
# Auctions handled at a time, which bounds memory.
CHUNK = 500_000


def bin_of(time: np.ndarray) -> np.ndarray:
    return np.searchsorted(KNOTS, time, side="right") - 1


class Spells(NamedTuple):
    """`weight` auctions of a configuration lasted `duration` rounds or, if not `finished`, at least that many."""

    configuration: np.ndarray
    duration: np.ndarray
    finished: np.ndarray
    weight: np.ndarray

    def take(self, rows: np.ndarray | slice) -> "Spells":
        return Spells(*(column[rows] for column in self))


class Tally(NamedTuple):
    """The endings D and the exposure X, each with a row for each configuration and a column for each bin."""

    endings: np.ndarray
    exposure: np.ndarray

    def take(self, rows: np.ndarray) -> "Tally":
        return Tally(self.endings[rows], self.exposure[rows])


def tally(spells: Spells, scale: np.ndarray, factor: np.ndarray, configurations: int) -> Tally:
    """`scale` is each spell's number of bids in a unit of time, and `factor` multiplies its hazard.

    An auction of n bids ended somewhere between n − 1 and n, and is spread evenly over that round. One that is still
    running has only outlasted n − 1.
    """
    ended, left, partial = np.zeros((3, configurations * BINS))
    for start in range(0, len(scale), CHUNK):
        rows = slice(start, start + CHUNK)
        configuration, duration, finished, auctions = spells.take(rows)
        low, high = (duration - 1) / scale[rows], (duration - 1 + finished) / scale[rows]
        first = bin_of(low)
        pieces = bin_of(high) - first + 1
        spell = np.repeat(np.arange(len(low)), pieces)
        bins = first[spell] + np.arange(len(spell)) - (pieces.cumsum() - pieces)[spell]
        begin, end = np.maximum(low[spell], KNOTS[bins]), np.minimum(high[spell], np.append(KNOTS[1:], np.inf)[bins])
        weight = auctions[spell] * np.where(finished[spell], (end - begin) * scale[rows][spell], 1)
        cell, exposed = configuration[spell].astype(np.int64) * BINS + bins, weight * factor[rows][spell]
        np.add.at(ended, cell, weight * finished[spell])
        np.add.at(left, cell, exposed)
        np.add.at(partial, cell, exposed * ((begin + end) / 2 - KNOTS[bins]))
    exposure = partial.reshape(configurations, BINS)
    left_later = left.reshape(configurations, BINS)[:, :0:-1].cumsum(1)[:, ::-1]
    exposure[:, :-1] += left_later * WIDTHS
    return Tally(ended.reshape(configurations, BINS), exposure)
