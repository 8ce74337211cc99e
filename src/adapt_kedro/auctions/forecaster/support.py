"""Listings as seen from a history: the covariates that they leave out, and whether they lie beyond it."""

import numpy as np
import pandas as pd

from adapt_kedro.auctions.forecaster.features import Features
from adapt_kedro.auctions.forecaster.items import ITEM
from adapt_kedro.auctions.forecaster.ledger import Ledger, distinct_rows
from adapt_kedro.auctions.forecaster.posterior import Posterior
from adapt_kedro.auctions.forecaster.process import in_chunks
from adapt_kedro.auctions.records import RULE, prize
from adapt_kedro.auctions.revenue import auction_format

# This many of an item's latest auctions show its usual covariates, and that many evenly picked ones stand for them.
LATEST, PICKS = 200, 16
PRODUCTS_TOGETHER = 2**24


def with_usual_covariates(listings: pd.DataFrame, ledger: Ledger) -> tuple[np.ndarray, np.ndarray, pd.DataFrame]:
    """Variants of the listings, in which a known item has the values that it lately had for the covariates left out.

    Returns each variant's position in `listings`, its share of that listing, and the variants. A listing's likeliest
    comes first. Where the history itself has gaps in an item's covariate, it stays missing.
    """
    names, known = ledger.covariates, ledger.configurations
    lacking = {name: pd.Series(index=listings.index, dtype=known[name].dtype) for name in names if name not in listings}
    listings = listings.assign(**lacking).reset_index(drop=True)
    incomplete = listings[names].isna().any(axis=1)
    if not incomplete.any() or known.empty:
        return np.arange(len(listings)), np.ones(len(listings)), listings
    item = distinct_rows(pd.concat([known[ITEM], listings[ITEM]], ignore_index=True))[0]
    asked = pd.DataFrame({"item": np.where(incomplete, item[len(known) :], -1), "owner": listings.index})
    picks = asked.merge(_picks(ledger, item[: len(known)], asked["item"]), "left", "item")
    usual = known[names].mask(known[names].isna().groupby(item[: len(known)]).transform("any"))
    variants = listings.iloc[picks["owner"]].reset_index(drop=True)
    picked = usual.reindex(picks["configuration"]).reset_index(drop=True)
    variants = variants.assign(
        **{name: variants[name].astype(picked[name].dtype).fillna(picked[name]) for name in names}
    )
    variant = distinct_rows(pd.concat([picks["owner"], variants[names]], axis=1, ignore_index=True))[0]
    first, counts = np.unique(variant, return_index=True, return_counts=True)[1:]
    owner = picks["owner"].to_numpy()[first]
    order = np.lexsort((-counts, owner))
    return owner[order], (counts / np.bincount(owner, counts)[owner])[order], variants.iloc[first[order]]


def _picks(ledger: Ledger, item: np.ndarray, wanted: pd.Series) -> pd.DataFrame:
    """For each wanted `item`, the `configuration` at each of PICKS quantiles of its latest auctions' covariates."""
    rank = ledger.configurations.groupby(ledger.covariates, dropna=False).ngroup().to_numpy()
    auctions = ledger.auctions.assign(item=item[ledger.auctions["configuration"]])
    auctions = auctions[auctions["item"].isin(wanted)]
    in_time = auctions.sort_values(list(auctions.filter(["date", "batch", "sequence"])), na_position="first")
    # With no order, the last rows are no later than the others.
    latest = in_time.groupby("item").tail(LATEST) if {"date", "sequence"} & set(auctions) else auctions
    ordered = latest.iloc[np.lexsort((rank[latest["configuration"]], latest["item"]))]
    _, starts, sizes = np.unique(ordered["item"], return_index=True, return_counts=True)
    rows = starts[:, None] + ((np.arange(PICKS) + 0.5) / PICKS * sizes[:, None]).astype(int)
    return ordered[["item", "configuration"]].iloc[rows.ravel()]


def product_similarity(asked: Features, known: Features) -> np.ndarray:
    """The highest cosine between each listing's description and a known one."""
    ours, theirs = asked.products, known.products
    best = np.isin(ours.identity, theirs.identity).astype(float)
    unknown = np.flatnonzero(best == 0) if len(theirs.identity) else np.zeros(0, int)
    for rows in in_chunks(unknown, 1 + PRODUCTS_TOGETHER // max(len(theirs.identity), 1)):
        best[rows] = (ours.embedding[rows] @ theirs.embedding.T).max(1)
    return best[asked.product]


def is_extrapolation(listings: pd.DataFrame, posterior: Posterior) -> np.ndarray:
    known = posterior.ledger.configurations
    asked, seen = (table[RULE].assign(prize=prize(table)) for table in (listings, known))
    # No increment at all is a different kind of auction, so it does not vouch for the smallest ones.
    for table in (asked, seen):
        table["positive_increment"] = table["bid_increment"].where(table["bid_increment"] > 0)
    by_site = seen.groupby(known["site"])
    lowest, highest = (bounds.reindex(listings["site"]).to_numpy(float) for bounds in (by_site.min(), by_site.max()))
    values = asked.to_numpy(float)
    outside = ~(((values >= lowest) & (values <= highest)) | np.isnan(values)).all(1)
    ours, theirs = (pd.MultiIndex.from_arrays([table["site"], auction_format(table)]) for table in (listings, known))
    outside |= ~ours.isin(theirs)
    for covariate in posterior.encoding.covariates:
        if covariate.name in listings:
            outside |= covariate.is_unseen(listings[covariate.name])
    return outside
