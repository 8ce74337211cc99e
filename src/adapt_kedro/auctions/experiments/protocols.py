"""Protocols: which configurations train, validate and test each model."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd

from adapt_kedro.auctions.experiments.timing import auctions_of, clock_of, cutoff_of
from adapt_kedro.auctions.records import sites_of, sound

ROLES = ("training", "validation", "test")
# The paper's own protocols keep the mislabelled Swoopo rows, so that their scores can be compared with its.
PUBLISHED = ("random", "increment_shift", "fee_shift")
# Each of these is a published shift without those rows.
SOUND_SHIFTS = {"lowest_increment": "increment_shift", "lowest_fee": "fee_shift"}
# Their `seed` is a fold, in which other configurations are tested, and not a repeat.
FOLDED = ("unseen_product", "unseen_increment", "unseen_fee")
# It stands for a protocol for each site, such as swoopo_to_bidoo.
UNSEEN_SITE = "unseen_site"
PRODUCT_FOLDS = 5
# A history with more distinct fees or increments holds out neighbouring values together.
MOST_RULE_FOLDS = 8
# The fewest configurations that leave a network two to train on and one to stop on.
FEWEST_TO_FIT = 3

Protocol = Callable[[pd.DataFrame, pd.DataFrame, int], Iterator[pd.DataFrame]]


class Unsupported(Exception):
    """The data cannot support a protocol; the message says why."""


def is_protocol(name: str) -> bool:
    return name in PROTOCOLS or "_to_" in name


def chosen_protocols(
    names: Sequence[str], configurations: pd.DataFrame
) -> Iterator[tuple[str, Protocol, pd.DataFrame]]:
    """Each protocol to run, with its name and the configurations that it may use."""
    usable = sound(configurations)
    transfers = {name: partial(_transfer, site) for site, name in transfer_names(usable).items()}
    named = (each for name in names for each in (transfers if name == UNSEEN_SITE and transfers else [name]))
    for name in dict.fromkeys(named):
        if len(usable) < len(configurations) or SOUND_SHIFTS.get(name) not in names:
            protocol = (PROTOCOLS | transfers).get(name, _no_transfer)
            yield name, protocol, configurations if name in PUBLISHED else usable


def transfer_names(configurations: pd.DataFrame) -> dict[str, str]:
    """For each of several sites, the name of the protocol that holds it out. The last site comes first."""
    sites = list(sites_of(configurations).unique())
    shown = [site or "unnamed" for site in sites]
    sources = shown[::-1] if len(sites) == 2 else ["others"] * len(sites)
    names = [(site, f"{source}_to_{target}") for site, source, target in zip(sites, sources, shown, strict=True)]
    return dict(names[::-1]) if len(sites) > 1 else {}


def varying(configurations: pd.DataFrame, column: str) -> pd.DataFrame:
    """The configurations of the sites in which `column` varies: another site's rule is no change of rule."""
    varies = configurations[column].groupby(sites_of(configurations)).transform("nunique") > 1
    if not varies.any():
        within = " as the others of its site" if configurations[column].nunique() > 1 else ""
        raise Unsupported(f"every auction has the same {column}{within}")
    return configurations[varies]


def product_codes(configurations: pd.DataFrame) -> np.ndarray:
    # The encoder ignores letter case and spacing, so descriptions that differ only there are one product.
    return pd.factorize(configurations["product"].str.lower().str.split().str.join(" "), sort=True)[0]


def _roles(seed: int, rows: pd.DataFrame, training: int, validation: int) -> pd.DataFrame:
    """The rest of `rows` is tested."""
    if training + validation < FEWEST_TO_FIT:
        raise Unsupported(f"it leaves fewer than {FEWEST_TO_FIT} configurations to learn from")
    if training + validation >= len(rows):
        raise Unsupported("it leaves nothing to test on")
    return rows.assign(seed=seed, role=np.repeat(ROLES, [training, validation, len(rows) - training - validation]))


def _hold_out(seed: int, rest: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    """`rest` is cut 7:2 into training and validation."""
    shuffled, training = rest.iloc[np.random.default_rng(seed).permutation(len(rest))], round(len(rest) * 7 / 9)
    return _roles(seed, pd.concat([shuffled, test]), training, len(rest) - training)


def _hold_out_where(seed: int, configurations: pd.DataFrame, tested: np.ndarray | pd.Series) -> pd.DataFrame:
    numbers = configurations[["configuration"]]
    return _hold_out(seed, numbers[~tested], numbers[tested])


def _random(configurations: pd.DataFrame, _: pd.DataFrame, seeds: int) -> Iterator[pd.DataFrame]:
    numbers = configurations[["configuration"]]
    for seed in range(seeds):
        shuffled = numbers.iloc[np.random.default_rng(seed).permutation(len(numbers))]
        yield _roles(seed, shuffled, int(0.7 * len(numbers)), max(1, int(0.2 * len(numbers))))


def _lowest(column: str, configurations: pd.DataFrame, _: pd.DataFrame, seeds: int) -> Iterator[pd.DataFrame]:
    usable = varying(configurations, column)
    values = usable[column]
    lowest = values.where(values > 0).groupby(sites_of(usable)).transform("min")
    for seed in range(seeds):
        yield _hold_out_where(seed, usable, values == lowest)


def _each(column: str, configurations: pd.DataFrame, _: pd.DataFrame, __: int) -> Iterator[pd.DataFrame]:
    usable = varying(configurations, column)
    distinct = np.unique(usable[column])
    for fold, held in enumerate(np.array_split(distinct, min(len(distinct), MOST_RULE_FOLDS))):
        yield _hold_out_where(fold, usable, usable[column].isin(held))


def _unseen_product(configurations: pd.DataFrame, _: pd.DataFrame, __: int) -> Iterator[pd.DataFrame]:
    product = product_codes(configurations)
    if not product.any():
        raise Unsupported("every auction has the same product")
    fold_of = np.random.default_rng(0).permutation(product.max() + 1)[product] % PRODUCT_FOLDS
    for fold in np.unique(fold_of):
        yield _hold_out_where(int(fold), configurations, fold_of == fold)


def _time(configurations: pd.DataFrame, auctions: pd.DataFrame, _: int) -> Iterator[pd.DataFrame]:
    ordered = [own for own in _sites(configurations, auctions).values() if clock_of(own)]
    if not ordered:
        raise Unsupported("the history has no dates or order that tell earlier auctions from later ones")
    yield _hold_out(0, *_sides(pd.concat(ordered)))


def _transfer(site: str, configurations: pd.DataFrame, auctions: pd.DataFrame, seeds: int) -> Iterator[pd.DataFrame]:
    """The other sites' known auctions, against this one's test period. A site with no order is taken whole."""
    sides = {name: _sides(own) for name, own in _sites(configurations, auctions).items()}
    test = sides.pop(site)[1]
    for seed in range(seeds):
        yield _hold_out(seed, pd.concat([known for known, _ in sides.values()]), test)


def _no_transfer(configurations: pd.DataFrame, _: pd.DataFrame, __: int) -> Iterator[pd.DataFrame]:
    names = ", ".join(transfer_names(configurations).values())
    raise Unsupported(f"the history's sites allow only {names}" if names else "the history has only one site")


def _sites(configurations: pd.DataFrame, auctions: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Each site's auctions."""
    groups = configurations.groupby(sites_of(configurations), sort=False)
    return {str(site): auctions_of(rows[["configuration"]], auctions) for site, rows in groups}


def _sides(auctions: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The configurations that have `auctions` before their cutoff, and those that have some from it on."""
    rows = auctions[["configuration"]].drop_duplicates().assign(**cutoff_of(auctions))
    before, after = (auctions_of(rows, auctions, later)["configuration"] for later in (False, True))
    return rows[rows["configuration"].isin(before)], rows[rows["configuration"].isin(after)]


PROTOCOLS: dict[str, Protocol] = {
    "random": _random,
    UNSEEN_SITE: _no_transfer,
    "lowest_increment": partial(_lowest, "bid_increment"),
    "lowest_fee": partial(_lowest, "bid_fee"),
    "increment_shift": partial(_lowest, "bid_increment"),
    "fee_shift": partial(_lowest, "bid_fee"),
    "unseen_product": _unseen_product,
    "unseen_increment": partial(_each, "bid_increment"),
    "unseen_fee": partial(_each, "bid_fee"),
    "time": _time,
}
