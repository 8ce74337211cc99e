"""A history in order of time, and the stretches of it that are forecast."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field

from adapt_kedro.learning.options import Options

BY_DATE, BY_ROW, SHUFFLED = "date", "row order", "shuffled"
# The finished auctions that a model must have to learn from, and the auctions that a stretch should have.
FEWEST_KNOWN, FEWEST_IN_STRETCH = 10, 20
# What is not known of an auction before it starts.
OUTCOMES = ["duration", "finished", "auction_id", "sequence"]


class Rolling(Options):
    """The latest `tested_share` of the auctions is cut into `stretches`, or fewer if the history is short."""

    stretches: int = Field(default=10, ge=1, le=200)
    tested_share: float = Field(default=0.2, gt=0, lt=1)


class Schedule(NamedTuple):
    """A stretch as all that the site ran in so many days."""

    stretch: int
    listings: pd.DataFrame
    days: float | None


class Timeline(NamedTuple):
    auctions: pd.DataFrame
    """Oldest first, numbered from 0."""
    order: str
    starts: np.ndarray
    """Each stretch's first row. There are none if the history is too short."""
    left_out: int
    """The auctions that have no place in time."""

    def rounds(self) -> list[tuple[pd.DataFrame, pd.DataFrame]]:
        """For each fit, the auctions that it may learn from and the listings that it forecasts.

        Shuffled auctions have no future to roll into, so one fit serves all of their stretches.
        """
        listings = self.tested.drop(columns=OUTCOMES, errors="ignore")
        if "date" in listings:
            # The hour at which an auction ended tells of its length.
            listings["date"] = listings["date"].dt.floor("D")
        starts = self.starts[:1] if self.order == SHUFFLED else self.starts
        ends = np.append(starts[1:], len(self.auctions))
        return [(self.auctions[:start], listings.loc[start : end - 1]) for start, end in zip(starts, ends, strict=True)]

    def schedules(self, listings: pd.DataFrame) -> list[Schedule]:
        """The stretches among a round's `listings`. Shuffled auctions were never a schedule, and have no length."""
        stretches = listings.groupby(stretch_of(listings.index, self.starts))
        return [Schedule(stretch, rows, self._days(rows.index)) for stretch, rows in stretches]

    def _days(self, rows: pd.Index) -> float | None:
        if self.order != BY_DATE:
            # Without dates, supply is an item's share of the auctions, and any length gives the same forecast.
            return None if self.order == SHUFFLED else 7.0
        day = (self.auctions["date"] - self.auctions["date"].min()) / pd.Timedelta(days=1)
        steps = np.diff(day.unique())
        # Monday to Sunday is seven days, not six: the last moment lasts as long as moments usually do.
        return float(np.ptp(day[rows]) + np.median(steps))

    @property
    def tested(self) -> pd.DataFrame:
        return self.auctions[self.starts[0] :]


def stretch_of(rows: pd.Index, starts: np.ndarray) -> np.ndarray:
    """Counted from 1."""
    return np.searchsorted(starts, rows, "right")


def timeline(history: pd.DataFrame, rolling: Rolling) -> Timeline:
    """By date, or else by declared row order, whichever places more auctions. With neither they are shuffled."""
    clocks = [(BY_DATE, ["date", "sequence"]), (BY_ROW, ["sequence"])]
    placed = [(order, history.columns.intersection(keys), _placed(history, keys[0])) for order, keys in clocks]
    for order, keys, auctions in sorted(placed, key=lambda candidate: -len(candidate[2])):
        if auctions.empty:
            continue
        moment = auctions.groupby(sorted(keys), dropna=False).ngroup().to_numpy()
        rows = np.argsort(moment, kind="stable")
        auctions = auctions.iloc[rows].reset_index(drop=True)
        starts = _starts(auctions, np.flatnonzero(np.diff(moment[rows])) + 1, rolling)
        if len(starts):
            return Timeline(auctions, order, starts, len(history) - len(auctions))
    auctions = history.drop(columns=["date", "sequence"], errors="ignore")
    auctions = auctions.sample(frac=1, random_state=0, ignore_index=True)
    return Timeline(auctions, SHUFFLED, _starts(auctions, np.arange(len(auctions)), rolling), 0)


def _placed(history: pd.DataFrame, clock: str) -> pd.DataFrame:
    """The auctions that have a time, on sites whose time moves."""
    if clock not in history:
        return history[:0]
    return history[history[clock].notna() & (history.groupby("site")[clock].transform("nunique") > 1)]


def _starts(auctions: pd.DataFrame, edges: np.ndarray, rolling: Rolling) -> np.ndarray:
    """The `edges` nearest to even cuts, so that auctions of one moment stay together."""
    finished_before = np.append(0, auctions["finished"].cumsum())
    edges = edges[finished_before[edges] >= FEWEST_KNOWN]
    if not len(edges):
        return edges
    tested = int(np.ceil(rolling.tested_share * len(auctions)))
    count = int(np.clip(tested // FEWEST_IN_STRETCH, 1, rolling.stretches))
    cuts = np.linspace(len(auctions) - tested, len(auctions), count, endpoint=False)
    return np.unique(edges[np.interp(cuts, edges, np.arange(len(edges))).round().astype(int)])
