"""Listings that are under way, in an export that gives their bids under a history's headers."""

import logging
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from adapt_kedro.auctions.reading.layouts import HISTORY, RUNNING_WORDS
from adapt_kedro.files import Column, Layout, Table, read_further
from adapt_kedro.files.columns import header_key

logger = logging.getLogger(__name__)

_OF_HISTORY = {column.name: replace(column, required=False, may_be_empty=True) for column in HISTORY.columns}
_BIDS = Layout([_OF_HISTORY["duration"]])
_SIGNS = (
    _OF_HISTORY["status"],
    Column("time_left", "text", required=False, fallbacks=("time remaining", "remaining time", "ends in")),
    Column("current_price", "number", required=False, fallbacks=("current bid",), units=("usd", "eur", "gbp")),
)
IN_A_FILE = Layout((_OF_HISTORY["finished"], _OF_HISTORY["censored"], *_SIGNS))
# A history in memory is forecast from its start, so that its durations can be scored, the censored ones too.
IN_MEMORY = Layout((Column("running", "flag", required=False, fallbacks=("still running", "live")), *_SIGNS))


def bids_of_the_running(
    table: Table, own: pd.DataFrame, signs: Layout, retail: np.ndarray, headers: Mapping[str, str]
) -> np.ndarray:
    """Each listing's bids so far, from the user's `own` columns. One that runs without a count is a problem."""
    state = read_further(table, own, signs, headers)
    running, certain = _running(state, retail)
    if not running.any():
        if signs is IN_A_FILE and not state.parsed:
            _warn_of_unused_bids(table.source, own)
        return np.zeros(len(table))
    counts = read_further(table, own, _BIDS, headers)
    if "duration" not in counts and not certain:
        return np.zeros(len(table))
    bids = counts.filled("duration", np.nan)
    table.problems.add(
        running & np.isnan(bids),
        f"is running, by {' and '.join(map(repr, state.headers.values()))}, but has no number of bids (name their "
        "column bids_so_far, or set reading.listings.columns.bids_so_far to its header, or to null if none has begun)",
    )
    if "duration" in counts:
        header = counts.headers["duration"]
        logger.info("%s: %d auctions are live, with %r as bids_so_far.", table.source, running.sum(), header)
    return np.where(running, np.nan_to_num(bids), 0)


def _warn_of_unused_bids(source: str, own: pd.DataFrame) -> None:
    if header := next((header for header in own if header_key(header) in _OF_HISTORY["duration"].ranks), None):
        logger.warning(
            "%s: every auction is forecast from its start. If %r holds the bids of live auctions, "
            "set reading.listings.columns.bids_so_far to it.",
            source,
            header,
        )


def _running(state: Table, retail: np.ndarray) -> tuple[np.ndarray, bool]:
    """Which rows are under way, and whether that holds even in a table that counts no bids."""
    for name, value in (("running", 1), ("censored", 1), ("finished", 0)):
        if name in state and not np.isnan(state[name]).all():
            return state[name] == value, name != "finished"
    # A shop's current price is near the retail price, and an auction's far below it.
    pushed_up = state.filled("current_price", 0)
    is_auction_price = 2 * np.sum(pushed_up < retail / 2) > len(state) and bool(np.any(pushed_up > 0))
    if "status" in state:
        status = pd.Series(state["status"]).str.casefold()
        if (said := status.isin(RUNNING_WORDS)).any():
            # A product on sale is "active" or "open" too.
            return said.to_numpy(), is_auction_price or not status[said].isin(("active", "open")).all()
    if "time_left" in state:
        return pd.Series(state["time_left"]).str.contains("[1-9]").to_numpy(bool), True
    return (pushed_up > 0) & is_auction_price, is_auction_price
