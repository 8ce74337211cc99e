"""Protocols: which configurations train, validate and test each model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from adapt_kedro.auctions.records import History
from adapt_kedro.errors import InputError

ROLES = ("training", "validation", "test")
# The paper's own protocols keep the mislabelled Swoopo rows, so that their scores can be compared with its.
PUBLISHED = ("random", "increment_shift", "fee_shift")
PRODUCT_FOLDS = 5
# A history with more distinct fees or increments holds out neighbouring values together.
MOST_RULE_FOLDS = 8
# The fewest configurations that leave a network two to train on and one to stop on.
FEWEST_TO_FIT = 3
TIME_TEST_SHARE = 0.2


class Unsupported(Exception):
    """The data cannot support a protocol; the message says why."""


@dataclass(frozen=True)
class Split:
    data: str
    protocol: str
    seed: int
    training: History
    validation: History
    test: History
    # Training and validation together, for a model that does its own validating.
    known: History

    def label(self, table: pd.DataFrame, method: str) -> pd.DataFrame:
        """`table` behind the columns that say whose results it holds."""
        labels = {"data": self.data, "protocol": self.protocol, "seed": self.seed, "method": method}
        return table.assign(**labels)[[*labels, *table.columns]]

    @property
    def configurations(self) -> pd.DataFrame:
        both = pd.concat([self.known.configurations, self.test.configurations])
        return both[~both.index.duplicated()]


def assign_roles(
    protocols: Sequence[str], configurations: pd.DataFrame, auctions: pd.DataFrame, seeds: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each protocol, seed (or fold) and configuration; and the protocols skipped, with the reasons."""
    tables, skipped = [], []
    for protocol in protocols:
        try:
            usable = configurations if protocol in PUBLISHED else configurations[~configurations["mislabelled"]]
            tables.append(pd.concat(PROTOCOLS[protocol](usable, auctions, seeds)).assign(protocol=protocol))
        except Unsupported as reason:
            skipped.append((protocol, str(reason)))
    if not tables:
        reasons = "".join(f"\n  {protocol}: {reason}" for protocol, reason in skipped)
        raise InputError(
            f"The data support none of this pipeline's protocols.{reasons}\nThe train pipeline takes any history."
        )
    data = configurations["data"].iloc[0]
    roles = pd.concat(tables, ignore_index=True).assign(data=data)
    reasons_table = pd.DataFrame([(data, *row) for row in skipped], columns=["data", "protocol", "reason"], dtype=str)
    return roles[["data", "protocol", "seed", "configuration", "role", "cutoff"]], reasons_table


def build_splits(roles: pd.DataFrame, configurations: pd.DataFrame, auctions: pd.DataFrame) -> list[Split]:
    everything = History.from_tables(configurations, auctions)
    splits = []
    for (protocol, seed), rows in roles.groupby(["protocol", "seed"], sort=False):
        past = future = everything
        if pd.notna(cutoff := rows["cutoff"].iloc[0]):
            past, future = (History.from_tables(configurations, auctions[side]) for side in _sides(auctions, cutoff))

        def part(history: History, *names: str, rows: pd.DataFrame = rows) -> History:
            numbers = rows.loc[rows["role"].isin(names), "configuration"]
            return history.take(history.configurations.index.get_indexer(numbers))

        parts = part(past, "training"), part(past, "validation"), part(future, "test"), part(past, *ROLES[:2])
        splits.append(Split(rows["data"].iloc[0], str(protocol), int(seed), *parts))
    return splits


def _roles(seed: int, *numbers: np.ndarray, cutoff: pd.Timestamp = pd.NaT) -> pd.DataFrame:
    if len(numbers[0]) + len(numbers[1]) < FEWEST_TO_FIT:
        raise Unsupported(f"it leaves fewer than {FEWEST_TO_FIT} configurations to learn from")
    role = np.repeat(ROLES, [len(part) for part in numbers])
    table = pd.DataFrame({"seed": seed, "configuration": np.concatenate(numbers), "role": role})
    return table.assign(cutoff=pd.Series(cutoff, table.index, "datetime64[us]"))


def _hold_out(seed: int, rest: pd.Series, test: pd.Series, cutoff: pd.Timestamp = pd.NaT) -> pd.DataFrame:
    """`rest` is cut 7:2 into training and validation."""
    shuffled = np.random.default_rng(seed).permutation(rest.to_numpy())
    return _roles(seed, *np.split(shuffled, [round(len(rest) * 7 / 9)]), test.to_numpy(), cutoff=cutoff)


def _hold_out_where(seed: int, configurations: pd.DataFrame, tested: np.ndarray) -> pd.DataFrame:
    numbers = configurations["configuration"]
    return _hold_out(seed, numbers[~tested], numbers[tested])


def _random(configurations: pd.DataFrame, _: pd.DataFrame, seeds: int) -> Iterator[pd.DataFrame]:
    numbers = configurations["configuration"].to_numpy()
    training, validation = int(0.7 * len(numbers)), max(1, int(0.2 * len(numbers)))
    for seed in range(seeds):
        shuffled = numbers[np.random.default_rng(seed).permutation(len(numbers))]
        yield _roles(seed, *np.split(shuffled, [training, training + validation]))


Protocol = Callable[[pd.DataFrame, pd.DataFrame, int], Iterator[pd.DataFrame]]


def _lowest(column: str) -> Protocol:
    def protocol(configurations: pd.DataFrame, _: pd.DataFrame, seeds: int) -> Iterator[pd.DataFrame]:
        values = _varied(configurations, column)
        for seed in range(seeds):
            yield _hold_out_where(seed, configurations, values == values[values > 0].min())

    return protocol


def _each(column: str) -> Protocol:
    def protocol(configurations: pd.DataFrame, _: pd.DataFrame, __: int) -> Iterator[pd.DataFrame]:
        values = _varied(configurations, column)
        distinct = np.unique(values)
        for fold, held in enumerate(np.array_split(distinct, min(len(distinct), MOST_RULE_FOLDS))):
            yield _hold_out_where(fold, configurations, np.isin(values, held))

    return protocol


def _unseen_product(configurations: pd.DataFrame, _: pd.DataFrame, __: int) -> Iterator[pd.DataFrame]:
    # The encoder ignores letter case and spacing, so descriptions that differ only there are one product.
    names = pd.Series(_varied(configurations, "product")).str.lower().str.split().str.join(" ")
    product, distinct = pd.factorize(names, sort=True)
    fold_of = np.random.default_rng(0).permutation(len(distinct))[product] % PRODUCT_FOLDS
    for fold in np.unique(fold_of):
        yield _hold_out_where(int(fold), configurations, fold_of == fold)


def _time(configurations: pd.DataFrame, auctions: pd.DataFrame, _: int) -> Iterator[pd.DataFrame]:
    own = auctions[auctions["configuration"].isin(configurations["configuration"])]
    if "date" not in own or own["date"].nunique() < 2:
        raise Unsupported("the history has no dates that tell earlier auctions from later ones")
    dates = own["date"].dropna()
    cutoff = max(dates.quantile(1 - TIME_TEST_SHARE, interpolation="lower"), dates[dates > dates.min()].min())
    before, after = (own.loc[side, "configuration"].drop_duplicates() for side in _sides(own, cutoff))
    yield _hold_out(0, before, after, cutoff)


def _sides(auctions: pd.DataFrame, cutoff: pd.Timestamp) -> tuple[pd.Series, pd.Series]:
    """An auction with no date is on neither side."""
    return auctions["date"] < cutoff, auctions["date"] >= cutoff


def _varied(configurations: pd.DataFrame, column: str) -> np.ndarray:
    if configurations[column].nunique() < 2:
        raise Unsupported(f"every auction has the same {column}")
    return configurations[column].to_numpy()


PROTOCOLS: dict[str, Protocol] = {
    "random": _random,
    "increment_shift": _lowest("bid_increment"),
    "fee_shift": _lowest("bid_fee"),
    "unseen_product": _unseen_product,
    "unseen_increment": _each("bid_increment"),
    "unseen_fee": _each("bid_fee"),
    "time": _time,
}
