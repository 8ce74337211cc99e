"""Whether a history has run two rules side by side.

If they never shared an item, or a period, then the items or the times may be all that differed.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

# A rule's period leaves out this share of its auctions at each end, as some straggle over a change of rule.
STRAGGLERS = 0.05


class Record(NamedTuple):
    """One rule's auctions."""

    items: np.ndarray
    counts: np.ndarray
    moments: np.ndarray
    """Sorted."""


def shared_auctions(auctions: pd.DataFrame, rules: pd.DataFrame, listed: pd.DataFrame) -> np.ndarray:
    """For each row of `rules` and of `listed`: the auctions that each had on the other's items, and in its period.

    The least of those four numbers is returned. `auctions` has the rules' columns.
    """
    keys = list(rules.columns)
    item, moment = auctions.groupby(["product", "retail_price"]).ngroup().to_numpy(), moments(auctions)
    number = pd.concat([rules, listed, auctions[keys]]).groupby(keys, dropna=False).ngroup().to_numpy()
    asked, ran = np.split(number, [2 * len(rules)])
    rows_of = pd.Series(ran).groupby(ran).indices
    records = {
        rule: Record(*np.unique(item[rows], return_counts=True), np.sort(moment[rows]))
        for rule, rows in rows_of.items()
        if rule in asked
    }
    pairs, pair = np.unique(asked.reshape(2, -1), axis=1, return_inverse=True)
    shared = [_shared(records[one], records[other]) if {one, other} <= records.keys() else 0 for one, other in pairs.T]
    return np.array(shared, float)[pair.ravel()]


def _shared(one: Record, other: Record) -> int:
    _, ours, theirs = np.intersect1d(one.items, other.items, assume_unique=True, return_indices=True)
    on_items = np.minimum(one.counts[ours], other.counts[theirs]).sum()
    return min(on_items, _during(one.moments, other.moments), _during(other.moments, one.moments))


def _during(times: np.ndarray, period: np.ndarray) -> int:
    ends = int(STRAGGLERS * len(period))
    return int(np.searchsorted(times, period[-1 - ends], "right") - np.searchsorted(times, period[ends], "left"))


def moments(auctions: pd.DataFrame) -> np.ndarray:
    """Numbers in order of time: by date, or else by export and declared row order. Equal where nothing tells."""
    clock = auctions.filter(["batch", "sequence"])
    if "date" in auctions and auctions["date"].notna().any():
        date = auctions["date"].fillna(auctions["date"].groupby(auctions["batch"]).transform("median"))
        clock = clock.assign(date=date)[["date"] if date.notna().all() else ["batch", "date", *clock.columns[1:]]]
    return clock.groupby(list(clock.columns), dropna=False).ngroup().to_numpy()
