"""From one table over all splits to each split's share of it, and back."""

from collections.abc import Iterable

import pandas as pd

from adapt_kedro.auctions.experiments.scores import KEYS
from adapt_kedro.auctions.experiments.splits import Split


def rows_of(table: pd.DataFrame, split: Split) -> pd.DataFrame:
    return table[(table["seed"] == split.seed) & (table["protocol"] == split.protocol)]


def by_method(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """One split's rows for each method, indexed by configuration."""
    return {str(method): rows.set_index("configuration") for method, rows in table.groupby("method", sort=False)}


def joined(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """A stage that no method needs still writes its table, with no rows."""
    parts = list(tables)
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=[*KEYS, "configuration"])
