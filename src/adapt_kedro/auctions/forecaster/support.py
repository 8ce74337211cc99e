"""Listings as seen from a history: the covariates that they leave out, and whether they lie beyond it."""

import numpy as np
import pandas as pd

from adapt_kedro.auctions.forecaster.posterior import Posterior
from adapt_kedro.auctions.records import RULE, prize
from adapt_kedro.auctions.revenue import auction_format

ITEM = ["site", "product", "retail_price"]


def with_usual_covariates(listings: pd.DataFrame, posterior: Posterior) -> pd.DataFrame:
    """A covariate that a known item leaves out is taken to be the one that the item most often had."""
    ledger, filled = posterior.ledger, {}
    for name in (covariate.name for covariate in posterior.encoding.covariates):
        given = (
            listings[name] if name in listings else pd.Series(index=listings.index, dtype=ledger.listings[name].dtype)
        )
        if given.hasnans:
            auctions = pd.Series(posterior.precision).groupby(
                [ledger.listings[key] for key in [*ITEM, name]], dropna=False
            )
            usual = auctions.sum().sort_values(kind="stable").reset_index(name).iloc[:, [0]]
            usual = usual[~usual.index.duplicated(keep="last")]
            given = given.fillna(listings[ITEM].join(usual, on=ITEM)[name])
        filled[name] = given
    return listings.assign(**filled)


def is_extrapolation(listings: pd.DataFrame, posterior: Posterior) -> np.ndarray:
    known = posterior.ledger.listings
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
        outside |= covariate.is_unseen(listings[covariate.name])
    return outside
