"""Rows that carry the same auction_id, and whether they are then the same auction."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from adapt_kedro.auctions.books.identity import DAY, at_the_same_time, id_keys, zone_shift

# With no times to go by, this many rows, and most of those that share an id, may not change by this factor unasked.
FEWEST_REWRITTEN, REWRITTEN = 3, 1.25


class ById(NamedTuple):
    pairs: pd.Series
    reused: pd.Series
    """Not among the `pairs`: the id is known, but as another auction's."""
    doubtful: pd.Index
    """Those of the `pairs` that agree in nothing but their product."""


def pair_by_id(known: pd.DataFrame, export: pd.DataFrame) -> ById:
    """Where the books hold several spellings of an id, the row that agrees is taken, and then the very spelling."""
    ours, theirs = (side[side["id"] != ""].reset_index(names="row") for side in (known, export))
    both = theirs.assign(key=id_keys(theirs["id"])).merge(
        ours.assign(key=id_keys(ours["id"])), on=["site", "key"], suffixes=("", "_known")
    )
    both = both.assign(**_compared(both), respelt=both["id"] != both["id_known"])
    both = both.sort_values(["differs", "respelt", "another", "doubtful"], kind="stable")
    both = both.drop_duplicates("row").drop_duplicates("row_known").set_index("row").sort_index()

    # Once ids are seen to be used again, sharing one says little.
    reused = both["another"] | (both["unconfirmed"] & both["another"].any())
    rewritten = both["rewritten"].sum() >= max(FEWEST_REWRITTEN, len(both) / 2)
    doubtful = both["doubtful"] | (both["rewritten"] & rewritten)
    pairs = both["row_known"].astype(np.int64).rename(None).rename_axis(None)
    return ById(pairs[~reused], pairs[reused & ~both["respelt"]], pairs.index[doubtful & ~reused])


def _compared(both: pd.DataFrame) -> dict[str, pd.Series]:
    time, then = both["time"].to_numpy(), both["time_known"].to_numpy()
    other_product, other_price, other_bids = (
        both[name] != both[f"{name}_known"] for name in ("product", "price", "bids")
    )
    # A running auction's time may be its start, or the export's; it cannot be long after the auction's end.
    comparable = ~both["running_known"] & ~np.isnan(time - then) & (~both["running"] | (time - then > DAY))
    same_time = at_the_same_time(then, time) | ~np.isnan(zone_shift(then, time))
    other_time = comparable & ~same_time
    ended = ~(both["running"] | both["running_known"] | both["cancelled"] | both["cancelled_known"])
    ratio = (both["bids"] + 1) / (both["bids_known"] + 1)
    return {
        "differs": other_product | other_bids | other_time,
        "another": other_product & (other_time | (~same_time & other_bids & (ended | other_price))),
        "unconfirmed": ~same_time & other_bids & (ended | other_time),
        "doubtful": other_time & other_bids & ~both["cancelled"] & (np.abs(time - then) > DAY),
        "rewritten": ended & ~same_time & ~ratio.between(1 / REWRITTEN, REWRITTEN),
    }


def repeats_within(export: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """Rows that a row of the same export supersedes, and rows that contradict one; each with that other row.

    A cancelled row supersedes a finished one, that a running one, and a running one another with fewer bids.
    """
    rows = export[export["id"] != ""]
    rows = rows.assign(key=id_keys(rows["id"]))
    rows = rows[rows.duplicated(["site", "key"], keep=False)]
    rows = rows.assign(over=~rows["running"]).sort_values(["cancelled", "over", "bids"], kind="stable")

    best = _last(rows, ["site", "id"])
    agrees = _agrees(rows.loc[best.index], rows.loc[best])
    # Two spellings of an id in one file are two auctions, unless the rows agree.
    rest = rows.drop(best.index)
    respelt = _last(rest, ["site", "key"])
    respelt = respelt[_agrees(rest.loc[respelt.index], rest.loc[respelt])]
    return pd.concat([best[agrees], respelt]), best[~agrees]


def _last(rows: pd.DataFrame, marks: list[str]) -> pd.Series:
    last = rows.assign(row=rows.index).groupby(marks)["row"].transform("last").astype(np.int64)
    return last[last != last.index]


def _agrees(worse: pd.DataFrame, better: pd.DataFrame) -> np.ndarray:
    same_terms, same_bids = (worse[name].to_numpy() == better[name].to_numpy() for name in ("terms", "bids"))
    return same_terms & (same_bids | worse["running"].to_numpy() | better["cancelled"].to_numpy())
