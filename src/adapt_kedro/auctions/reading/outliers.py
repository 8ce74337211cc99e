"""Auctions so long that their number of bids is more likely a slip than a fact."""

import logging

import numpy as np
import pandas as pd

from adapt_kedro.auctions.records import theory_bids

logger = logging.getLogger(__name__)

# In theory an auction's bids bring in its prize once, on average. The most on Swoopo and Bidoo is 44 times.
_ALWAYS_POSSIBLE, _NEVER_POSSIBLE = 100, 1_000
# Between the two, the limit is this many times what 9 auctions in 10 of the same history stay below.
_TIMES_THE_USUAL = 100
_ROWS_LOGGED = 10


def is_impossibly_long(auctions: pd.DataFrame) -> np.ndarray:
    prizes = _prizes(auctions)
    usual = np.quantile(prizes, 0.9, method="lower")
    return prizes > np.clip(_TIMES_THE_USUAL * usual, _ALWAYS_POSSIBLE, _NEVER_POSSIBLE)


def name_impossibly_long(auctions: pd.DataFrame, source: str, rows: np.ndarray) -> pd.DataFrame:
    """Warns of them, and returns the `file`, `row` and `reason` of each."""
    bids, prizes = auctions["duration"].to_numpy(), _prizes(auctions)
    found = np.flatnonzero(is_impossibly_long(auctions))
    reasons = [
        f"{bids[at]:,} bids on {product!r} would bring in {prizes[at]:,.0f} times its worth"
        for at, product in zip(found, auctions["product"].iloc[found], strict=True)
    ]
    if reasons:
        lines = [f"row {row}: {reason}" for row, reason in zip(rows[found], reasons[:_ROWS_LOGGED], strict=False)]
        more = [f"and {len(found) - len(lines):,} more"] if len(found) > len(lines) else []
        count = (
            "1 impossibly long auction, which is"
            if len(found) == 1
            else f"{len(found):,} impossibly long auctions, which are"
        )
        logger.warning("%s has %s kept. Check the bids:\n  %s", source, count, "\n  ".join(lines + more))
    return pd.DataFrame({"file": source, "row": rows[found], "reason": reasons}).astype(
        {"file": "str", "reason": "str"}
    )


def _prizes(auctions: pd.DataFrame) -> np.ndarray:
    """How many times its prize each auction's bids bring in."""
    return auctions["duration"].to_numpy() / theory_bids(auctions)
