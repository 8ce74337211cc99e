"""Auctions so long that their number of bids is more likely a slip than a fact: one rule names and censors them."""

import numpy as np
import pandas as pd

from adapt_kedro.auctions.records import CONFIGURATION, sites_of, theory_bids

# Lengths are in theory's time, in which 1 is as many bids as bring in the prize once.
ALWAYS_POSSIBLE, NEVER_POSSIBLE = 30.0, 1_000.0
# Nor is one a slip if this many, and this share, of its configuration's auctions are as long.
CREDIBLE_COUNT, CREDIBLE_SHARE = 3, 0.1


def credible_time(time: np.ndarray, configuration: np.ndarray, site: np.ndarray) -> np.ndarray:
    """`time`, with each auction that is far beyond its site's tail cut to the site's 0.9 quantile.

    The limit follows the tail's own weight: it is 25 means for exponential durations, and 3.8 standard deviations of
    their log for log-normal ones.
    """
    credible = time.copy()
    for code in np.unique(site[time > ALWAYS_POSSIBLE]):
        own = (site == code) & (time > 0)
        median, usual = np.quantile(time[own], [0.5, 0.9], method="lower")
        beyond = own & (time > np.clip(usual * (usual / median) ** 2, ALWAYS_POSSIBLE, NEVER_POSSIBLE))
        enough = np.maximum(CREDIBLE_COUNT, CREDIBLE_SHARE * np.bincount(configuration))
        repeated = np.bincount(configuration, beyond) >= enough
        credible[beyond & ~repeated[configuration]] = min(usual, ALWAYS_POSSIBLE)
    return credible


def is_impossibly_long(auctions: pd.DataFrame) -> np.ndarray:
    time = auctions["duration"].to_numpy() / theory_bids(auctions)
    if not (time > ALWAYS_POSSIBLE).any():
        return np.zeros(len(time), bool)
    configuration = auctions.groupby(list(auctions.columns.intersection(["site", *CONFIGURATION]))).ngroup()
    return credible_time(time, configuration.to_numpy(), pd.factorize(sites_of(auctions))[0]) < time


def name_too_long(auctions: pd.DataFrame, source: str, rows: np.ndarray) -> pd.DataFrame:
    """The `file`, `row` and `reason` of each of these impossibly long `auctions`."""
    times = auctions["duration"].to_numpy() / theory_bids(auctions)
    reasons = [
        f"{bids:,} bids on {product!r} would bring in {time:,.0f} times its worth"
        for bids, product, time in zip(auctions["duration"], auctions["product"], times, strict=True)
    ]
    return pd.DataFrame({"file": source, "row": rows, "reason": reasons}).astype({"file": "str", "reason": "str"})


def describe_too_long(named: pd.DataFrame, most: int = 10) -> str:
    lines = [f"row {row}: {reason}" for row, reason in zip(named["row"][:most], named["reason"], strict=False)]
    more = [f"and {len(named) - most:,} more"] if len(named) > most else []
    count = "1 impossibly long auction" if len(named) == 1 else f"{len(named):,} impossibly long auctions"
    return "\n  ".join([f"{named['file'].iloc[0]} has {count}. Check the bids:", *lines, *more])
