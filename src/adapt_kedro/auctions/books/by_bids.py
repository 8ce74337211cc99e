"""Finished auctions that have only their terms and bids to be known by, which two auctions can share by chance."""

import numpy as np
import pandas as pd

from adapt_kedro.auctions.books.marks import keys_of, no_pairs, pair

MARKS = ["terms", "bids"]
# Rows repeat beyond chance if this many do, and this share of their table, by this many standard errors.
FEWEST_REPEATS, REPEATED_SHARE, STANDARD_ERRORS = 10, 0.15, 5.0
# A run of known rows must be this much likelier than chance, where this share of an overlap's rows is corrected.
ODDS, CORRECTED_SHARE = 1e6, 0.01
# A few auctions cannot show that a coincidence is rarer than this.
LEAST_CHANCE = 0.02
NEIGHBOURS = np.array([-5, -4, -3, -2, -1, 1, 2, 3, 4, 5])


def pair_beyond_chance(known: pd.DataFrame, export: pd.DataFrame) -> pd.Series:
    """All the rows that look known, if they are too many for chance. Some of them may still be new."""
    if _recur_beyond_chance(known, export) or _recur_beyond_chance(export, known):
        return pair(known, export, MARKS)
    return no_pairs()


def _recur_beyond_chance(earlier: pd.DataFrame, later: pd.DataFrame) -> bool:
    ours, theirs = keys_of(earlier, later, MARKS)
    chance = _share_of_twins(earlier, later)
    excess = theirs.isin(ours).sum() - chance.sum()
    beyond_chance = excess >= max(FEWEST_REPEATS, STANDARD_ERRORS * np.sqrt(2 * (chance * (1 - chance)).sum()))
    return bool(beyond_chance and excess >= REPEATED_SHARE * (1 - chance).sum())


def pair_opening_run(known: pd.DataFrame, export: pd.DataFrame, running: pd.DataFrame) -> pd.Series:
    """The rows with which the export begins or ends, as long as they are known: exports overlap at their edges.

    A row that may finish one of the `running` auctions neither lengthens the run nor breaks it.
    """
    export = export.sort_values(["time", "sequence"], kind="stable")
    chance = chance_of_a_twin(known, export).clip(min=LEAST_CHANCE)
    may_finish = (export["bids"] >= export["terms"].map(running.groupby("terms")["bids"].min())).to_numpy()
    miss = np.where(may_finish, 0, np.log(CORRECTED_SHARE / (1 - chance).clip(min=LEAST_CHANCE)))
    best, odds = no_pairs(), np.log(ODDS)
    for way in (slice(None), slice(None, None, -1)):
        pairs = pair(known, export[way], MARKS)
        evidence = np.where(export.index[way].isin(pairs.index), -np.log(chance[way]), miss[way]).cumsum()
        if evidence.max() > odds:
            best, odds = pairs[pairs.index.isin(export.index[way][: evidence.argmax() + 1])], evidence.max()
    return best


def chance_of_a_twin(earlier: pd.DataFrame, later: pd.DataFrame) -> np.ndarray:
    """For each `later` row, the chance that some other auction among the `earlier` has its terms and bids."""
    return np.maximum(_share_of_twins(earlier, later), _share_of_neighbours(earlier, later))


def _share_of_twins(earlier: pd.DataFrame, later: pd.DataFrame) -> np.ndarray:
    """For each `later` row, how often an earlier auction on its terms shares its bids with another."""
    share = earlier.duplicated(MARKS, keep=False).groupby(earlier["terms"]).mean()
    return share.reindex(later["terms"], fill_value=0.0).to_numpy()


def _share_of_neighbours(earlier: pd.DataFrame, later: pd.DataFrame) -> np.ndarray:
    """For each `later` row, how many of the numbers of bids around its own are taken. Short auctions are crowded."""
    taken, own = (side["terms"].to_numpy(np.int64) * 2**32 + side["bids"].to_numpy() for side in (earlier, later))
    steps = NEIGHBOURS * max(np.gcd.reduce(earlier["bids"].to_numpy()), 1)  # Bids may be rounded.
    around, possible = own[:, None] + steps, later["bids"].to_numpy()[:, None] + steps > 0
    return pd.Series(around.ravel()).isin(taken).to_numpy().reshape(around.shape).sum(1) / possible.sum(1)
