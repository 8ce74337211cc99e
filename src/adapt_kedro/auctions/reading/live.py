"""Which listings are under way, and which are over, in an export that has a history's headers."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from adapt_kedro.auctions.reading.layouts import HISTORY
from adapt_kedro.auctions.reading.statuses import UNKNOWN, State, ask_about, is_vague, states_of
from adapt_kedro.files import Column, Layout, Table, read_further
from adapt_kedro.files.columns import header_key

logger = logging.getLogger(__name__)

_OF_HISTORY = {column.name: replace(column, required=False, may_be_empty=True) for column in HISTORY.columns}
_BIDS = Layout([_OF_HISTORY["duration"]])
_SIGNS = (
    _OF_HISTORY["status"],
    _OF_HISTORY["cancelled"],
    Column("time_left", "text", required=False, fallbacks=("time remaining", "remaining time", "ends in")),
    Column("current_price", "number", required=False, fallbacks=("current bid",), units=("usd", "eur", "gbp")),
)
IN_A_FILE = Layout((_OF_HISTORY["finished"], _OF_HISTORY["censored"], *_SIGNS))
# A history in memory is forecast from its start, so that its durations can be scored, the censored ones too.
IN_MEMORY = Layout((Column("running", "flag", required=False, fallbacks=("still running", "live")), *_SIGNS))


class Progress(NamedTuple):
    bids_so_far: np.ndarray
    closed: np.ndarray
    """The rows that are over, among others that are not. A table of nothing else is a history, to be forecast anew."""


def progress_of(
    table: Table,
    own: pd.DataFrame,
    signs: Layout,
    retail: np.ndarray,
    headers: Mapping[str, str],
    meanings: Mapping[str, State],
) -> Progress:
    """Read from the user's `own` columns. A listing that runs without a count of its bids is a problem."""
    none = Progress(np.zeros(len(table)), np.zeros(len(table), bool))
    if own.columns.empty or headers.get("bids_so_far") == "":
        return none
    signs_read = Layout([sign for sign in signs.columns if headers.get(sign.name) != ""])
    said = read_further(table, own, signs_read, headers)
    states = states_of(said, meanings)
    running, certain = _running(said, states, retail, meanings)
    closed = np.isin(states, ("ended", "cancelled")) | (said.filled("cancelled", 0) == 1)
    closed |= said.filled("finished", 0) == 1
    running = running & ~closed
    if signs is IN_A_FILE and (closed.any() or (running.any() and certain)):
        ask_about(said, (states == UNKNOWN) & ~closed & ~running)

    bids = table.filled("bids_so_far", 0)
    if "bids_so_far" not in table and running.any():
        counts = read_further(table, own, _BIDS, headers)
        if "duration" in counts or certain:
            bids = _counted(table, counts, running, said)
            # It has had bids, and is not among those that run.
            closed |= ~running & (bids > 0) & (states != "scheduled")
    elif "bids_so_far" not in table and signs is IN_A_FILE and not said.parsed:
        _warn_of_unused_bids(table.source, own)
    if closed.all() and signs is IN_A_FILE:
        logger.warning("%s: every auction in it has closed, so each is forecast as if it ran again.", table.source)
    return Progress(np.where(running, np.nan_to_num(bids), 0), closed & ~closed.all())


def _counted(table: Table, counts: Table, running: np.ndarray, said: Table) -> np.ndarray:
    bids = counts.filled("duration", np.nan)
    table.problems.add(
        running & np.isnan(bids),
        f"is running, by {' and '.join(map(repr, said.headers.values()))}, but has no number of bids (name their "
        "column bids_so_far, or set reading.listings.columns.bids_so_far to its header, or to null if none has begun)",
    )
    if "duration" in counts:
        header = counts.headers["duration"]
        logger.info("%s: %d auctions are live, with %r as bids_so_far.", table.source, running.sum(), header)
    return bids


def _warn_of_unused_bids(source: str, own: pd.DataFrame) -> None:
    if header := next((header for header in own if header_key(header) in _OF_HISTORY["duration"].ranks), None):
        logger.warning(
            "%s: every auction is forecast from its start. If %r holds the bids of live auctions, "
            "set reading.listings.columns.bids_so_far to it.",
            source,
            header,
        )


def _running(
    said: Table, states: np.ndarray, retail: np.ndarray, meanings: Mapping[str, State]
) -> tuple[np.ndarray, bool]:
    """Which rows are under way, and whether that holds even in a table that counts no bids."""
    begun = states != "scheduled"
    for name, value in (("running", 1), ("censored", 1), ("finished", 0)):
        if name in said and not np.isnan(said[name]).all():
            return (said[name] == value) & begun, name != "finished"
    # A shop's current price is near the retail price, and an auction's far below it.
    pushed_up = said.filled("current_price", 0)
    is_auction_price = 2 * np.sum(pushed_up < retail / 2) > len(said) and bool(np.any(pushed_up > 0))
    if (running := states == "running").any():
        return running, is_auction_price or not is_vague(said, meanings)[running].all()
    if "time_left" in said:
        return pd.Series(said["time_left"]).str.contains("[1-9]").to_numpy(bool) & begun, True
    return (pushed_up > 0) & is_auction_price & begun, is_auction_price
