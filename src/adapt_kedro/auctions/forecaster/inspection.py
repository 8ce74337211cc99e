"""What a fit has learned, as tables."""

import numpy as np
import pandas as pd

from adapt_kedro.auctions.forecaster.items import ITEM, SUPPLIES
from adapt_kedro.auctions.forecaster.posterior import Posterior

LEVEL_COLUMNS = ["site", "date", "position", "level", "level_p10", "level_p90", "period_level"]
# The normal quantile at 0.9.
P90 = 1.2816


def level_table(posterior: Posterior) -> pd.DataFrame:
    """A period is at a mean `date`, or else at a `position` among the site's auctions. `period_level` has its noise."""
    tables = [
        pd.DataFrame(
            {
                "site": site,
                "date": pd.to_datetime(np.where(drift.dated, drift.clock, np.nan), unit="D").round("D"),
                "position": np.where(drift.dated, np.nan, drift.clock),
                "level": np.exp(drift.level),
                "level_p10": np.exp(drift.level - P90 * drift.level_error),
                "level_p90": np.exp(drift.level + P90 * drift.level_error),
                "period_level": np.exp(drift.stretch),
            }
        )
        for site, drift in zip(posterior.ledger.sites, posterior.drifts, strict=True)
    ]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=LEVEL_COLUMNS)


def item_table(posterior: Posterior) -> pd.DataFrame:
    """Supplies are in auctions a week, and `level` is a factor on the duration against the item's own average."""
    items = posterior.items.table[ITEM]
    record = posterior.items.of_listings(items, posterior.kernel.settings.supply)
    return pd.concat([items, record[[*SUPPLIES, "elasticity"]]], axis=1).assign(
        elasticity_error=np.hypot(record["site_elasticity_error"], record["item_elasticity_error"]),
        level=np.exp(record["level"]),
        no_bid_share=record["no_bid_share"],
    )


def variance_table(posterior: Posterior) -> pd.DataFrame:
    kernel = posterior.kernel
    terms = [
        " × ".join(
            kernel.covariates[term.covariate or 0].name if name == "covariate" else name for name in term.factors
        )
        for term in kernel.terms
    ]
    index = pd.MultiIndex.from_product([posterior.ledger.sites, [term or "constant" for term in terms]])
    table = pd.DataFrame(kernel.variances[:-1].transpose(0, 2, 1).reshape(-1, 2), index, ["level", "shape"])
    return table.rename_axis(["site", "term"]).reset_index()
