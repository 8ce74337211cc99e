"""Which known auction each row of an export is: by its id, or else by its time, or else by its bids."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from adapt_kedro.auctions.books.by_bids import FEWEST_REPEATS, MARKS, pair_beyond_chance, pair_opening_run
from adapt_kedro.auctions.books.by_id import pair_by_id
from adapt_kedro.auctions.books.by_time import pair_by_day, pair_by_minute, pair_corrected, sharing_a_moment, shifts_of
from adapt_kedro.auctions.books.identity import DAY, FARTHEST_ZONE, TO_THE_DAY, TO_THE_MINUTE, TO_THE_SECOND, UNDATED
from adapt_kedro.auctions.books.marks import no_pairs, pair, unpaired

# Different ids outweigh fewer look-alikes than this, unless their times of day agree.
FEWEST_RENUMBERED = 3
# An export holds the whole of the books if it has this share of them.
WHOLE = 0.99


@dataclass
class Matches:
    """Each Series leads from rows of the export to known auctions."""

    pairs: pd.Series
    reused: pd.Series = field(default_factory=no_pairs)
    """A known id, on another auction."""
    doubtful: pd.Index = field(default_factory=lambda: no_pairs().index)
    """Pairs that may be corrections, or may be other auctions under old ids."""
    renumbered: pd.Series = field(default_factory=no_pairs)
    """Pairs whose ids differ."""
    suspected: pd.Series = field(default_factory=no_pairs)
    """Too many of these look known, but nothing tells which of them are."""

    def add(self, pairs: pd.Series) -> None:
        self.pairs = pd.concat([self.pairs, pairs])


def match(known: pd.DataFrame, export: pd.DataFrame, by_id_alone: bool = False) -> Matches:
    """Both tables are marks. Throughout, `ours` are known rows and `theirs` the export's."""
    matches = Matches(*pair_by_id(known, export))
    if by_id_alone:
        return matches
    for ours, theirs in _where_one_lacks(known, export, matches, lambda side: side["id"] == ""):
        _match_without_ids(known, export, ours, theirs, matches)
    ours, theirs = (side[(side["id"] != "") & ~side["running"]] for side in unpaired(known, export, matches.pairs))
    matches.renumbered = _renumbered(ours, theirs)
    matches.add(matches.renumbered)
    return matches


def _where_one_lacks(
    known: pd.DataFrame, export: pd.DataFrame, matches: Matches, lacks: Callable[[pd.DataFrame], pd.Series]
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """The rows that are still unpaired: first those of the export that lack something, then the known ones that do."""
    for ours, theirs in ((known, export[lacks(export)]), (known[lacks(known)], export[~lacks(export)])):
        if len(ours) and len(theirs):
            ours, theirs = unpaired(ours, theirs, matches.pairs)
            ours = ours[ours["site"].isin(theirs["site"].unique())]
            if len(ours) and len(theirs):
                yield ours, theirs


def _undated(side: pd.DataFrame) -> pd.Series:
    return side["precision"] == UNDATED


def _only_the_day(side: pd.DataFrame) -> pd.Series:
    return side["precision"] == TO_THE_DAY


def _match_without_ids(
    known: pd.DataFrame, export: pd.DataFrame, ours: pd.DataFrame, theirs: pd.DataFrame, matches: Matches
) -> None:
    ours_over, theirs_over = ours[~ours["running"]], theirs[~theirs["running"]]
    matches.add(_pair_by_time(ours_over, theirs_over))

    # Corrections: where the exports are not seen to overlap, only the very second shows one.
    shifts, least = shifts_of(known, export, matches.pairs).unique(), TO_THE_MINUTE
    if not len(shifts):
        shifts, least = np.zeros(1), TO_THE_SECOND
    left, right = (side[side["precision"] >= least] for side in unpaired(ours, theirs, matches.pairs))
    matches.add(pair_corrected(left, right, shifts))

    # Exports that overlap for a part of one day.
    for left, right in _where_one_lacks(ours_over, theirs_over, matches, _only_the_day):
        left, right = sharing_a_moment(left[~_undated(left)], right[~_undated(right)], DAY)
        if len(left):
            _match_by_bids(left, right, ours[:0], matches)

    for left, right in _where_one_lacks(ours_over, theirs_over, matches, _undated):
        _match_by_bids(left, right, ours[ours["running"]], matches)

    left, right = unpaired(ours, theirs, matches.pairs)
    matches.add(_pair_running(known, export, left, right, matches.pairs))


def _pair_by_time(ours: pd.DataFrame, theirs: pd.DataFrame) -> pd.Series:
    ours, theirs = ours[~_undated(ours) & ours["terms"].isin(theirs["terms"].unique())], theirs[~_undated(theirs)]
    left, right = ours[~_only_the_day(ours)], theirs[~_only_the_day(theirs)]
    found = Matches(pair_by_minute(left, right) if len(left) and len(right) else no_pairs())
    for left, right in _where_one_lacks(ours, theirs, found, _only_the_day):
        found.add(pair_by_day(left, right))
    return found.pairs


def _match_by_bids(ours: pd.DataFrame, theirs: pd.DataFrame, running: pd.DataFrame, matches: Matches) -> None:
    undated = ours[_undated(ours)]
    if len(matches.pairs) and len(undated) < FEWEST_REPEATS and _undated(theirs).all():
        matches.add(pair(undated, theirs, MARKS))  # Stray gaps in exports that are seen to overlap.
        ours, theirs = unpaired(ours, theirs, matches.pairs)
        if ours.empty or theirs.empty:
            return
    alike = pair_beyond_chance(ours, theirs)
    if len(alike) >= WHOLE * len(ours) or len(alike) == len(theirs):
        matches.add(alike)
        return
    run = pair_opening_run(ours, theirs, running)
    # Only the books lack ids and dates, as those of release 0.1.0 do: nobody could trim the export to fit them.
    is_well_marked = ((theirs["id"] != "") | ~_undated(theirs)).all()
    is_all = _is_the_whole_overlap(run, ours, theirs)
    if is_all and is_well_marked:
        matches.add(run)
    else:
        matches.suspected = pd.concat([matches.suspected, run if is_all or alike.empty else alike])


def _is_the_whole_overlap(run: pd.Series, ours: pd.DataFrame, theirs: pd.DataFrame) -> bool:
    return len(run) > 0 and pair_beyond_chance(*unpaired(ours, theirs, run)).empty


def _pair_running(
    known: pd.DataFrame, export: pd.DataFrame, ours: pd.DataFrame, theirs: pd.DataFrame, pairs: pd.Series
) -> pd.Series:
    """A running auction without an id is one of its terms that was later seen with at least its bids.

    It does not matter which, since the later row takes its place.
    """
    if not (ours["running"].any() or theirs["running"].any()):
        return no_pairs()
    our_end, their_end = (side["time"][~side["running"]].max() for side in (known, export))
    if np.isnan(our_end - their_end):
        ours, theirs = ours.assign(time=0.0), theirs.assign(time=0.0)
        return _inverted(_successors(ours[ours["running"]], theirs)) if len(pairs) else no_pairs()
    # A running auction was last seen when the last auction of its export ended.
    batch_ends = known["time"].mask(known["running"]).groupby(known["batch"]).transform("max").fillna(our_end)
    ours = ours.assign(time=ours["time"].mask(ours["running"], batch_ends))
    theirs = theirs.assign(time=theirs["time"].mask(theirs["running"], their_end))
    found = _inverted(_successors(ours[ours["running"]], theirs))
    if their_end - shifts_of(known, export, pairs).to_numpy().max(initial=0) <= our_end:
        ours, theirs = unpaired(ours, theirs, found)
        found = pd.concat([found, _successors(theirs[theirs["running"]], ours)])
    return found


def _successors(running: pd.DataFrame, later: pd.DataFrame) -> pd.Series:
    """For as many of the `running` as can have one, a `later` row: one that runs too, or else the first to end."""
    found: dict[int, int] = {}
    later = later[later["terms"].isin(running["terms"])].sort_values(["running", "time"], ascending=[False, True])
    groups = later.groupby("terms").indices
    bids, time = later["bids"].to_numpy(copy=True), later["time"].to_numpy()
    longest_first = running.sort_values("bids", ascending=False)[["terms", "bids", "time"]]
    for row, terms, so_far, seen in longest_first.itertuples():
        rows = groups.get(terms, np.zeros(0, int))
        if len(fitting := rows[(bids[rows] >= so_far) & (time[rows] >= seen - FARTHEST_ZONE)]):
            found[row], bids[fitting[0]] = later.index[fitting[0]], -1
    return pd.Series(list(found.values()), pd.Index(list(found), np.int64), np.int64)


def _inverted(pairs: pd.Series) -> pd.Series:
    return pd.Series(pairs.index, pd.Index(pairs), np.int64)


def _renumbered(ours: pd.DataFrame, theirs: pd.DataFrame) -> pd.Series:
    if ours.empty or theirs.empty:
        return no_pairs()
    pairs = _pair_by_time(ours, theirs)
    if len(pairs) < FEWEST_RENUMBERED:
        pairs = pairs[shifts_of(ours, theirs, pairs).reindex(pairs.index) == 0]
    found = Matches(pairs)
    for left, right in _where_one_lacks(ours, theirs, found, _undated):
        run = pair_opening_run(left, right, ours[:0])
        found.add(run if _is_the_whole_overlap(run, left, right) else pair_beyond_chance(left, right))
    return found.pairs
