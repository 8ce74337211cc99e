"""Protocols: which configurations train, validate and test each model."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from adapt_kedro.auctions.adapt.rows import FEWEST_TO_FIT, training_first
from adapt_kedro.auctions.experiments.categories import categories_of
from adapt_kedro.auctions.experiments.timing import auctions_of, clock_of, cutoff_of, schedules_of
from adapt_kedro.auctions.records import sites_of
from adapt_kedro.errors import InputError
from adapt_kedro.learning.plugins import call_with

ROLES = ("training", "validation", "test")
# The paper's own protocols keep the mislabelled Swoopo rows, so that their scores can be compared with its.
PUBLISHED = ("random", "increment_shift", "fee_shift")
# Each of these is a published shift without those rows.
SOUND_SHIFTS = {"lowest_increment": "increment_shift", "lowest_fee": "fee_shift"}
# Their `seed` is a fold, in which other configurations are tested, and not a repeat.
FOLDED = ("unseen_product", "unseen_increment", "unseen_fee", "unseen_category", "schedules")
# They stand for a protocol for each site, or each pair of sites, such as swoopo_to_bidoo.
UNSEEN_SITE, SITE_PAIRS = "unseen_site", "site_pairs"
# What joins two sites, and what confines a protocol to one, as in random_on_swoopo.
TO, ON = "_to_", "_on_"
PRODUCT_FOLDS = 5
# A history with more distinct fees or increments holds out neighbouring values together.
MOST_RULE_FOLDS = 8


class Given(NamedTuple):
    """What a protocol may split by."""

    configurations: pd.DataFrame
    auctions: pd.DataFrame
    embeddings: pd.DataFrame | None
    seeds: int


Protocol = Callable[[Given], Iterator[pd.DataFrame]]


class Unsupported(Exception):
    """The data cannot support a protocol; the message says why."""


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
    order, training = training_first(len(rest), seed)
    return _roles(seed, pd.concat([rest.iloc[order], test]), training, len(rest) - training)


def _hold_out_where(seed: int, configurations: pd.DataFrame, tested: np.ndarray | pd.Series) -> pd.DataFrame:
    numbers = configurations[["configuration"]]
    return _hold_out(seed, numbers[~tested], numbers[tested])


def _random(given: Given) -> Iterator[pd.DataFrame]:
    numbers = given.configurations[["configuration"]]
    for seed in range(given.seeds):
        shuffled = numbers.iloc[np.random.default_rng(seed).permutation(len(numbers))]
        yield _roles(seed, shuffled, int(0.7 * len(numbers)), max(1, int(0.2 * len(numbers))))


def _lowest(column: str, given: Given) -> Iterator[pd.DataFrame]:
    usable = varying(given.configurations, column)
    values = usable[column]
    lowest = values.where(values > 0).groupby(sites_of(usable)).transform("min")
    for seed in range(given.seeds):
        yield _hold_out_where(seed, usable, values == lowest)


def _each(column: str, given: Given) -> Iterator[pd.DataFrame]:
    usable = varying(given.configurations, column)
    distinct = np.unique(usable[column])
    for fold, held in enumerate(np.array_split(distinct, min(len(distinct), MOST_RULE_FOLDS))):
        yield _hold_out_where(fold, usable, usable[column].isin(held))


def _unseen_product(given: Given) -> Iterator[pd.DataFrame]:
    product = _products(given.configurations)
    fold_of = np.random.default_rng(0).permutation(product.max() + 1)[product] % PRODUCT_FOLDS
    for fold in np.unique(fold_of):
        yield _hold_out_where(int(fold), given.configurations, fold_of == fold)


def _unseen_category(given: Given) -> Iterator[pd.DataFrame]:
    """Within the site that has the most products, since another site is a shift of its own."""
    if given.embeddings is None:
        raise Unsupported("it needs the products' embeddings")
    sites = sites_of(given.configurations)
    usable = given.configurations[sites == given.configurations["product"].groupby(sites).nunique().idxmax()]
    product = _products(usable)
    category = categories_of(given.embeddings.loc[usable["product"].groupby(product).first()].to_numpy())[product]
    for fold in np.unique(category):
        yield _hold_out_where(int(fold), usable, category == fold)


def _time(given: Given) -> Iterator[pd.DataFrame]:
    yield _hold_out(0, *_sides(_ordered(given)))


def _schedules(refitted: bool, given: Given) -> Iterator[pd.DataFrame]:
    """The test period of `time`, a schedule at a time."""
    auctions = _ordered(given)
    numbers, first = auctions[["configuration"]].drop_duplicates(), cutoff_of(auctions)
    for fold, span in enumerate(schedules_of(auctions)):
        cutoff = {column: span[column] for column in first} if refitted else first
        known, test = _with_auctions(numbers.assign(**cutoff), auctions), numbers.assign(**span)
        if len(test := _with_auctions(test, auctions, later=True)):
            yield _hold_out(0, known, test).assign(seed=fold)


def between_sites(sources: list[str], target: str, given: Given) -> Iterator[pd.DataFrame]:
    """Some sites' known auctions, against another's test period. A site with no order is taken whole."""
    auctions = _sites(given.configurations, given.auctions)
    known, test = pd.concat([_sides(auctions[site])[0] for site in sources]), _sides(auctions[target])[1]
    for seed in range(given.seeds):
        yield _hold_out(seed, known, test)


def by_mask(name: str, function: Callable[..., Any], given: Given) -> Iterator[pd.DataFrame]:
    configurations = given.configurations.reset_index(drop=True)
    for seed in range(given.seeds):
        answer = call_with(function, configurations.copy(), seed=seed, embeddings=given.embeddings)
        is_shuffled = isinstance(answer, pd.Series) and answer.index.sort_values().equals(configurations.index)
        tested = np.asarray(answer.sort_index() if is_shuffled else answer)
        if tested.dtype != bool or tested.shape != (len(configurations),):
            raise InputError(
                f"{name} must return True or False for each of the {len(configurations):,} configurations."
            )
        yield _hold_out_where(seed, configurations, tested)


def no_such_site(given: Given) -> Iterator[pd.DataFrame]:
    sites = [site or "unnamed" for site in sites_of(given.configurations).unique()]
    raise Unsupported(
        f"the history's sites are {', '.join(sites)}" if len(sites) > 1 else "the history has only one site"
    )


def _products(configurations: pd.DataFrame) -> np.ndarray:
    if not (product := product_codes(configurations)).any():
        raise Unsupported("every auction has the same product")
    return product


def _ordered(given: Given) -> pd.DataFrame:
    """The auctions of the sites in which they have an order."""
    if not (ordered := [own for own in _sites(given.configurations, given.auctions).values() if clock_of(own)]):
        raise Unsupported("the history has no dates or order that tell earlier auctions from later ones")
    return pd.concat(ordered)


def _sites(configurations: pd.DataFrame, auctions: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Each site's auctions."""
    groups = configurations.groupby(sites_of(configurations), sort=False)
    return {str(site): auctions_of(rows[["configuration"]], auctions) for site, rows in groups}


def _sides(auctions: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The configurations that have `auctions` before their cutoff, and those that have some from it on."""
    rows = auctions[["configuration"]].drop_duplicates().assign(**cutoff_of(auctions))
    return _with_auctions(rows, auctions), _with_auctions(rows, auctions, later=True)


def _with_auctions(rows: pd.DataFrame, auctions: pd.DataFrame, later: bool = False) -> pd.DataFrame:
    return rows[rows["configuration"].isin(auctions_of(rows, auctions, later)["configuration"])]


PROTOCOLS: dict[str, Protocol] = {
    "random": _random,
    UNSEEN_SITE: no_such_site,
    SITE_PAIRS: no_such_site,
    "lowest_increment": partial(_lowest, "bid_increment"),
    "lowest_fee": partial(_lowest, "bid_fee"),
    "increment_shift": partial(_lowest, "bid_increment"),
    "fee_shift": partial(_lowest, "bid_fee"),
    "unseen_product": _unseen_product,
    "unseen_category": _unseen_category,
    "unseen_increment": partial(_each, "bid_increment"),
    "unseen_fee": partial(_each, "bid_fee"),
    "time": _time,
    "schedules": partial(_schedules, False),
    "schedules_refitted": partial(_schedules, True),
}
