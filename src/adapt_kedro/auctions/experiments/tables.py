"""From one table over all splits to each split's share of it, and back."""

from collections.abc import Iterable, Sequence

import pandas as pd

from adapt_kedro.auctions.experiments.scores import KEYS
from adapt_kedro.auctions.experiments.splits import Split


def rows_of(table: pd.DataFrame, split: Split) -> pd.DataFrame:
    return table[(table["seed"] == split.seed) & (table["protocol"] == split.protocol)]


def by_method(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """One split's rows for each method, indexed by configuration."""
    return {str(method): rows.set_index("configuration") for method, rows in table.groupby("method", sort=False)}


def for_every_seed(table: pd.DataFrame, splits: list[Split], methods: Sequence[str]) -> pd.DataFrame:
    """`table`, in which a split that has no rows for a method gets those of the first seed with the same auctions."""
    parts, rows = [], table.groupby(["protocol", "seed", "method"], sort=False).indices
    for split in splits:
        for method in methods:
            own = rows.get((split.protocol, split.seed, method), rows.get((split.protocol, split.first_seed, method)))
            parts += [] if own is None else [table.iloc[own].assign(seed=split.seed)]
    return joined(parts) if parts else table


def joined(tables: Iterable[pd.DataFrame], columns: Sequence[str] = ("configuration",)) -> pd.DataFrame:
    """A stage that no method needs still writes its table, with no rows."""
    parts = [table for table in tables if len(table)]
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=[*KEYS[:-1], *columns, "data"])
