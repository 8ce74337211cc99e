"""Finished auctions that are known by their terms, bids and time, whichever clock each export was written by."""

import numpy as np
import pandas as pd
from scipy.special import gammainc

from adapt_kedro.auctions.books.by_bids import chance_of_a_twin
from adapt_kedro.auctions.books.identity import DAY, FARTHEST_ZONE, HOUR, MINUTE, TO_THE_DAY, ZONE_STEP, zone_shift
from adapt_kedro.auctions.books.marks import keys_of, no_pairs, pair, unpaired

# So many rows are enough to find by how much two clocks differ.
MOST_COMPARED = 2000
# The chance that two exports which share no auction are taken to be on different clocks.
FALSE_SHIFT = 1e-3
# However crowded the numbers of bids, rows that all agree are the same.
MOST_CHANCE = 0.95


def pair_by_minute(known: pd.DataFrame, export: pd.DataFrame) -> pd.Series:
    """The books may hold several clocks, so the rows that one shift leaves are searched for the next."""
    pairs, ours, theirs = no_pairs(), known, export
    shifts, tried = _likely_shifts(known, export), set()
    while shifts:
        tried.add(shift := shifts.pop(0))
        if len(found := _in_step(ours, theirs, _pair_at(ours, theirs, MINUTE, shift))):
            pairs, (ours, theirs) = pd.concat([pairs, found]), unpaired(ours, theirs, found)
            # Summer time moves a clock by an hour, and a spreadsheet may round the seconds instead of dropping them.
            nearby = [round(shift / ZONE_STEP) * ZONE_STEP + step for step in (HOUR, -HOUR, MINUTE, -MINUTE)]
            further = _likely_shifts(ours, theirs) if len(ours) and len(theirs) else []
            shifts = [each for each in dict.fromkeys([*shifts, *nearby, *further]) if each not in tried]
    return pairs


def pair_by_day(known: pd.DataFrame, export: pd.DataFrame) -> pd.Series:
    """Where one side has no time of day. Its days may be the site's own, and the other's times in UTC."""
    pairs = _pair_at(known, export, DAY, 0)
    if len(pairs) and max(known["precision"].max(), export["precision"].max()) > TO_THE_DAY:
        for shift in (DAY, -DAY):
            pairs = pd.concat([pairs, _pair_at(*unpaired(known, export, pairs), DAY, shift)])
    return pairs


def pair_corrected(known: pd.DataFrame, export: pd.DataFrame, shifts: np.ndarray) -> pd.Series:
    """Rows that are alone in their minute with their product, or with their bids, and differ in something else."""
    pairs = no_pairs()
    for shift in shifts:
        for marks in (["product", "moment"], ["site", "bids", "moment"]):
            ours, theirs = _at(*unpaired(known, export, pairs), MINUTE, shift)
            if theirs.empty:
                break
            found = pair(ours.drop_duplicates(marks, keep=False), theirs.drop_duplicates(marks, keep=False), marks)
            pairs = pd.concat([pairs, _in_step(ours, theirs, found)])
    return pairs


def shifts_of(known: pd.DataFrame, export: pd.DataFrame, pairs: pd.Series) -> pd.Series:
    """By how much the export's clock is ahead, in each of the `pairs` that shows it."""
    ours, theirs = (
        known.loc[pairs, ["time", "precision"]].to_numpy(),
        export.loc[pairs.index, ["time", "precision"]].to_numpy(),
    )
    timed = np.minimum(ours[:, 1], theirs[:, 1]) > TO_THE_DAY
    return pd.Series(zone_shift(ours[:, 0], theirs[:, 0]), pairs.index)[timed].dropna()


def _in_step(known: pd.DataFrame, export: pd.DataFrame, pairs: pd.Series) -> pd.Series:
    """Those whose times agree as far as both are written."""
    return pairs[shifts_of(known, export, pairs).index] if len(pairs) else pairs


def sharing_a_moment(
    known: pd.DataFrame, export: pd.DataFrame, step: int, shift: float = 0
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows whose terms the other table has in the same minute or day, with `terms` that stand for both."""
    ours, theirs = _at(known, export, step, shift)
    our_cells, their_cells = keys_of(ours, theirs, ["terms", "moment"])
    ours, theirs = ours.assign(terms=our_cells), theirs.assign(terms=their_cells)
    return ours[our_cells.isin(their_cells)], theirs[their_cells.isin(our_cells)]


def _at(known: pd.DataFrame, export: pd.DataFrame, step: int, shift: float) -> tuple[pd.DataFrame, pd.DataFrame]:
    ours, theirs = known["time"] // step, (export["time"] - shift) // step
    return known.assign(moment=ours)[ours.isin(theirs)], export.assign(moment=theirs)[theirs.isin(ours)]


def _pair_at(known: pd.DataFrame, export: pd.DataFrame, step: int, shift: float) -> pd.Series:
    """Nothing, unless the rows that share their terms and moment share their bids too: nearer always than by chance.

    Two exports may merely meet within a day, and a site may run to a timetable.
    """
    if not np.isin((export["time"].to_numpy() - shift) // step, known["time"].to_numpy() // step).any():
        return no_pairs()
    ours, theirs = sharing_a_moment(known, export, step, shift)
    pairs = pair(ours, theirs, ["terms", "bids"])
    if pairs.empty:
        return pairs
    chance = min(max(chance_of_a_twin(*sides).mean() for sides in ((ours, theirs), (theirs, ours))), MOST_CHANCE)
    return pairs if 2 * len(pairs) > (1 + chance) * len(pair(ours, theirs, ["terms"])) else no_pairs()


def _likely_shifts(known: pd.DataFrame, export: pd.DataFrame) -> list[float]:
    """0, and each shift by which more rows meet their like than chance would put there; the commonest first."""
    near = export[export["time"].between(known["time"].min() - FARTHEST_ZONE, known["time"].max() + FARTHEST_ZONE)]
    near = near.sample(min(len(near), MOST_COMPARED), random_state=0)
    ours, theirs = keys_of(known, near, ["terms", "bids"])
    width = 2 * FARTHEST_ZONE
    earlier = pd.DataFrame({"key": ours, "window": known["time"] // width, "then": known["time"]})
    later = pd.DataFrame({"key": theirs, "window": (near["time"] - FARTHEST_ZONE) // width, "time": near["time"]})
    alike = pd.concat([later, later.assign(window=later["window"] + 1)]).merge(earlier)
    alike = alike[(alike["time"] - alike["then"]).abs() <= FARTHEST_ZONE + MINUTE]
    votes = pd.Series(zone_shift(alike["then"].to_numpy(), alike["time"].to_numpy())).value_counts()
    # The Poisson tail, for any of the shifts that there are.
    by_chance = gammainc(votes, len(alike) * MINUTE / width) * width / ZONE_STEP
    return list(dict.fromkeys([*votes.index[(by_chance < FALSE_SHIFT) | (2 * votes > len(alike))], 0.0]))
