"""How a model did on auctions that it had not seen, and where the market has moved away from it."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from adapt_kedro.auctions.decisions.terms import covariates_of
from adapt_kedro.auctions.decisions.totals import forecast_total
from adapt_kedro.auctions.forecaster.ledger import distinct_rows
from adapt_kedro.auctions.forecaster.model import Forecaster
from adapt_kedro.auctions.forecaster.repeats import count_unmarked_repeats
from adapt_kedro.auctions.records import CONFIGURATION, RULE
from adapt_kedro.auctions.revenue import per_bid

MARKET = "whole market"
LONGER, SHORTER, UNCHANGED = "longer", "shorter", "no clear change"
# The chance of a false alarm about the whole market, and the same again about any of its parts.
FALSE_ALARM = 0.025
# An auction is followed up to this cumulative hazard, which 99% never reach, so that no single one raises an alarm.
FOLLOWED = 4.6
FEWEST_AUCTIONS, MOST_GROUPS, MOST_VALUES = 10, 100, 12
DRAWS, MOST_LISTINGS = 100, 2000
PRICE_EDGES = [0, 10, 30, 100, 300, 1000, 3000, np.inf]
GROUP_COLUMNS = {
    **dict.fromkeys(["by", "group"], str),
    "auctions": int,
    **dict.fromkeys(["revenue_forecast", "revenue_actual", "surprise"], float),
    "finding": str,
}


class Review(NamedTuple):
    total: dict[str, float] | None
    """The `auctions`, how many are still `running`, and their revenue: mean, p10, p90 and actual."""
    groups: pd.DataFrame
    """The whole market, and then its parts by falling surprise."""

    @classmethod
    def of_nothing(cls) -> "Review":
        return cls(None, pd.DataFrame(columns=list(GROUP_COLUMNS)).astype(GROUP_COLUMNS))


def review(model: Forecaster, auctions: pd.DataFrame) -> Review:
    """`auctions` are checked ones. Those still running count with the bids that they are expected to reach."""
    if auctions.empty:
        return Review.of_nothing()
    row, listings = distinct_rows(auctions.filter([*CONFIGURATION, "site", *covariates_of(model)]))
    if "date" in auctions and auctions["date"].notna().any():
        listings["date"] = auctions["date"].median()
    quantity, forecast = np.bincount(row), model.predict(listings)
    bids, running = auctions["duration"].to_numpy(float), ~auctions["finished"].to_numpy()
    # A finished auction ended at some moment within its last round.
    hazard = forecast.distinct.cumulative(forecast.row[row], np.where(running, bids - 1, bids - 0.5))
    reached = bids.copy()
    if running.any():
        reached[running] = model.predict(listings.iloc[row[running]].assign(bids_so_far=bids[running])).mean()
    slope, fixed = per_bid(listings), quantity * listings["fixed_price"].to_numpy()
    sums = pd.DataFrame(
        {
            "auctions": quantity,
            "revenue_forecast": slope * quantity * forecast.mean() + fixed,
            "revenue_actual": slope * np.bincount(row, reached) + fixed,
            "endings": np.bincount(row, ~running & (hazard < FOLLOWED)),
            "expected": np.bincount(row, hazard.clip(max=FOLLOWED)),
        }
    )
    total = forecast_total(model, listings.assign(quantity=quantity)).iloc[0]
    figures = total[["revenue_mean", "revenue_p10", "revenue_p90"]].to_dict()
    counts = {"auctions": len(auctions), "running": int(running.sum())}
    return Review(
        {**counts, **figures, "revenue_actual": float(sums["revenue_actual"].sum())}, _groups(model, listings, sums)
    )


def with_unknown_ids(model: Forecaster, auctions: pd.DataFrame) -> pd.DataFrame:
    """`auctions`, each once, less those whose `auction_id` the model has."""
    if "auction_id" not in auctions:
        return auctions
    known = model.auctions
    key = [name for name in ("site", "auction_id") if name in known and name in auctions]
    marked = auctions["auction_id"] != ""
    latest = auctions.sort_values(["finished", "duration"]).filter(["site", "auction_id"])
    stale = latest.duplicated(keep="last").reindex(auctions.index)
    if "auction_id" in known:
        stale |= pd.MultiIndex.from_frame(auctions[key]).isin(pd.MultiIndex.from_frame(known[key]))
    return auctions[~(marked & stale)]


def unseen(model: Forecaster, history: pd.DataFrame) -> pd.DataFrame:
    """The auctions of a fresh `history` that are new to the model. None, if an overlap hides which those are."""
    known, new = model.auctions, with_unknown_ids(model, history)
    if known.empty or all("auction_id" in side and side["auction_id"].fillna("").ne("").all() for side in (known, new)):
        return new
    dated = all("date" in side and side["date"].notna().all() for side in (known, new))
    both = pd.concat([side[[*CONFIGURATION, "duration", "finished", *["date"] * dated]] for side in (known, new)])
    both = both.assign(listing=distinct_rows(both[CONFIGURATION])[0]).reset_index(drop=True)
    # The k-th of some equal rows repeats the k-th known one.
    rows = pd.Series(distinct_rows(both.drop(columns=CONFIGURATION))[0])
    ours, theirs = rows[: len(known)], rows[len(known) :]
    repeats = (theirs.groupby(theirs).cumcount() < theirs.map(ours.value_counts()).fillna(0)).to_numpy()
    if dated or repeats.sum() >= 0.99 * known["finished"].sum():
        return new[~repeats]
    return new[:0] if count_unmarked_repeats(both[: len(known)], both[len(known) :]) else new


def _groups(model: Forecaster, listings: pd.DataFrame, sums: pd.DataFrame) -> pd.DataFrame:
    """A group's `surprise` is in standard errors, and is positive where its auctions lasted longer than forecast.

    It sets the endings against the cumulative hazard, which they equal on average. The error is that of a Poisson
    count, widened by the model's own uncertainty about the group.
    """
    errors = _log_errors(model, listings, sums["auctions"].to_numpy())
    tables = []
    for by, labels in _groupings(listings, covariates_of(model)).items():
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


def _log_errors(model: Forecaster, listings: pd.DataFrame, auctions: np.ndarray) -> pd.DataFrame:
    """Joint draws of the error in each listing's log mean. Beyond the commonest listings, one stands for several."""
    order = np.argsort(-auctions, kind="stable")
    drawn = np.log(model.predict(listings.iloc[order[:MOST_LISTINGS]]).sample_means(DRAWS, seed=0)).T
    rank, half = np.argsort(order), MOST_LISTINGS // 2
    return pd.DataFrame(drawn[np.where(rank < MOST_LISTINGS, rank, half + rank % half)])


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
