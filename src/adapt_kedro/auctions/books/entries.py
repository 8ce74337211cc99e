"""What a row does to the books, once it is clear which auction it is."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from adapt_kedro.auctions.books.identity import at_the_same_time, id_keys, precision, seconds
from adapt_kedro.auctions.records import CONFIGURATION
from adapt_kedro.files.cells import TEXT

NEW, KNOWN, FINISHED, CORRECTED, WITHDRAWN, CONFLICT = OUTCOMES = (
    *("new", "known", "finished", "corrected", "withdrawn"),
    "in conflict",
)
TAKEN_OUT = "cancelled, and taken out"
# When an auction took place is told by these, where it has no date.
ARRIVAL = ["batch", "sequence"]


def enter(
    known: pd.DataFrame, export: pd.DataFrame, pairs: pd.Series, covariates: Sequence[str], accept: bool
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The books with the export entered, and the `outcome` and `reason` of each of its rows.

    A cancelled auction stays in the books, marked so, with the `as_of` of its export: an older export that still has
    it must not bring it back.
    """
    rows = pd.DataFrame({"outcome": NEW, "reason": ""}, export.index, dtype=TEXT)
    as_of = export["date"][export["finished"] | export["cancelled"]].max() if "date" in export else pd.NaT
    if export["cancelled"].any():
        rows[export["cancelled"]] = WITHDRAWN, "cancelled, and never counted"
        export = export.assign(as_of=pd.Series(as_of, export.index, "datetime64[us]").where(export["cancelled"]))
    if known.empty:
        return export.reset_index(drop=True), rows
    books = pd.concat([known, export], ignore_index=True)
    if "auction_id" in books:
        books["auction_id"] = books["auction_id"].fillna("")
    order = np.arange(len(books))
    if len(pairs):
        theirs = len(known) + export.index.get_indexer(pairs.index)
        old, new = (books.iloc[at].set_axis(pairs.index) for at in (pairs.to_numpy(), theirs))
        entries, rows.loc[pairs.index] = _merged(old, new, covariates, as_of, accept)
        order[pairs.to_numpy()] = len(books) + np.arange(len(pairs))
        books, order = pd.concat([books, entries], ignore_index=True), np.delete(order, theirs)
    return books.iloc[order].reset_index(drop=True), rows


def _merged(
    old: pd.DataFrame, new: pd.DataFrame, covariates: Sequence[str], as_of: pd.Timestamp, accept: bool
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each auction as it stands after its `new` row, and that row's outcome and reason."""
    was_running, runs = (~side["finished"] & ~side["cancelled"] for side in (old, new))
    is_later = old["as_of"] < as_of if "as_of" in old else False
    restored = old["cancelled"] & new["finished"] & (accept | is_later)
    stays_out = old["cancelled"] & ~restored
    outdated = runs & ((new["duration"] < old["duration"]) | (old["finished"] & (new["duration"] == old["duration"])))
    progressed = was_running & (new["finished"] | (new["duration"] > old["duration"]))

    # What a row leaves empty stays as it was.
    entries = new.fillna(old.drop(columns=["as_of", *ARRIVAL], errors="ignore"))
    if "auction_id" in entries:
        # Without an id, the row that finishes a running auction may really be a like one's.
        stays = ((new["auction_id"] == "") & ~progressed) | (id_keys(new["auction_id"]) == id_keys(old["auction_id"]))
        entries["auction_id"] = old["auction_id"].where(stays, new["auction_id"])
    for name in entries.columns.intersection(ARRIVAL):
        entries[name] = new[name].where(progressed, old[name])
    if "date" in entries:
        before, after = seconds(old), seconds(new)
        agrees = at_the_same_time(before, after) & (precision(before) >= precision(after))
        for name in entries.columns.intersection(["date", "utc_offset"]):
            entries[name] = entries[name].mask(agrees & ~was_running, old[name])
    changes = _changes(old, entries, [*CONFIGURATION, *covariates, "income_per_bid"], was_running)

    cases = [
        (old["cancelled"] & new["cancelled"], KNOWN, ""),
        (stays_out, WITHDRAWN, "cancelled in another export, which is no older; accept this one to bring it back"),
        (new["cancelled"], WITHDRAWN, TAKEN_OUT),
        (restored, CORRECTED, "no longer cancelled"),
        (outdated, KNOWN, ""),
        (was_running & new["finished"], FINISHED, changes),
        (changes != "", CORRECTED, changes),
        (progressed, KNOWN, "still running, with more bids"),
    ]
    conditions, outcomes, reasons = (list(part) for part in zip(*cases, strict=True))
    rows = {"outcome": np.select(conditions, outcomes, KNOWN), "reason": np.select(conditions, reasons, "")}
    unchanged = stays_out | outdated
    return pd.concat([old[unchanged], entries[~unchanged]]).loc[old.index], pd.DataFrame(rows, old.index, dtype=TEXT)


def _changes(old: pd.DataFrame, new: pd.DataFrame, fields: list[str], was_running: pd.Series) -> pd.Series:
    """As in "bids 664 → 665". A value that fills a gap is no change, nor is a running auction's progress."""
    changed = {name: old[name].notna() & (old[name] != new[name]) for name in fields if name in old}
    changed["duration"] = (old["duration"] != new["duration"]) & ~was_running
    changed["finished"] = old["finished"] & ~new["finished"]
    if "date" in old:
        changed["date"] = old["date"].notna() & ~at_the_same_time(seconds(old), seconds(new)) & ~was_running
    words = pd.Series("", old.index, object)
    for name, where in changed.items():
        if where.any():
            before, after = (side[name][where].map(str) for side in (old, new))
            words[where] += f"; {'bids' if name == 'duration' else name} " + before + " → " + after
    return words.str.removeprefix("; ")
