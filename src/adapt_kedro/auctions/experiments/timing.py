"""Earlier and later auctions: by their dates, or else by the order of their rows."""

from itertools import pairwise

import numpy as np
import pandas as pd

TEST_SHARE = 0.2
SCHEDULE_DAYS, SCHEDULE_AUCTIONS = 7, 1000
# Each column of a table of roles at which a test period may start, and the column of the auctions that it cuts.
CLOCKS = {"cutoff": "date", "cutoff_sequence": "sequence"}
# Likewise, where a schedule ends.
ENDS = {"until": "date", "until_sequence": "sequence"}


def clock_of(auctions: pd.DataFrame) -> str | None:
    """The column that tells earlier `auctions` from later ones."""
    return next((name for name in CLOCKS.values() if name in auctions and auctions[name].nunique() > 1), None)


def cutoff_of(auctions: pd.DataFrame) -> dict[str, object]:
    """Where the latest fifth of `auctions` starts, as a column of a table of roles; nothing if they have no order."""
    if (clock := clock_of(auctions)) is None:
        return {}
    times = auctions[clock].dropna().sort_values()
    start = max(times.iloc[int((1 - TEST_SHARE) * len(times))], times[times > times.iloc[0]].iloc[0])
    return {column: start for column, name in CLOCKS.items() if name == clock}


def schedules_of(auctions: pd.DataFrame) -> list[dict[str, object]]:
    """Where each schedule of the latest fifth starts and ends: a week with dates, and otherwise so many auctions."""
    ((start, first),) = cutoff_of(auctions).items()
    clock = CLOCKS[start]
    times = auctions.loc[auctions[clock] >= first, clock].sort_values()
    if clock == "date":
        last = times.iloc[-1].floor("D") + pd.Timedelta(days=1)
        edges = [*pd.date_range(first, times.iloc[-1], freq=f"{SCHEDULE_DAYS}D"), last]
    else:
        edges = [*times.iloc[::SCHEDULE_AUCTIONS].unique(), times.iloc[-1] + 1]
    end = next(column for column, name in ENDS.items() if name == clock)
    return [{start: begins, end: ends} for begins, ends in pairwise(edges)]


def auctions_of(rows: pd.DataFrame, auctions: pd.DataFrame, later: bool = False) -> pd.DataFrame:
    """The auctions of the configurations in `rows`, before each row's cutoff or from it on, if it has one.

    A row may also say `until` when it is tested. An auction with no date is on neither side of a date.
    """
    position = pd.Index(rows["configuration"]).get_indexer(auctions["configuration"])
    kept = position >= 0
    for column, clock in CLOCKS.items():
        if column in rows and rows[column].notna().any():
            start, time = rows[column].to_numpy()[position], auctions[clock].to_numpy()
            kept &= pd.isna(start) | (time >= start if later else time < start)
    for column, clock in ENDS.items():
        if column in rows and rows[column].notna().any():
            end = rows[column].to_numpy()[position]
            kept &= pd.isna(end) | (auctions[clock].to_numpy() < end)
    return auctions[kept]


def is_cut(rows: pd.DataFrame) -> pd.Series:
    """Which rows of a table of roles have a cutoff."""
    return rows.filter(list(CLOCKS)).notna().any(axis=1)


def into_periods(auctions: pd.DataFrame, count: int) -> np.ndarray:
    """Each auction's place among `count` successive periods of about equal size."""
    rank = auctions[clock_of(auctions)].rank(method="min") if clock_of(auctions) else np.ones(len(auctions))
    return ((np.nan_to_num(rank, nan=1) - 1) * count // len(auctions)).astype(np.int64)
