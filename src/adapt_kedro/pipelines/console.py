"""What a run prints when it has its results."""

import textwrap
from collections.abc import Sequence

import pandas as pd

MOST_LINES = 40


def announce(title: str, data: str, table: pd.DataFrame, notes: Sequence[str] = ()) -> None:
    lines = table.head(MOST_LINES).to_string(index=False, float_format="{:.3f}".format, na_rep="", max_colwidth=46)
    more = [f"... and {len(table) - MOST_LINES:,} more rows."] if len(table) > MOST_LINES else []
    print("", title, f"Data: {data}", lines, *more, *(textwrap.fill(note, 110) for note in notes), "", sep="\n")


def announce_scores(title: str, summary: pd.DataFrame, notes: Sequence[str] = ()) -> None:
    shown = summary[["protocol", "method", "nll", "nll_sd", "kl", "crps", "floor_share"]]
    announce(f"{title} (lower is better)", summary["data"].iloc[0], shown, notes)
