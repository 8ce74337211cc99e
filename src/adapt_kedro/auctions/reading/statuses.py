"""What the words in a `status` column say about each auction."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
import pandas as pd

from adapt_kedro.errors import InputError
from adapt_kedro.files import Table
from adapt_kedro.files.columns import header_key

State = Literal["ended", "running", "cancelled", "scheduled"]

# A product on sale is "active" or "open" too, so these alone do not show that a column is about auctions.
VAGUE_WORDS = ("active", "open")
WORDS: dict[State, tuple[str, ...]] = {
    "ended": (
        *("ended", "finished", "closed", "completed", "complete", "sold", "won", "paid", "shipped", "delivered"),
        *("unsold", "not sold", "no bids", "no bid", "expired"),
    ),
    "running": ("running", "live", "ongoing", "in progress", "paused", *VAGUE_WORDS),
    "cancelled": ("cancelled", "canceled", "void", "voided", "refunded", "annulled", "withdrawn", "aborted"),
    "scheduled": ("scheduled", "upcoming", "planned", "future", "not started", "draft"),
}
UNSAID, UNKNOWN = "", "unknown"
_WORDS_SHOWN = 5


def states_of(table: Table, meanings: Mapping[str, State]) -> np.ndarray:
    """Each row's State, or UNSAID, or UNKNOWN. `meanings` are the user's own words."""
    if "status" not in table:
        return np.broadcast_to(np.str_(UNSAID), len(table))
    known: dict[str, str] = {header_key(word): state for state, words in WORDS.items() for word in words}
    known |= {header_key(word): state for word, state in meanings.items()}
    codes, words = pd.factorize(table["status"])
    return np.array([known.get(header_key(word), UNKNOWN) if header_key(word) else UNSAID for word in words], str)[
        codes
    ]


def is_vague(table: Table, meanings: Mapping[str, State]) -> np.ndarray:
    vague = set(VAGUE_WORDS) - set(map(header_key, meanings))
    return pd.Series(table["status"]).str.casefold().isin(vague).to_numpy()


def ask_about(table: Table, unclear: np.ndarray, in_memory: bool = False) -> None:
    """Stops if any row's status is `unclear`: a guess could count a void auction's bids as money."""
    if not unclear.any():
        return
    words = list(pd.Series(table["status"])[unclear].unique())
    fix = (
        f"Replace it with one of {', '.join(WORDS)}. If the column is not about the auctions, drop it."
        if in_memory
        else f"Set reading.statuses.{header_key(words[0])} to one of {', '.join(WORDS)}. If the column is not about "
        "the auctions, set reading.columns.status to null."
    )
    raise InputError(
        f"{table.source}, row {table.rows[unclear.argmax()]} ({unclear.sum():,} in all): what does the status "
        f"{' or '.join(map(repr, words[:_WORDS_SHOWN]))} mean? {fix}"
    )
