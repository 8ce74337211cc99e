"""When each of a site's auctions took place: by its date, or else by the order in which the auctions arrived."""

from typing import NamedTuple

import numpy as np
import pandas as pd

# Each period is this much longer than the one after it, so the recent past is seen finely and the rest cheaply.
GROWTH = 0.1
# With dates: the shortest period, a week, the least length that a history is taken to have, and a year; in days.
DAY, WEEK, SHORTEST_SPAN, YEAR = 1.0, 7.0, 180.0, 365.0
# Without dates, the shortest period and a week are these shares of the auctions.
SHORTEST_SHARE, WEEK_SHARE = 1 / 400, 1 / 20
# Without dates, shares of fewer auctions than this are mostly chance, and would hide dilution.
FEWEST_IN_A_WEEK = 300
# A site with this many dates keeps to them, whatever its other auctions lack.
ENOUGH_DATES = 10


class Periods(NamedTuple):
    """Oldest first. The `clock` is in days if `dated`, and otherwise counts auctions."""

    period: np.ndarray
    """Each auction's."""
    clock: np.ndarray
    """Each period's mean."""
    sizes: np.ndarray
    """Each period's auctions."""
    weeks: np.ndarray
    """Each period's length."""
    span: float
    week: float
    dated: bool
    schedule: np.ndarray
    """Each auction's week, counted back from the latest, which is 0."""
    schedule_weeks: np.ndarray
    """The length of each of those, which is 1 for most."""
    schedule_week: float
    """A week of supply, on the clock."""


def days(dates: pd.Series) -> np.ndarray:
    """Since 1970; NaN where there is no date."""
    return dates.to_numpy("datetime64[s]").view(np.int64) / np.where(dates.isna(), np.nan, 86_400)


def into_periods(auctions: pd.DataFrame) -> Periods:
    """`auctions` are one site's, with the `batch` in which each arrived, `finished`, and any `date` and `sequence`."""
    clock, dated = _clock(auctions)
    span = max(float(np.ptp(clock)), SHORTEST_SPAN) if dated else float(len(auctions))
    shortest, week = (DAY, WEEK) if dated else (span * SHORTEST_SHARE, span * WEEK_SHARE)
    step = (np.log1p(GROWTH * (clock.max() - clock) / shortest) / np.log1p(GROWTH) + 1e-9).astype(np.int64)
    steps = np.flatnonzero(np.bincount(step))
    period = len(steps) - 1 - np.searchsorted(steps, step)
    sizes = np.bincount(period)
    lengths = shortest * (1 + GROWTH) ** steps[::-1] if dated else sizes
    schedules = _schedules(clock, dated, week if dated else min(max(week, FEWEST_IN_A_WEEK), span))
    return Periods(period, np.bincount(period, clock) / sizes, sizes, lengths / week, span, week, dated, *schedules)


def _schedules(clock: np.ndarray, dated: bool, week: float) -> tuple[np.ndarray, np.ndarray, float]:
    """The oldest week takes in the part of one before it. A week with no auction is left out."""
    weeks = max((np.ptp(clock) + 1) / week, 1)
    back = np.minimum((clock.max() - clock) // week, int(weeks) - 1)
    _, schedule, sizes = np.unique(back, return_inverse=True, return_counts=True)
    if dated:
        return schedule, np.append(np.ones(len(sizes) - 1), 1 + weeks % 1), week
    # Auctions that came in one batch, with no order, are one long week.
    week = max(week, float(np.quantile(sizes, 0.5, method="lower")))
    return schedule, sizes / week, week


def _clock(auctions: pd.DataFrame) -> tuple[np.ndarray, bool]:
    batch = auctions["batch"].to_numpy()
    unknown = pd.Series(np.nan, range(len(batch)))
    dates = reported = pd.Series(days(auctions["date"])) if "date" in auctions else unknown
    if dates.notna().any():
        # A mistyped year would otherwise become the present, and blur all the true past into one period.
        dates = dates.mask(dates > dates.quantile(0.98, interpolation="lower") + YEAR)
        # Running auctions may bear the export's date. In a period of their own, they would show that nothing ends.
        dates = dates.clip(upper=dates[auctions["finished"].to_numpy()].max())
    if dates.hasnans and dates.notna().any():
        dates = dates.fillna(reported.groupby(batch).transform("median"))
    if dates.hasnans and reported.notna().sum() >= ENOUGH_DATES:
        # A batch with no date at all follows those before it.
        latest = dates.groupby(batch).max().cummax().ffill().fillna(dates.min())
        dates = dates.fillna(pd.Series(latest[batch].to_numpy()))
    if not dates.hasnans:
        return np.floor(dates.to_numpy()), True
    order = dates.fillna(pd.Series(auctions["sequence"].to_numpy(float))) if "sequence" in auctions else dates
    sizes = np.bincount(batch)
    within = (sizes / 2)[batch]
    if order.notna().any():
        within = order.groupby(batch).rank().fillna(pd.Series(within)).to_numpy()
    return (sizes.cumsum() - sizes)[batch] + within, False
