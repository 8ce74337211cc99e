"""How a model did on auctions that it had not seen, and where the market has moved away from it."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from adapt_kedro.auctions.books.identity import distinct_rows
from adapt_kedro.auctions.decisions.batch import Batch
from adapt_kedro.auctions.decisions.totals import batch_total
from adapt_kedro.auctions.forecaster.forecast import Forecast
from adapt_kedro.auctions.forecaster.model import Forecaster
from adapt_kedro.auctions.records import CONFIGURATION, RULE, income_per_bid
from adapt_kedro.auctions.revenue import mean_revenue, revenue_of

MARKET = "whole market"
LONGER, SHORTER, UNCHANGED = "longer", "shorter", "no clear change"
# The chance of a false alarm about the whole market, and the same again about any of its parts.
FALSE_ALARM = 0.025
# An auction is followed up to this cumulative hazard, which 99% never reach, so that no single one raises an alarm.
FOLLOWED = 4.6
FEWEST_AUCTIONS, MOST_GROUPS, MOST_VALUES = 10, 100, 12
DRAWS, MOST_DRAWN = 100, 2000
# Fewer new auctions than this are not taken for all that the site ran.
FEWEST_IN_A_SCHEDULE = 30
PRICE_EDGES = [0, 10, 30, 100, 300, 1000, 3000, np.inf]
GROUP_COLUMNS = {
    **dict.fromkeys(["by", "group"], str),
    "auctions": int,
    **dict.fromkeys(
        ["revenue_forecast", "revenue_actual", "revenue_to_come", "revenue_forecast_now", "surprise"], float
    ),
    "finding": str,
}


class Review(NamedTuple):
    total: dict[str, float] | None
    """The `auctions`, how many are still `running`, and their revenue: mean, p10, p90, actual and to_come."""
    groups: pd.DataFrame
    """The whole market, and then its parts by falling surprise."""

    @classmethod
    def of_nothing(cls) -> "Review":
        return cls(None, pd.DataFrame(columns=list(GROUP_COLUMNS)).astype(GROUP_COLUMNS))


def review(model: Forecaster, auctions: pd.DataFrame, successor: Forecaster) -> Review:
    """`auctions` are checked ones that are new to `model`, and that its `successor` has learned from.

    The actual revenue is money taken: all of a closed auction's, and the income from a running one's bids so far.
    """
    if auctions.empty:
        return Review.of_nothing()
    auctions = auctions.assign(income_per_bid=income_per_bid(auctions))
    columns = [*CONFIGURATION, "site", *model.ledger.covariates, "income_per_bid"]
    row, distinct = distinct_rows(auctions.filter(columns))
    day, days = _period(model, auctions)
    batch = Batch.of(model, distinct.assign(quantity=np.bincount(row)), days=days, day=day)
    terms, forecast = batch.terms, batch.forecast.take(batch.row)

    bids, running = auctions["duration"].to_numpy(float), ~auctions["finished"].to_numpy()
    taken = np.where(running, bids * auctions["income_per_bid"], revenue_of(auctions, bids))
    to_come = np.zeros(len(bids))
    if running.any():
        live = batch.dated.iloc[row[running]].assign(bids_so_far=bids[running], quantity=0)
        to_come[running] = _mean_revenue(live, model.predict(live)) - taken[running]
    # A finished auction ended at some moment within its last round. One with no bid says nothing of the hazard.
    hazard = forecast.distinct.cumulative(forecast.row[row], np.where(running, bids - 1, bids - 0.5).clip(min=0))
    sums = pd.DataFrame(
        {
            "auctions": terms["quantity"],
            "revenue_forecast": terms["quantity"] * _mean_revenue(terms, forecast),
            "revenue_actual": np.bincount(row, taken),
            "revenue_to_come": np.bincount(row, to_come),
            "revenue_forecast_now": terms["quantity"] * _mean_revenue(terms, successor.predict(terms, days=days)),
            "endings": np.bincount(row, ~running & (bids > 0) & (hazard < FOLLOWED)),
            "expected": np.bincount(row, hazard.clip(max=FOLLOWED)),
        }
    )
    total = {
        "auctions": len(auctions),
        "running": int(running.sum()),
        **{name: value for name, value in batch_total(batch).items() if name.startswith("revenue")},
        "revenue_actual": float(taken.sum()),
        "revenue_to_come": float(to_come.sum()),
    }
    return Review(total, _groups(terms, model.ledger.covariates, forecast, sums))


def _period(model: Forecaster, auctions: pd.DataFrame) -> tuple[pd.Timestamp | None, float | None]:
    """The middle of the time that the auctions took, and its days, so that a flooded item is not taken for drift."""
    dates = auctions["date"].dropna() if "date" in auctions else pd.Series([], dtype="datetime64[us]")
    day = dates.median() if len(dates) else None
    if len(auctions) < FEWEST_IN_A_SCHEDULE:
        return day, None
    if model.weekly_auctions is None:
        return day, 7.0  # Only the items' shares count.
    if len(dates) < FEWEST_IN_A_SCHEDULE:
        return day, None
    # A mistyped year must not stretch it.
    first, last = dates.quantile([0.02, 0.98])
    days = (last - first) / pd.Timedelta(days=1)
    return day, days + 1 if (dates == dates.dt.floor("D")).all() else max(days / 0.96, 1)


def _mean_revenue(terms: pd.DataFrame, forecast: Forecast) -> np.ndarray:
    return mean_revenue(terms, forecast.mean(), 1 - forecast.no_bid_probability)


def _groups(listings: pd.DataFrame, covariates: list[str], forecast: Forecast, sums: pd.DataFrame) -> pd.DataFrame:
    """A group's `surprise` is in standard errors, and is positive where its auctions lasted longer than forecast.

    It sets the endings against the cumulative hazard, which they equal on average. The error is that of a Poisson
    count, widened by the model's own uncertainty about the group.
    """
    errors = _log_errors(forecast, sums["auctions"].to_numpy())
    tables = []
    for by, labels in _groupings(listings, covariates).items():
        table = sums.groupby(labels.to_numpy()).sum().nlargest(MOST_GROUPS, "auctions")
        weighted = errors.mul(sums["auctions"], axis=0).groupby(labels.to_numpy()).sum().loc[table.index]
        variance = weighted.div(table["auctions"], axis=0).var(axis=1)
        # The hazard that so many endings take is gamma distributed, so its cube root is close to normal.
        endings = table["endings"] + 0.5
        score = 3 * np.sqrt(endings) * (np.cbrt((table["expected"] + 0.5) / endings) - 1 + 1 / (9 * endings))
        table = table.assign(by=by, group=table.index, surprise=score / np.sqrt(1 + endings * variance))
        tables.append(table[(table["auctions"] >= FEWEST_AUCTIONS) | (by == MARKET)])
    groups = pd.concat(tables, ignore_index=True)
    is_part = groups["by"] != MARKET
    limit = -ndtri(FALSE_ALARM / 2 / np.where(is_part, max(is_part.sum(), 1), 1))
    groups["finding"] = np.select(
        [groups["surprise"] > limit, groups["surprise"] < -limit], [LONGER, SHORTER], UNCHANGED
    )
    order = np.lexsort((-groups["surprise"].abs(), is_part))
    return groups.iloc[order][list(GROUP_COLUMNS)].astype(GROUP_COLUMNS).reset_index(drop=True)


def _log_errors(forecast: Forecast, auctions: np.ndarray) -> pd.DataFrame:
    """Joint draws of the error in each listing's log mean. Beyond the commonest listings, one stands for several."""
    order = np.argsort(-auctions, kind="stable")
    drawn = np.log(forecast.take(order[:MOST_DRAWN]).sample_means(DRAWS, seed=0)).T
    rank, half = np.argsort(order), MOST_DRAWN // 2
    return pd.DataFrame(drawn[np.where(rank < MOST_DRAWN, rank, half + rank % half)])


def _groupings(listings: pd.DataFrame, covariates: list[str]) -> dict[str, pd.Series]:
    """The market, and each way of dividing it that gives several parts. A listing with no label is in no part."""
    bands = [f"{low:,} to {high:,}" for low, high in pairwise(PRICE_EDGES[:-1])]
    fee, increment = (listings[name].map("{:g}".format) for name in RULE)
    priced = listings["product"] + " at " + listings["retail_price"].map("{:,.10g}".format)
    several = listings.groupby("product")["retail_price"].transform("nunique") > 1
    ways = {
        "product": listings["product"],
        "product and price": priced.where(several),
        "retail price": pd.cut(listings["retail_price"], PRICE_EDGES, labels=[*bands, f"over {PRICE_EDGES[-2]:,}"]),
        "rule": "fee " + fee + ", increment " + increment,
    }
    for name, values in listings.filter(["site", *covariates]).items():
        if values.dtype.kind != "f":
            ways[str(name)] = values
        elif values.nunique() <= MOST_VALUES:
            ways[str(name)] = values.map("{:g}".format, na_action="ignore")
        else:
            quarters = values.groupby(pd.qcut(values, 4, duplicates="drop"), observed=True)
            low, high = (quarters.transform(end).map("{:g}".format, na_action="ignore") for end in ("min", "max"))
            ways[str(name)] = low + " to " + high
    ways = {by: labels.astype(object) for by, labels in ways.items()}
    parts = {by: labels for by, labels in ways.items() if labels.nunique() > 1}
    return {MARKET: pd.Series(MARKET, listings.index), **parts}
