"""Learning curves after a rule changes: how each way of adapting does as results under the new rule arrive."""

from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeInt

from adapt_kedro.auctions.embeddings import embeddings_from_table
from adapt_kedro.auctions.experiments.scores import score_configurations, score_splits
from adapt_kedro.auctions.experiments.splits import Split, build_splits
from adapt_kedro.auctions.experiments.tables import joined
from adapt_kedro.auctions.forecaster.learning import learn, learn_more
from adapt_kedro.auctions.forecaster.stack import Stack, mix
from adapt_kedro.auctions.records import RULE, History
from adapt_kedro.errors import InputError
from adapt_kedro.learning.options import Options
from adapt_kedro.learning.parallel import Compute, parallel_map

FIXED, NEW_ALONE, POOLED, MIXED, STACKED, UPDATE = METHODS = (
    "fixed",
    "new alone",
    "pooled",
    "mixed",
    "stacked",
    "update",
)


class RuleChange(Options):
    """The new rule is `column` = `new_value`; every other configuration is old."""

    # None is the fee, or the increment where there is only one fee.
    column: Literal["bid_fee", "bid_increment"] | None = None
    # None is the value that appeared last, or the lowest positive one in a history with no dates.
    new_value: float | None = None
    sizes: tuple[NonNegativeInt, ...] = Field((0, 4, 8, 16, 32, 64, 128), min_length=1)


def order_arrivals(
    configurations: pd.DataFrame, auctions: pd.DataFrame, change: RuleChange, seeds: int
) -> pd.DataFrame:
    """For each seed: the old configurations (`training`), the new ones that arrive (`validation`), and the rest."""
    usable = configurations[~configurations["mislabelled"]]
    column, value = _new_rule(usable, auctions, change)
    is_new = np.isclose(usable[column], value, rtol=0, atol=1e-9)
    if is_new.all() or not is_new.any():
        found = ", ".join(f"{number:g}" for number in np.unique(usable[column])[:20])
        raise InputError(
            f"rule_change needs configurations with and without {column} = {value:g}. The history has {found}."
        )
    old, new = usable.loc[~is_new, "configuration"], usable.loc[is_new, "configuration"]
    # At least half of the new configurations are held out, the same ones at every size.
    arriving = max((size for size in change.sizes if size <= len(new) // 2), default=0)
    role = np.repeat(["training", "validation", "test"], [len(old), arriving, len(new) - arriving])
    labels = {"data": usable["data"].iloc[0], "protocol": f"{column} = {value:g}"}
    return joined(
        pd.DataFrame(
            {
                **labels,
                "seed": seed,
                "configuration": np.append(old, np.random.default_rng(seed).permutation(new)),
                "role": role,
            }
        )
        for seed in range(seeds)
    ).assign(cutoff=pd.NaT)


def learning_curves(
    configurations: pd.DataFrame,
    auctions: pd.DataFrame,
    arrivals: pd.DataFrame,
    embeddings: pd.DataFrame,
    change: RuleChange,
    compute: Compute,
) -> pd.DataFrame:
    """Scores on the held-out configurations, for each seed, method and number of new configurations `seen`."""
    vectors, arriving = embeddings_from_table(embeddings), arrivals[arrivals["role"] == "validation"]
    tasks = [
        (split, arriving.loc[arriving["seed"] == split.seed, "configuration"].to_numpy(), change.sizes, vectors)
        for split in build_splits(arrivals, configurations, auctions)
    ]
    return joined(parallel_map(_curve, tasks, compute, "Learning curves"))


def _curve(split: Split, order: np.ndarray, sizes: tuple[int, ...], embeddings: pd.DataFrame) -> pd.DataFrame:
    def take(numbers: np.ndarray) -> History:
        return split.known.take(split.known.configurations.index.get_indexer(numbers))

    fixed, tables = learn(split.training, embeddings, split.seed), []
    for size in sorted({0, *(size for size in sizes if size <= len(order))}):
        if size:
            pooled = take(np.append(split.training.configurations.index, order[:size]))
            models = _adapt(fixed, take(order[:size]), pooled, embeddings, split.seed)
        else:
            models = dict.fromkeys(METHODS, fixed) | {NEW_ALONE: learn(None, embeddings, split.seed)}
        for method, model in models.items():
            scores = score_configurations(model.predict(split.test.configurations, embeddings), split.test)
            tables.append(score_splits(split.label(scores, method)).assign(seen=size))
    return joined(tables)


def _adapt(fixed: Stack, new: History, pooled: History, embeddings: pd.DataFrame, seed: int) -> dict[str, Stack]:
    alone = learn(new, embeddings, seed)
    assert fixed.latest is not None and alone.latest is not None  # noqa: PT018 (both were given a history)
    return {
        FIXED: fixed,
        NEW_ALONE: alone,
        POOLED: learn(pooled, embeddings, seed),
        MIXED: Stack.alone(mix(fixed.latest, new, embeddings, seed)),
        STACKED: Stack.weighed([fixed.latest], alone.latest, new, prior=[1.0, 1.0]),
        UPDATE: learn_more(fixed, new, embeddings, seed),
    }


def _new_rule(configurations: pd.DataFrame, auctions: pd.DataFrame, change: RuleChange) -> tuple[str, float]:
    varied = [name for name in RULE if configurations[name].nunique() > 1]
    column = change.column or (varied or RULE)[0]
    values = configurations.set_index("configuration")[column]
    if change.new_value is not None:
        return column, change.new_value
    if "date" in auctions and auctions["date"].notna().any():
        return column, float(auctions["date"].groupby(auctions["configuration"].map(values)).min().idxmax())
    return column, float(values[values > 0].min() if values.any() else 0)
