"""Forecasts of revenue against what the auctions took: by stretch, by item and in all."""

import numpy as np
import pandas as pd

from adapt_kedro.auctions.decisions.recent_average import ITEM, LAST
from adapt_kedro.auctions.revenue import LEVELS

OURS, BASELINE = "ADAPT+", f"last-{LAST} average"


def pinball_loss(forecasts: pd.DataFrame) -> pd.Series:
    """The mean over the quantiles q, at levels τ, of max(τ·(y − q), (τ − 1)·(y − q)), where y is the revenue."""
    levels = np.array(list(LEVELS.values()))
    miss = forecasts[["revenue"]].to_numpy() - forecasts[[f"revenue_{name}" for name in LEVELS]].to_numpy()
    return pd.Series(np.maximum(levels * miss, (levels - 1) * miss).mean(1), forecasts.index)


def is_covered(table: pd.DataFrame) -> pd.Series:
    return table["revenue"].round(6).between(table["revenue_p10"].round(6), table["revenue_p90"].round(6))


def by_stretch(forecasts: pd.DataFrame, ranges: pd.DataFrame) -> pd.DataFrame:
    """`ranges` has the `revenue_p10` and `revenue_p90` of each `method` and `stretch` that has any."""
    when = "date" if "date" in forecasts and forecasts["date"].notna().all() else "auction"
    table = forecasts.assign(running=~forecasts["finished"]).groupby(["method", "stretch"], sort=False)
    table = table.agg(
        first=(when, "min"),
        last=(when, "max"),
        auctions=("revenue", "size"),
        running=("running", "sum"),
        revenue=("revenue", "sum"),
        revenue_mean=("revenue_mean", "sum"),
    )
    table = table.reset_index().merge(ranges, how="left")
    return table.assign(covered=is_covered(table).astype("boolean").mask(table["revenue_p10"].isna()))


def by_item(forecasts: pd.DataFrame) -> pd.DataFrame:
    """For each method, the worst-missed items first."""
    table = forecasts.groupby(["method", *forecasts.columns.intersection(ITEM)], sort=False)
    table = table.agg(auctions=("revenue", "size"), revenue=("revenue", "sum"), revenue_mean=("revenue_mean", "sum"))
    table = table.reset_index().assign(miss=lambda items: items["revenue_mean"] - items["revenue"])
    order = np.lexsort((-table["miss"].abs(), pd.factorize(table["method"])[0]))
    return table.iloc[order].reset_index(drop=True)


def summarise(forecasts: pd.DataFrame, stretches: pd.DataFrame) -> pd.DataFrame:
    """A row for each method. A pinball loss's `_error` is the standard error of its difference from ours."""
    loss = pinball_loss(forecasts)
    relative = loss / forecasts["retail_price"]
    each = pd.DataFrame(
        {
            "mean_absolute_error": (forecasts["revenue_mean"] - forecasts["revenue"]).abs(),
            "coverage": is_covered(forecasts),
            "pinball": loss,
            "relative_pinball": relative,
        }
    )
    totals = stretches.assign(error=(stretches["revenue_mean"] / stretches["revenue"] - 1).abs())
    totals = totals.groupby("method", sort=False)
    table = totals[["auctions", "running", "revenue", "revenue_mean"]].sum()
    table = table.assign(
        stretches=totals.size(),
        stretches_covered=totals["covered"].sum(min_count=1),
        stretch_error=totals["error"].mean(),
    )
    losses = each[["pinball", "relative_pinball"]]
    is_ours = forecasts["method"] == OURS
    ours = losses[is_ours].set_axis(forecasts["auction"][is_ours]).loc[forecasts["auction"]].to_numpy()
    errors = (losses - ours).groupby(forecasts["method"]).sem().add_suffix("_error")
    return table.join([each.groupby(forecasts["method"]).mean(), errors]).reset_index()
