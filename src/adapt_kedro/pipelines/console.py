"""What a run prints when it has its results."""

import textwrap
from collections.abc import Sequence

import pandas as pd

MOST_LINES = 50
SCORE_COLUMNS = ["protocol", "method", "nll", "nll_sd", "kl", "crps", "floor_share"]


def announce(title: str, data: str, table: pd.DataFrame, notes: Sequence[str] = (), decimals: int = 3) -> None:
    shown = table.head(MOST_LINES)
    lines = shown.to_string(index=False, float_format=f"{{:.{decimals}f}}".format, na_rep="", max_colwidth=56)
    more = [f"... and {len(table) - MOST_LINES:,} more rows."] if len(table) > MOST_LINES else []
    print("", title, f"Data: {data}", lines, *more, *(textwrap.fill(note, 110) for note in notes), "", sep="\n")


def announce_scores(title: str, summary: pd.DataFrame, notes: Sequence[str] = ()) -> None:
    """A table for each kind of data. The notes follow the first."""
    for data, rows in summary.groupby("data", sort=False):
        announce(f"{title} (lower is better)", str(data), rows[SCORE_COLUMNS], notes)
        notes = ()
