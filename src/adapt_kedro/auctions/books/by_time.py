"""Finished auctions that are known by their terms, bids and time, whichever clock each export was written by."""

import numpy as np
import pandas as pd
from scipy.special import gammainc

from adapt_kedro.auctions.books.identity import DAY, FARTHEST_ZONE, HOUR, MINUTE, TO_THE_SECOND, ZONE_STEP, zone_shift
from adapt_kedro.auctions.books.marks import keys_of, no_pairs, pair, unpaired

# So many rows are enough to find by how much two clocks differ.
MOST_COMPARED = 2000
# The chance that two exports which share no auction are taken to be on different clocks.
FALSE_SHIFT = 1e-3


def pair_by_minute(known: pd.DataFrame, export: pd.DataFrame) -> pd.Series:
    """Summer time makes it two shifts, and a spreadsheet may have rounded the seconds instead of dropping them."""
    pairs, shifts = no_pairs(), _likely_shifts(known, export)
    for shift in shifts:
        pairs = pd.concat([pairs, _pair_at(*unpaired(known, export, pairs), MINUTE, shift)])
    if len(pairs):
        nearby = [shift + step for step in (0, MINUTE, -MINUTE) for shift in _with_summer_time(known, export, pairs)]
        for shift in nearby:
            ours, theirs = unpaired(known, export, pairs)
            found = _pair_at(ours, theirs, MINUTE, shift)
            agrees = ~np.isnan(zone_shift(ours["time"][found].to_numpy(), theirs["time"][found.index].to_numpy()))
            pairs = pd.concat([pairs, found[agrees]])
    return pairs


def pair_by_day(known: pd.DataFrame, export: pd.DataFrame) -> pd.Series:
    """Where one side has no time of day. Its days may be the site's own, and the other's times in UTC."""
    pairs = _pair_at(known, export, DAY, 0)
    if len(pairs) and max(known["precision"].max(), export["precision"].max()) >= TO_THE_SECOND - 1:
        for shift in (DAY, -DAY):
            pairs = pd.concat([pairs, _pair_at(*unpaired(known, export, pairs), DAY, shift)])
    return pairs


def pair_corrected(known: pd.DataFrame, export: pd.DataFrame, shifts: np.ndarray) -> pd.Series:
    """Rows that are alone in their minute with their product, or with their bids, and differ in something else."""
    pairs = no_pairs()
    for shift in shifts:
        for marks in (["product", "moment"], ["site", "bids", "moment"]):
            ours, theirs = _at(*unpaired(known, export, pairs), MINUTE, shift)
            found = pair(*(side.drop_duplicates(marks, keep=False) for side in (ours, theirs)), marks)
            agrees = ~np.isnan(zone_shift(ours["time"][found].to_numpy(), theirs["time"][found.index].to_numpy()))
            pairs = pd.concat([pairs, found[agrees]])
    return pairs


def shifts_of(known: pd.DataFrame, export: pd.DataFrame, pairs: pd.Series) -> pd.Series:
    """By how much the export's clock is ahead, in each of the `pairs` that shows it."""
    shifts = zone_shift(known["time"][pairs].to_numpy(), export["time"][pairs.index].to_numpy())
    return pd.Series(shifts, pairs.index).dropna()


def _with_summer_time(known: pd.DataFrame, export: pd.DataFrame, pairs: pd.Series) -> list[float]:
    found = shifts_of(known, export, pairs).unique()
    return list(dict.fromkeys([*found, *(found + HOUR), *(found - HOUR)]))


def _at(known: pd.DataFrame, export: pd.DataFrame, step: int, shift: float) -> tuple[pd.DataFrame, pd.DataFrame]:
    ours, theirs = known.assign(moment=known["time"] // step), export.assign(moment=(export["time"] - shift) // step)
    return ours[ours["moment"].isin(theirs["moment"])], theirs[theirs["moment"].isin(ours["moment"])]


def _pair_at(known: pd.DataFrame, export: pd.DataFrame, step: int, shift: float) -> pd.Series:
    """None, unless most of the rows that share their terms and moment with a known one share its bids too.

    Where two exports merely meet within a day, or a site runs to a timetable, only a few do, by chance.
    """
    ours, theirs = _at(known, export, step, shift)
    pairs = pair(ours, theirs, ["terms", "moment", "bids"])
    return pairs if 2 * len(pairs) > len(pair(ours, theirs, ["terms", "moment"])) else no_pairs()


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
