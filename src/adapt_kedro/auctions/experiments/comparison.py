"""Differences between methods, with intervals that resample whole products or periods, and seeds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from adapt_kedro.auctions.experiments.methods import TRUTH, is_peer
from adapt_kedro.auctions.experiments.protocols import FOLDED, product_codes
from adapt_kedro.auctions.experiments.scores import KEYS, pool_scores, score_splits
from adapt_kedro.auctions.records import CONFIGURATION

DRAWS = 2000
# More products than this are resampled in as many groups.
MOST_BLOCKS = 1000
# These protocols' folds are what is resampled, under these names.
RESAMPLED_FOLDS = {"unseen_category": "categories", "schedules": "schedules"}
# An item's total in a schedule is scored if it has this many auctions.
FEWEST_FOR_A_TOTAL = 20
COMPARED = ["gain", "gain_low", "gain_high", "rival", "lead", "lead_low", "lead_high"]
SUMMARY = [
    *("protocol", "method", "nll", "nll_sd", "kl", "crps", "floor_share", *COMPARED),
    *("bids_ratio", "item_error", "resampled", "mislabelled_share", "peer", "data"),
]
DIFFERENCES = ["nll_first", "nll_second", "difference", "low", "high", "resampled"]


class Lead(NamedTuple):
    """How much lower one NLL is than another, with a 95% interval. It has no ends if there is only one block."""

    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Resampled:
    """Each method's NLL under one protocol, as observed and in each draw of a cluster bootstrap."""

    nll: pd.Series
    draws: pd.DataFrame
    blocks: int

    @classmethod
    def of(cls, rows: pd.DataFrame) -> Self:
        """`rows` are one protocol's, from `block_scores`."""
        (seed, seeds), (block, blocks), (method, methods) = (
            pd.factorize(rows[name]) for name in ("seed", "block", "method")
        )
        sums = np.zeros((len(blocks), len(seeds), len(methods), 2))
        np.add.at(sums, (block, seed, method), np.column_stack([rows["nll"] * rows["weight"], rows["weight"]]))
        generator = np.random.default_rng(0)
        by_block, by_seed = (generator.multinomial(n, np.full(n, 1 / n), DRAWS) for n in sums.shape[:2])
        if rows["protocol"].iloc[0].startswith(FOLDED):
            by_seed = np.ones_like(by_seed)
        drawn = np.einsum("ds,dsmk->kdm", by_seed, np.tensordot(by_block.astype(float), sums, 1))
        loss, weight = sums.sum((0, 1)).T
        draws = pd.DataFrame(drawn[0] / np.where(drawn[1] > 0, drawn[1], np.nan), columns=methods)
        return cls(pd.Series(loss / weight, methods), draws, len(blocks))

    def lead(self, better: Sequence[str], worse: Sequence[str]) -> Lead:
        """Of the mean of the methods `better` over that of `worse`. Student's t allows for there being few blocks."""
        mean = float(self.nll[list(worse)].mean() - self.nll[list(better)].mean())
        if self.blocks < 2:
            return Lead(mean, np.nan, np.nan)
        spread = (self.draws[list(worse)].mean(axis=1) - self.draws[list(better)].mean(axis=1)).std()
        margin = float(stdtrit(self.blocks - 1, 0.975) * spread * np.sqrt(self.blocks / (self.blocks - 1)))
        return Lead(mean, mean - margin, mean + margin)


def block_scores(configurations: pd.DataFrame, by_configuration: pd.DataFrame, by_period: pd.DataFrame) -> pd.DataFrame:
    """Each row's `block`: its category or schedule, or its period where a test has several, or else its product."""
    product = pd.Series(product_codes(configurations) % MOST_BLOCKS, configurations["configuration"])
    tables = []
    for protocol, rows in by_configuration.groupby("protocol", sort=False):
        periods = by_period[by_period["protocol"] == protocol]
        folds = next((name for start, name in RESAMPLED_FOLDS.items() if str(protocol).startswith(start)), None)
        if folds:
            tables.append(rows.assign(block=rows["seed"], resampled=folds))
        elif periods["period"].nunique() > 1:
            tables.append(periods.rename(columns={"period": "block", "auctions": "weight"}).assign(resampled="periods"))
        else:
            tables.append(rows.assign(block=rows["configuration"].map(product), resampled="products"))
    return pd.concat(tables, ignore_index=True)


def summarise(configurations: pd.DataFrame, by_configuration: pd.DataFrame, by_period: pd.DataFrame) -> pd.DataFrame:
    """Each method's pooled scores, its `gain` over GT1, and its `lead` over its `rival`: the best of the others."""
    if by_configuration.empty:
        return pd.DataFrame(columns=SUMMARY)
    keys, scores = [key for key in KEYS if key != "seed"], score_splits(by_configuration)
    table = pool_scores(scores, keys).eval("bids_ratio = forecast_bids / mean_bids")
    table["nll_sd"] = scores.groupby(keys, sort=False)["nll"].std().to_numpy()
    mislabelled = by_configuration["configuration"].map(configurations.set_index("configuration")["mislabelled"])
    table["mislabelled_share"] = table["protocol"].map(mislabelled.groupby(by_configuration["protocol"]).mean())
    compared = []
    for protocol, rows in block_scores(configurations, by_configuration, by_period).groupby("protocol"):
        resampled = Resampled.of(rows)
        for method in resampled.nll.index:
            others = resampled.nll.drop([method, TRUTH], errors="ignore")
            rival = others.idxmin() if len(others) else method
            gain, lead = (resampled.lead([method], [other]) for other in ("GT1", rival))
            compared.append((protocol, method, *gain, rival, *lead, rows["resampled"].iloc[0]))
    table = table.merge(pd.DataFrame(compared, columns=["protocol", "method", *COMPARED, "resampled"]), how="left")
    table = table.merge(item_errors(configurations, by_configuration), how="left")
    return table.assign(peer=table["method"].map(is_peer))[SUMMARY]


def item_errors(configurations: pd.DataFrame, by_configuration: pd.DataFrame) -> pd.DataFrame:
    """On schedules: Σ|forecast − actual| / Σ actual, over each item's total of bids in each schedule."""
    items = configurations.filter(["configuration", "site", "product", "retail_price"])
    rows = by_configuration[by_configuration["protocol"].str.startswith("schedules")].merge(items)
    rows = rows.assign(forecast=rows["forecast_bids"] * rows["auctions"], actual=rows["mean_bids"] * rows["auctions"])
    totals = rows.groupby(["protocol", "method", "seed", *items.columns[1:]])[["auctions", "forecast", "actual"]].sum()
    totals = totals[totals["auctions"] >= FEWEST_FOR_A_TOTAL]
    sums = totals.assign(error=(totals["forecast"] - totals["actual"]).abs()).groupby(["protocol", "method"]).sum()
    return (sums["error"] / sums["actual"]).rename("item_error").reset_index()


def compare_runs(first: Mapping[str, pd.DataFrame], second: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """For each protocol and method, the second run's NLL less the first's, with a paired 95% interval.

    Each run is its tables `configurations`, `configuration_scores` and any `period_scores`. Only the splits that tested
    the same auctions in both, and weighted them alike, are compared.
    """
    runs = {"first": first, "second": second}
    keys = ["protocol", "method", *(["seen"] if "seen" in first["configuration_scores"] else [])]
    alike = pd.merge(*(_tested(run, [*keys, "seed"]) for run in runs.values())).drop(columns="tested")

    def stacked(table: str) -> pd.DataFrame:
        return pd.concat([run[table].merge(alike).assign(run=name) for name, run in runs.items()], ignore_index=True)

    rows = []
    if len(alike):
        scores = stacked("configuration_scores").reindex(
            columns=[*keys, "seed", "configuration", "run", "nll", "weight"]
        )
        has_periods = all(len(run.get("period_scores", ())) for run in runs.values())
        periods = stacked("period_scores") if has_periods else pd.DataFrame(columns=["protocol", "period"])
        blocks = block_scores(first["configurations"], scores.fillna({"weight": 1.0}), periods)
        for labels, own in blocks.groupby(keys, sort=False):
            resampled = Resampled.of(own.assign(method=own["run"]))
            difference = resampled.lead(["first"], ["second"])
            rows.append((*labels, *resampled.nll[list(runs)], *difference, own["resampled"].iloc[0]))
    return pd.DataFrame(rows, columns=[*keys, *DIFFERENCES])


def _tested(run: Mapping[str, pd.DataFrame], keys: list[str]) -> pd.DataFrame:
    """For each of a run's splits and methods, a digest of what it was `tested` on."""
    scores = run["configuration_scores"].merge(run["configurations"][["configuration", *CONFIGURATION]])
    # NLL less KL is the entropy of the durations, which no method changes. Release 0.1.0 stored no weights.
    told = scores[["configuration", *CONFIGURATION, "auctions"]].assign(
        entropy=(scores["nll"] - scores["kl"]).astype(float).round(6).abs(), weight=scores.get("weight", 1.0)
    )
    digests = pd.util.hash_pandas_object(told, index=False).rename("tested")
    return digests.groupby([scores[key] for key in keys], sort=False).sum().reset_index()
