"""What a plan must stay within: the limits on the whole schedule, and each candidate's least and most."""

from functools import partial

import numpy as np
import pandas as pd
from pydantic import Field

from adapt_kedro.errors import InputError
from adapt_kedro.files import Column, Layout, Table, read_frame
from adapt_kedro.learning.options import Options

MOST_CANDIDATES, MOST_AUCTIONS = 20_000, 1_000_000
NO_LIMIT = ("-", "n/a", "none", "inf", "unlimited")

_limit = partial(Column, kind="text", required=False, may_be_empty=True, units=("quantity", "qty", "auctions"))
OWN_LIMITS = Layout(
    (
        _limit("least", spellings=("at least",), fallbacks=("minimum", "min", "fewest")),
        _limit("most", spellings=("at most",), fallbacks=("maximum", "max")),
    )
)


class Limits(Options):
    days: float = Field(default=7, gt=0, le=366)
    auctions: int | None = Field(default=None, ge=0, le=MOST_AUCTIONS)
    """The most auctions in all. None is the site's usual number."""
    budget: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    """The most that the prizes may cost in all."""
    loss_chance: float | None = Field(default=None, gt=0, lt=1)
    """The highest chance that the whole schedule may have of a loss."""
    reach: float = Field(default=1.5, ge=1, le=100)
    """An item stays within this factor of the quantities that it has had."""


def least_and_most(terms: pd.DataFrame, own: pd.DataFrame, source: str) -> tuple[np.ndarray, np.ndarray]:
    """From the candidates' `own` columns. An empty cell sets no limit."""
    if len(terms) > MOST_CANDIDATES:
        raise InputError(f"{source} has {len(terms):,} rows, and a plan takes at most {MOST_CANDIDATES:,} candidates.")
    table = read_frame(own, OWN_LIMITS, source)
    least, most = _counts(table, "least", 0), _counts(table, "most", np.inf)
    table.problems.add(least > most, "its least is above its most")
    table.problems.add(terms["bids_so_far"].to_numpy() > 0, "it is already running")
    if table.problems:
        faults = table.problems.to_frame()
        lines = [
            f"candidate {row + 1} ({terms['product'][row]}): {reason}"
            for row, reason in zip(faults["row"].head(25), faults["reason"], strict=False)
        ]
        raise InputError("\n  ".join([f"{len(faults):,} of the candidates in {source} cannot be planned:", *lines]))
    return least, most


def _counts(table: Table, name: str, default: float) -> np.ndarray:
    """The file's decimal mark is no longer known, so 2.000 and 2,000 are refused with all else that is no count."""
    if name not in table:
        return np.full(len(table), float(default))
    typed = pd.Series(table[name], dtype="string")
    counts = typed.str.extract(r"^(\d+)(?:[.,]00?)?$")[0].astype(float).to_numpy()
    empty = table.parsed[name].empty | typed.str.lower().isin(NO_LIMIT).to_numpy()
    table.problems.add(np.isnan(counts) & ~empty, f"its {name} must be a whole number, in digits only", typed)
    return np.where(empty, default, counts)
