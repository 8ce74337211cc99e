"""Differences between methods, with intervals that resample whole products or periods, and seeds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from adapt_kedro.auctions.experiments.methods import TRUTH
from adapt_kedro.auctions.experiments.protocols import FOLDED, product_codes
from adapt_kedro.auctions.experiments.scores import KEYS, pool_scores, score_splits

DRAWS = 2000
# More products than this are resampled in as many groups.
MOST_BLOCKS = 1000
SUMMARY = [
    *("data", "protocol", "method", "nll", "nll_sd", "kl", "crps", "floor_share", "gain", "gain_low", "gain_high"),
    *("rival", "lead", "lead_low", "lead_high", "bids_ratio", "resampled", "mislabelled_share"),
]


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
    """Each row's `block`: its period where a protocol tests on several, and otherwise its product."""
    periodic = by_period[by_period.groupby("protocol")["period"].transform("nunique") > 1]
    periods = periodic.rename(columns={"period": "block", "auctions": "weight"}).assign(resampled="periods")
    rest = by_configuration[~by_configuration["protocol"].isin(periodic["protocol"].unique())]
    product = pd.Series(product_codes(configurations) % MOST_BLOCKS, configurations["configuration"])
    products = rest.assign(block=rest["configuration"].map(product), resampled="products")
    return pd.concat([table for table in (products, periods) if len(table)] or [products], ignore_index=True)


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
    columns = ["protocol", "method", *SUMMARY[SUMMARY.index("gain") : SUMMARY.index("bids_ratio")], "resampled"]
    return table.merge(pd.DataFrame(compared, columns=columns), how="left")[SUMMARY]
