"""Which rows a network stops early on, and what each row counts for."""

import numpy as np
import pandas as pd

from adapt_kedro.auctions.records import sites_of

# The fewest configurations that leave a network two to train on and one to stop on.
FEWEST_TO_FIT = 3


def training_first(size: int, seed: int) -> tuple[np.ndarray, int]:
    """The rows in a random order, and how many of them train. The rest validate, in the paper's ratio of 7 to 2."""
    return np.random.default_rng(seed).permutation(size), round(size * 7 / 9)


def counts_auctions(configurations: pd.DataFrame, auctions: pd.DataFrame) -> bool:
    """Whether every auction counts equally in a loss or a score, or else every configuration, as in the paper.

    Auctions in an order are a site's whole trade, in which most configurations have only a few. Auctions with no order,
    as Swoopo's are published, are a sample of each configuration.
    """
    clocks = auctions.filter(["date", "sequence"])
    site = auctions["configuration"].map(sites_of(configurations).set_axis(configurations["configuration"]))
    return bool((clocks.groupby(site).nunique() > 1).any(axis=1).all()) if len(clocks.columns) else False
