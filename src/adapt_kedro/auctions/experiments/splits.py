"""From protocols to a table of roles, and from that table to the auctions on each side of each split."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from adapt_kedro.auctions.adapt.rows import counts_auctions
from adapt_kedro.auctions.experiments.design import Design, chosen_protocols
from adapt_kedro.auctions.experiments.protocols import Given, Unsupported
from adapt_kedro.auctions.experiments.timing import CLOCKS, ENDS, SCHEDULE_DAYS, auctions_of, is_cut
from adapt_kedro.auctions.records import CONFIGURATION, History, covariates_of, sites_of, untabulate
from adapt_kedro.errors import InputError

ROLE_TYPES = {
    "protocol": str, "seed": "int64", "configuration": "int64", "role": str,
    "cutoff": "datetime64[us]", "cutoff_sequence": float, "until": "datetime64[us]", "until_sequence": float,
    "count_equally": "string", "data": str,
}  # fmt: skip


@dataclass(frozen=True)
class Side:
    """Some auctions, as a tally and as rows of the table `auctions`."""

    tally: History
    auctions: pd.DataFrame
    is_period: bool
    """Whether every configuration is cut at a time."""
    is_cut: bool
    """Whether any is."""

    @classmethod
    def of(cls, rows: pd.DataFrame, configurations: pd.DataFrame, auctions: pd.DataFrame, later: bool) -> "Side":
        """Those of the configurations in `rows` of a table of roles."""
        own, cut = auctions_of(rows, auctions, later), is_cut(rows)
        chosen = rows["count_equally"].dropna() if "count_equally" in rows else []
        by_auction = set(chosen) == {"auctions"} if len(chosen) else cut.all() or counts_auctions(configurations, own)
        tally = replace(History.from_tables(configurations, own), by_auction=bool(by_auction))
        return cls(tally, own, bool(cut.all()), bool(cut.any()))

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
    days: float | None = None
    """If the test is of one whole schedule, its length. Without dates that is nominal."""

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

    @property
    def covariates(self) -> list[str]:
        return covariates_of(self.known.configurations)

    @property
    def tests_later_auctions(self) -> bool:
        """Of the sites that are known, and not of another."""
        known, tested = (sites_of(side.configurations) for side in (self.known, self.test))
        return self.past.is_period and bool(tested.isin(known).all())

    def listings(self) -> pd.DataFrame:
        """All that a method is told of the test: its configurations, sorted by their terms, and a schedule's counts."""
        terms = self.test.configurations.filter([*CONFIGURATION, "site", *self.covariates])
        listings = terms.assign(quantity=self.test.total().astype(np.int64)) if self.days else terms
        return listings.sort_values(list(terms))

    def with_data(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.drop(columns="data", errors="ignore").assign(data=self.data)

    def label(self, table: pd.DataFrame, method: str) -> pd.DataFrame:
        """`table` with the columns that say whose results it holds."""
        labels = {"protocol": self.protocol, "seed": self.seed, "method": method}
        return self.with_data(table.assign(**labels)[[*labels, *table.columns]])


def with_bids(configurations: pd.DataFrame, auctions: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The experiments forecast how long an auction lasts once it has a bid."""
    auctions = auctions[auctions["duration"] > 0]
    return configurations[configurations["configuration"].isin(auctions["configuration"])], auctions


def assign_roles(
    protocols: Design | Sequence[str],
    configurations: pd.DataFrame,
    auctions: pd.DataFrame,
    seeds: int,
    embeddings: pd.DataFrame | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each protocol, seed (or fold) and configuration; and the protocols skipped, with the reasons."""
    design = protocols if isinstance(protocols, Design) else Design(protocols)
    data, tables, skipped = configurations["data"].iloc[0], [], []
    configurations, auctions = with_bids(configurations, auctions)
    for name, protocol, usable in chosen_protocols(design, configurations):
        try:
            roles = pd.concat(protocol(Given(usable, auctions, embeddings, seeds)))
            tables.append(roles.assign(protocol=name, count_equally=design.count_equally, data=data))
        except Unsupported as reason:
            skipped.append((name, str(reason), data))
    return roles_table(tables), pd.DataFrame(skipped, columns=["protocol", "reason", "data"], dtype=str)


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
    """Splits of one protocol that have the same auctions on a side share that `Side`."""
    auctions = with_bids(configurations, auctions)[1].drop(columns="data", errors="ignore")
    sides: dict[tuple[object, ...], Side] = {}

    def side(rows: pd.DataFrame, later: bool) -> Side:
        chosen = pd.util.hash_pandas_object(rows.filter(["configuration", *CLOCKS, *ENDS]), index=False)
        if (key := (rows["protocol"].iloc[0], later, np.sort(chosen).tobytes())) not in sides:
            sides[key] = Side.of(rows, configurations, auctions, later)
        return sides[key]

    splits: list[Split] = []
    first_seeds: dict[tuple[int, int], int] = {}
    for (protocol, seed), rows in roles.groupby(["protocol", "seed"], sort=False):
        tested = rows["role"] == "test"
        past, future = side(rows[~tested], later=False), side(rows[tested], later=True)
        first = first_seeds.setdefault((id(past), id(future)), int(seed))
        held_out = past.tally.configurations.index.isin(rows.loc[rows["role"] == "validation", "configuration"])
        days = _days(rows[tested].iloc[0])
        splits.append(Split(rows["data"].iloc[0], str(protocol), int(seed), past, held_out, future, first, days))
    return splits


def _days(tested: pd.Series) -> float | None:
    if pd.notna(tested.get("until")):
        return (tested["until"] - tested["cutoff"]) / pd.Timedelta(days=1)
    return SCHEDULE_DAYS if pd.notna(tested.get("until_sequence")) else None
