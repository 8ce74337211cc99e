"""An ending for each auction that was still running.

Leaving them out would drop the longest auctions, and taking them as ended would cut those short. Either would favour a
forecast that is too low. So each is completed from the Kaplan–Meier curve of the whole history, which is no model's.
"""

import numpy as np
import pandas as pd

from adapt_kedro.auctions.decisions.recent_average import ITEM
from adapt_kedro.auctions.records import theory_bids

# Beyond the longest finished auction, the hazard is that of this share of the finished ones: the longest.
TAIL_SHARE = 0.2


def completed_durations(auctions: pd.DataFrame) -> np.ndarray:
    """Each finished auction's duration, and for a running one a draw of where auctions that got as far ended."""
    durations, finished = auctions["duration"].to_numpy(float, copy=True), auctions["finished"].to_numpy()
    if finished.all():
        return durations
    scale = _usual_bids(auctions)
    time = durations / scale
    endings, ended = np.unique(time[finished], return_counts=True)
    at_risk = len(time) - np.searchsorted(np.sort(time), endings)
    # The last of all at risk would make the cumulative hazard infinite.
    cumulative = np.cumsum(-np.log1p(-np.minimum(ended, at_risk - 0.5) / at_risk))
    knot = endings[int((1 - TAIL_SHARE) * (len(endings) - 1))]
    tail_mean = (time - knot).clip(min=0).sum() / max((time[finished] > knot).sum(), 1) or knot

    reached = time[~finished]
    # Evenly spread ranks, in random order, add less noise than independent ones.
    ranks = (np.random.default_rng(0).permutation(len(reached)) + 0.5) / len(reached)
    target = np.append(0, cumulative)[np.searchsorted(endings, reached)] - np.log1p(-ranks)
    within = endings[np.searchsorted(cumulative, target).clip(max=len(endings) - 1)]
    beyond = np.maximum(reached, endings[-1]) + (target - cumulative[-1]) * tail_mean
    ends = np.where(target <= cumulative[-1], within, beyond) * scale[~finished]
    durations[~finished] = np.maximum(ends.round(), durations[~finished])
    return durations


def _usual_bids(auctions: pd.DataFrame) -> np.ndarray:
    """An item's bids for each ending, with one more auction at the history's average, so that items can be pooled."""
    theory = theory_bids(auctions)
    table = auctions[ITEM].assign(time=auctions["duration"] / theory, endings=auctions["finished"].astype(int))
    own = table.groupby(ITEM)[["time", "endings"]].transform("sum")
    average = table["time"].sum() / table["endings"].sum()
    return theory * ((own["time"] + average) / (own["endings"] + 1)).to_numpy()
