"""Listings as seen from a history: the covariates that they leave out, and whether they lie beyond it."""

import numpy as np
import pandas as pd

from adapt_kedro.auctions.forecaster.posterior import Posterior
from adapt_kedro.auctions.records import RULE, prize
from adapt_kedro.auctions.revenue import auction_format

ITEM = ["site", "product", "retail_price"]


def with_usual_covariates(listings: pd.DataFrame, posterior: Posterior) -> pd.DataFrame:
    """A covariate that a known item leaves out is the one that it most often had, if it always had one."""
    filled = {}
    for name in (covariate.name for covariate in posterior.encoding.covariates):
        known = posterior.ledger.configurations[[*ITEM, name]]
        given = listings.get(name, pd.Series(index=listings.index, dtype=known[name].dtype))
        if given.hasnans:
            evidence = pd.Series(np.where(known[name].isna(), posterior.precision.sum() + 1, posterior.precision))
            commonest = (
                evidence.groupby([known[key] for key in known], dropna=False).transform("sum").argsort(kind="stable")
            )
            usual = known.iloc[commonest].drop_duplicates(ITEM, keep="last").set_index(ITEM)
            given = given.fillna(listings[ITEM].join(usual, on=ITEM)[name])
        filled[name] = given
    return listings.assign(**filled)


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
        outside |= covariate.is_unseen(listings[covariate.name])
    return outside
