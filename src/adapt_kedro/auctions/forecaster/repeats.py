"""Auctions that arrive more than once, as they do in exports that overlap."""

import numpy as np
import pandas as pd

from adapt_kedro.errors import InputError

# Ids are taken to be reused, not corrected, where more than this share of the known ones come back different.
MOST_CORRECTED = 0.5
# An export without ids is refused if at least this many rows, and this share of it, repeat beyond chance.
FEWEST_REPEATS, REPEATED_SHARE, STANDARD_ERRORS = 10, 0.15, 5.0


def supersede(
    auctions: pd.DataFrame, listings: pd.DataFrame, known: int, source: str
) -> tuple[np.ndarray, dict[str, int]]:
    """A mask that keeps one row for each site and `auction_id`, and what became of the rows after the `known` ones.

    A finished row replaces a running one, a longer running one a shorter, and a later batch corrects an earlier.
    """
    ids, listing = auctions["auction_id"].fillna(""), auctions["listing"].to_numpy()
    key = pd.factorize(ids)[0] * listings["site"].nunique() + pd.factorize(listings["site"])[0][listing]
    rows = np.flatnonzero(pd.Series(key).duplicated(keep=False).to_numpy() & (ids != "").to_numpy())
    finished, duration = auctions["finished"].to_numpy(), auctions["duration"].to_numpy()
    rows = rows[np.lexsort((rows, np.where(finished[rows], np.inf, duration[rows]), key[rows]))]
    same = key[rows[1:]] == key[rows[:-1]]
    worse, better = rows[:-1][same], rows[1:][same]
    other_listing = listing[worse] != listing[better]
    differs = other_listing | (finished[worse] & (duration[worse] != duration[better]))
    within, across = np.minimum(worse, better) >= known, (worse < known) != (better < known)
    if (clash := differs & within).any():
        first, second = sorted((worse[clash][0], better[clash][0]))
        raise InputError(
            f"{source} gives the auction_id {ids[first]!r} to two different auctions, its number {first - known + 1} "
            f"and {second - known + 1} ({clash.sum():,} such pairs in all). Correct it, or leave that column unread."
        )
    if (clash := differs & across).sum() > max(MOST_CORRECTED * across.sum(), 2):
        raise InputError(
            f"{clash.sum():,} of the ids in {source}, such as {ids[worse[clash][0]]!r}, belong to other auctions in "
            "the model. If each export numbers its rows afresh, leave the column auction_id unread."
        )
    kept = np.ones(len(auctions), bool)
    kept[worse] = False
    # A row that says nothing new leaves the auction in the batch, and so at the time, in which it first came.
    winner = pd.Series(rows).groupby(key[rows]).transform("last").to_numpy()
    old, new = (side[(rows < known) & (winner >= known)] for side in (rows, winner))
    unchanged = (listing[old] == listing[new]) & (duration[old] == duration[new]) & (finished[old] == finished[new])
    kept[old[unchanged]], kept[new[unchanged]] = True, False
    added, ended = int(kept.sum()) - known, int((finished[new] & ~finished[old]).sum())
    corrected = int((~unchanged).sum()) - ended
    repeated = len(auctions) - known - added - ended - corrected
    return kept, {"added": added, "finished": ended, "corrected": corrected, "repeated": repeated}


def count_unmarked_repeats(known: pd.DataFrame, new: pd.DataFrame) -> int:
    """How many of the `new` auctions repeat `known` ones where no id can tell; 0 unless they are many.

    Two auctions of a listing can have the same outcome by chance, about as often as its known ones do.
    """
    if "auction_id" in known and "auction_id" in new:
        marked = [side["auction_id"].fillna("") != "" for side in (known, new)]
        if marked[0].all():
            new = new[~marked[1]]
        elif marked[1].all():
            known = known[~marked[0]]
    known = known[known["listing"].isin(new["listing"].unique())]
    if known.empty:
        return 0
    dated = all("date" in side and side["date"].notna().all() for side in (known, new))
    columns = ["listing", "duration", "finished", *["date"] * dated]
    ours, theirs = (
        pd.util.hash_pandas_object(side[columns].astype({"date": "datetime64[s]"} if dated else {}), index=False)
        for side in (known, new)
    )
    chance = ours.duplicated(keep=False).groupby(known["listing"]).mean().reindex(new["listing"], fill_value=0.0)
    excess = theirs.isin(ours).sum() - chance.sum()
    repeats = excess / max(1 - chance.mean(), 1e-9)
    beyond_chance = excess >= max(FEWEST_REPEATS, STANDARD_ERRORS * np.sqrt(2 * (chance * (1 - chance)).sum()))
    return round(repeats) if beyond_chance and repeats >= REPEATED_SHARE * len(new) else 0
