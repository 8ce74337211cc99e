"""From protocols to a table of roles, and from that table to the auctions on each side of each split."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from adapt_kedro.auctions.experiments.protocols import Unsupported, chosen_protocols
from adapt_kedro.auctions.experiments.timing import auctions_of, is_cut
from adapt_kedro.auctions.records import History, sites_of, untabulate
from adapt_kedro.auctions.sources import bidoo
from adapt_kedro.errors import InputError

ROLE_TYPES = {
    "data": str, "protocol": str, "seed": "int64", "configuration": "int64", "role": str,
    "cutoff": "datetime64[us]", "cutoff_sequence": float,
}  # fmt: skip


@dataclass(frozen=True)
class Side:
    """Some auctions, as a tally and as rows of the table `auctions`."""

    tally: History
    auctions: pd.DataFrame
    is_period: bool

    @classmethod
    def of(cls, rows: pd.DataFrame, configurations: pd.DataFrame, auctions: pd.DataFrame, later: bool) -> "Side":
        """Those of the configurations in `rows` of a table of roles."""
        own, is_period = auctions_of(rows, auctions, later), bool(is_cut(rows).all())
        tally = History.from_tables(configurations, own)
        # Most of Bidoo's configurations have a few auctions, and a few have most of them.
        by_auction = is_period or bool((sites_of(tally.configurations) == bidoo.SITE).all())
        return cls(replace(tally, by_auction=by_auction), own, is_period)

    def history(self) -> pd.DataFrame:
        """One row an auction, without the columns that only other auctions have."""
        return untabulate(self.tally.configurations.reset_index(), self.auctions).dropna(axis=1, how="all")


@dataclass(frozen=True)
class Split:
    data: str
    protocol: str
    seed: int
    past: Side
    """Training and validation together: what every model is fitted on in the end."""
    held_out: np.ndarray
    """Which of the known configurations are for validation."""
    future: Side
    first_seed: int
    """The first seed of this protocol that knows and tests the same auctions."""

    @property
    def known(self) -> History:
        return self.past.tally

    @property
    def test(self) -> History:
        return self.future.tally

    @property
    def training(self) -> History:
        return self.known.take(np.flatnonzero(~self.held_out))

    @property
    def validation(self) -> History:
        return self.known.take(np.flatnonzero(self.held_out))

    @property
    def configurations(self) -> pd.DataFrame:
        both = pd.concat([self.known.configurations, self.test.configurations])
        return both[~both.index.duplicated()]

    def label(self, table: pd.DataFrame, method: str) -> pd.DataFrame:
        """`table` behind the columns that say whose results it holds."""
        labels = {"data": self.data, "protocol": self.protocol, "seed": self.seed, "method": method}
        return table.assign(**labels)[[*labels, *table.columns]]


def assign_roles(
    protocols: Sequence[str], configurations: pd.DataFrame, auctions: pd.DataFrame, seeds: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each protocol, seed (or fold) and configuration; and the protocols skipped, with the reasons."""
    data, tables, skipped = configurations["data"].iloc[0], [], []
    for name, protocol, usable in chosen_protocols(protocols, configurations):
        try:
            tables.append(pd.concat(protocol(usable, auctions, seeds)).assign(data=data, protocol=name))
        except Unsupported as reason:
            skipped.append((data, name, str(reason)))
    return roles_table(tables), pd.DataFrame(skipped, columns=["data", "protocol", "reason"], dtype=str)


def roles_table(parts: list[pd.DataFrame]) -> pd.DataFrame:
    joined = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()
    return joined.reindex(columns=list(ROLE_TYPES)).astype(ROLE_TYPES)


def nothing_to_test(skipped: pd.DataFrame, *notes: str) -> InputError:
    lines = [*(f"{row.protocol}: {row.reason}" for row in skipped.itertuples()), *notes]
    reasons = "".join(f"\n  {line}" for line in lines)
    return InputError(
        f"The data support none of this pipeline's protocols.{reasons}\nThe train pipeline takes any history."
    )


def build_splits(roles: pd.DataFrame, configurations: pd.DataFrame, auctions: pd.DataFrame) -> list[Split]:
    auctions, splits, built = auctions.drop(columns="data", errors="ignore"), [], {}
    for (protocol, seed), rows in roles.groupby(["protocol", "seed"], sort=False):
        tested, numbers = (rows["role"] == "test").to_numpy(), rows["configuration"].to_numpy()
        key = protocol, np.sort(numbers[~tested]).tobytes(), np.sort(numbers[tested]).tobytes()
        if key not in built:
            past = Side.of(rows[~tested], configurations, auctions, later=False)
            built[key] = past, Side.of(rows[tested], configurations, auctions, later=True), int(seed)
        past, future, first = built[key]
        held_out = past.tally.configurations.index.isin(numbers[rows["role"] == "validation"])
        splits.append(Split(rows["data"].iloc[0], str(protocol), int(seed), past, held_out, future, first))
    return splits
