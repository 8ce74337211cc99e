"""Learning curves: how each way of adapting does as the results of a new rule, or of a new site, arrive."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeInt

from adapt_kedro.auctions.embeddings import embeddings_from_table
from adapt_kedro.auctions.experiments.adaptation import FIXED, METHODS, UPDATE, Adapter
from adapt_kedro.auctions.experiments.comparison import Resampled, block_scores
from adapt_kedro.auctions.experiments.protocols import ROLES, Unsupported, transfer_names, varying
from adapt_kedro.auctions.experiments.score_stage import PERIOD_SCORES, score_side
from adapt_kedro.auctions.experiments.splits import Side, Split, assign_roles, build_splits, roles_table, with_bids
from adapt_kedro.auctions.experiments.tables import joined
from adapt_kedro.auctions.experiments.timing import auctions_of, clock_of, cutoff_of
from adapt_kedro.auctions.forecaster.model import Forecaster
from adapt_kedro.auctions.forecaster.settings import ForecasterSettings
from adapt_kedro.auctions.records import RULE, covariates_of, sites_of, sound, untabulate
from adapt_kedro.errors import InputError
from adapt_kedro.learning.options import Options
from adapt_kedro.learning.parallel import Compute, parallel_map


class RuleChange(Options):
    """The new rule is `column` = `new_value`; every other configuration is old. Likewise for `new_site`."""

    # None is the fee, or the increment where there is only one fee.
    column: Literal["bid_fee", "bid_increment"] | None = None
    # None is the value that appeared last, or the lowest positive one in a history with no order.
    new_value: float | None = None
    # In configurations.
    sizes: tuple[NonNegativeInt, ...] = Field((0, 4, 8, 16, 32, 64, 128), min_length=1)
    # None is the site that appeared last, if there are several.
    new_site: str | int | None = None
    # In auctions.
    site_sizes: tuple[NonNegativeInt, ...] = Field((0, 10, 30, 100, 300, 1000, 3000), min_length=1)
    forecaster: ForecasterSettings = ForecasterSettings()


class Draw(NamedTuple):
    """One seed of a curve."""

    split: Split
    old: pd.DataFrame
    arrived: dict[int, pd.DataFrame]
    """The new rows of the table `auctions`, by how many are seen."""
    unit: str
    """What is counted as seen: configurations or auctions."""


def order_arrivals(
    configurations: pd.DataFrame, auctions: pd.DataFrame, change: RuleChange, seeds: int
) -> pd.DataFrame:
    """The roles behind each curve. A new site's are those of the protocol that holds it out."""
    configurations, auctions = with_bids(configurations, auctions)
    usable, tables = sound(configurations), []
    if (site := _new_site(usable, auctions, change)) is not None:
        tables.append(assign_roles([transfer_names(usable)[site]], configurations, auctions, seeds)[0])
    try:
        tables += _rule_roles(usable, auctions, change, seeds)
    except Unsupported as reason:
        if not sum(map(len, tables)) or change.column or change.new_value is not None:
            raise InputError(f"rule_change needs a second rule or a second site, but {reason}.") from None
    return roles_table(tables)


def learning_curves(
    configurations: pd.DataFrame,
    auctions: pd.DataFrame,
    roles: pd.DataFrame,
    embeddings: pd.DataFrame,
    change: RuleChange,
    compute: Compute,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Scores by configuration and by period, for each curve, seed, method and amount `seen` of what is new."""
    configurations, auctions = with_bids(configurations, auctions)
    vectors, draws = embeddings_from_table(embeddings), list(_draws(configurations, auctions, roles, change))
    old = {draw.split.protocol: draw.old for draw in draws}
    histories = [(history, vectors, change.forecaster) for history in old.values()]
    adapters = parallel_map(_adapter, histories, compute, "Old models")
    adapter_of = dict(zip(old, adapters, strict=True))
    tasks = [(adapter_of[draw.split.protocol], draw, configurations) for draw in draws]
    scored = [tables for curve in parallel_map(_curve, tasks, compute, "Learning curves") for tables in curve]
    by_configuration, by_period = zip(*scored, strict=True)
    return joined(by_configuration), joined(by_period, [*PERIOD_SCORES, "seen", "unit"])


def summarise_curves(
    configurations: pd.DataFrame, by_configuration: pd.DataFrame, by_period: pd.DataFrame
) -> pd.DataFrame:
    """Mean NLL by method and size, and its excess over fixed and over update, with 95% intervals."""
    keys, rows = ["data", "protocol", "unit", "seen"], []
    for labels, blocks in block_scores(configurations, by_configuration, by_period).groupby(keys):
        resampled = Resampled.of(blocks)
        for method in METHODS:
            leads = (*resampled.lead([FIXED], [method]), *resampled.lead([UPDATE], [method]))
            rows.append((*labels, method, resampled.nll[method], *leads))
    excess = [f"over_{other}{part}" for other in (FIXED, UPDATE) for part in ("", "_low", "_high")]
    table = pd.DataFrame(rows, columns=[*keys, "method", "nll", *excess])
    return table.sort_values("unit", kind="stable", ignore_index=True)[[*table.columns[1:], "data"]]


def _adapter(old: pd.DataFrame, embeddings: pd.DataFrame, settings: ForecasterSettings) -> Adapter:
    return Adapter(old, Forecaster(covariates=covariates_of(old), settings=settings).fit(old, embeddings), embeddings)


def _curve(adapter: Adapter, draw: Draw, configurations: pd.DataFrame) -> list[tuple[pd.DataFrame, ...]]:
    split, scored = draw.split, []
    for seen, new in draw.arrived.items():
        groups = new["configuration"].to_numpy() if draw.unit == "configurations" else np.arange(len(new))
        found = adapter.adapt(untabulate(configurations, new), groups, split.test.configurations, split.seed)
        for method, distribution in found.items():
            tables = score_side(distribution, split.future)
            scored.append(tuple(split.label(table.assign(seen=seen, unit=draw.unit), method) for table in tables))
    return scored


def _draws(
    configurations: pd.DataFrame, auctions: pd.DataFrame, roles: pd.DataFrame, change: RuleChange
) -> Iterator[Draw]:
    site_of = {name: site for site, name in transfer_names(sound(configurations)).items()}
    for split in build_splits(roles, configurations, auctions):
        if split.protocol in site_of:
            own = sound(configurations)[sites_of(sound(configurations)) == site_of[split.protocol]]
            yield _site_draw(split, own, auctions_of(own[["configuration"]], auctions), change.site_sizes)
            continue
        rows = roles[(roles["protocol"] == split.protocol) & (roles["seed"] == split.seed)]
        old, arriving = (rows[rows["role"] == role] for role in ROLES[:2])
        sizes = sorted({0, *(size for size in change.sizes if size <= len(arriving))})
        arrived = {size: auctions_of(arriving.head(size), auctions) for size in sizes}
        yield Draw(split, untabulate(configurations, auctions_of(old, auctions)), arrived, "configurations")


def _site_draw(split: Split, configurations: pd.DataFrame, auctions: pd.DataFrame, sizes: tuple[int, ...]) -> Draw:
    """Seed j gets the j-th stretch of each size, counting back from the test period. Unordered rows are shuffled."""
    clock = clock_of(auctions)
    timed = auctions if clock else auctions.assign(sequence=np.random.default_rng(0).permutation(len(auctions)))
    rows = configurations[["configuration"]].assign(**cutoff_of(timed))
    test = replace(Side.of(rows, configurations, timed, later=True), is_period=clock is not None)
    known = auctions.loc[auctions_of(rows, timed).sort_values(clock or "sequence", kind="stable").index]
    ends = {size: len(known) - split.seed * size for size in sorted({0, *sizes})}
    arrived = {size: known.iloc[end - size : end] for size, end in ends.items() if end >= size}
    return Draw(replace(split, future=test), split.past.history(), arrived, "auctions")


def _rule_roles(
    configurations: pd.DataFrame, auctions: pd.DataFrame, change: RuleChange, seeds: int
) -> list[pd.DataFrame]:
    """For each seed: the old configurations (`training`), the new ones that arrive (`validation`), and the rest."""
    has_fees = configurations["bid_fee"].groupby(sites_of(configurations)).nunique().max() > 1
    column = change.column or RULE[not has_fees]
    usable = varying(configurations, column)
    value = change.new_value
    if value is None:
        values = usable[column]
        value = _latest(usable, values, auctions)
        value = float(values[values > 0].min() if value is None else value)
    is_new = np.isclose(usable[column], value, rtol=0, atol=1e-9)
    if not is_new.any():
        found = ", ".join(f"{number:g}" for number in np.unique(usable[column])[:20])
        raise InputError(f"rule_change needs configurations with {column} = {value:g}. The history has {found}.")
    old, new = usable.loc[~is_new, "configuration"], usable.loc[is_new, "configuration"]
    # At least half of the new configurations are held out, the same ones at every size.
    arriving = max((size for size in change.sizes if size <= len(new) // 2), default=0)
    role = np.repeat(ROLES, [len(old), arriving, len(new) - arriving])
    labels = {"data": usable["data"].iloc[0], "protocol": f"{column} = {value:g}", "role": role}
    orders = (np.append(old, np.random.default_rng(seed).permutation(new)) for seed in range(seeds))
    return [pd.DataFrame({**labels, "seed": seed, "configuration": order}) for seed, order in enumerate(orders)]


def _new_site(configurations: pd.DataFrame, auctions: pd.DataFrame, change: RuleChange) -> str | None:
    sites = sites_of(configurations)
    if change.new_site is not None and (sites.nunique() < 2 or str(change.new_site) not in sites.unique()):
        found = ", ".join(sites.unique()[:20]) if sites.nunique() > 1 else "only one site"
        raise InputError(f"rule_change.new_site is {change.new_site}, but the history has {found}.")
    if sites.nunique() < 2:
        return None
    if change.new_site is not None:
        return str(change.new_site)
    latest = _latest(configurations, sites, auctions)
    return str(sites.unique()[-1] if latest is None else latest)


def _latest(configurations: pd.DataFrame, values: pd.Series, auctions: pd.DataFrame) -> Any:
    """The one of the configurations' `values` whose first auction is the latest, if time tells them apart."""
    own = auctions_of(configurations[["configuration"]], auctions)
    if (clock := clock_of(own)) is None:
        return None
    first = own[clock].groupby(own["configuration"].map(values.set_axis(configurations["configuration"]))).min()
    return first.idxmax() if first.nunique() > 1 else None
