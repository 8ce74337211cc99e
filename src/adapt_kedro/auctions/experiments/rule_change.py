"""Learning curves after a rule changes: how each way of adapting does as results under the new rule arrive."""

from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeInt

from adapt_kedro.auctions.embeddings import embeddings_from_table
from adapt_kedro.auctions.experiments.scores import score_configurations, score_splits
from adapt_kedro.auctions.experiments.splits import Split, build_splits
from adapt_kedro.auctions.experiments.tables import joined
from adapt_kedro.auctions.forecaster.model import Forecaster
from adapt_kedro.auctions.records import RULE
from adapt_kedro.errors import InputError
from adapt_kedro.learning.options import Options
from adapt_kedro.learning.parallel import Compute, parallel_map

FIXED, NEW_ALONE, POOLED, UPDATE = METHODS = ("fixed", "new alone", "pooled", "update")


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
    def fit(history: pd.DataFrame) -> Forecaster:
        return Forecaster(split.seed).fit(history, embeddings)

    old = split.training.to_records()
    fixed, tables = fit(old), []
    for size in sorted({0, *(size for size in sizes if size <= len(order))}):
        new = split.known.take(split.known.configurations.index.get_indexer(order[:size])).to_records()
        models = fixed, fit(new), fit(pd.concat([old, new])), fixed.update(new, embeddings)
        for method, model in zip(METHODS, models, strict=True):
            scores = score_configurations(model.predict(split.test.configurations, embeddings).hazards, split.test)
            tables.append(score_splits(split.label(scores, method)).assign(seen=size))
    return joined(tables)


def _new_rule(configurations: pd.DataFrame, auctions: pd.DataFrame, change: RuleChange) -> tuple[str, float]:
    varied = [name for name in RULE if configurations[name].nunique() > 1]
    column = change.column or (varied or RULE)[0]
    values = configurations.set_index("configuration")[column]
    if change.new_value is not None:
        return column, change.new_value
    if "date" in auctions and auctions["date"].notna().any():
        return column, float(auctions["date"].groupby(auctions["configuration"].map(values)).min().idxmax())
    return column, float(values[values > 0].min() if values.any() else 0)
