"""Each kept forecast against the auctions that closed in its period, beside the analyst's simple average."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from adapt_kedro.auctions.books.identity import name_keys
from adapt_kedro.auctions.decisions.coverage import INCOMPLETE, SCORED, UNDATED, WAITING, coverage
from adapt_kedro.auctions.decisions.kept import ITEM
from adapt_kedro.auctions.forecaster.model import Forecaster
from adapt_kedro.auctions.records import local_times, sites_of
from adapt_kedro.auctions.revenue import per_bid, revenue_of

STANDS, REPLACED, HINDSIGHT = "stands", "replaced", "hindsight"
# A forecast is hindsight once its model has seen more than this share of as many auctions since the period began.
MOST_SEEN = 0.1
PERIOD_COLUMNS = [
    *("forecast", "start", "days", "status", "revenue_forecast", "revenue_actual", "miss", "revenue_p10"),
    *("revenue_p90", "in_range", "revenue_simple", "simple_miss", "item_error", "simple_item_error", "auctions"),
    *("closed", "like_for_like_miss", "running", "running_taken", "running_to_come", "too_long", "standing", "made"),
    *("sites", "basis", "data"),
]
ITEM_COLUMNS = [
    *("forecast", "start", "product", "retail_price", "revenue_forecast", "revenue_actual", "revenue_simple"),
    *("auctions", "closed", "site", "data"),
]


def score_forecasts(kept: Iterable[pd.DataFrame], model: Forecaster) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each forecast that `to_keep` gave, numbered as they were made; and one for each of their items."""
    forecasts = _without_reruns(sorted(kept, key=lambda forecast: forecast["made"].iloc[0]))
    if not forecasts:
        return pd.DataFrame(columns=PERIOD_COLUMNS), pd.DataFrame(columns=ITEM_COLUMNS)
    books, periods, items = _books(model), [], []
    for number, forecast in enumerate(forecasts, 1):
        period, by_item = _score(forecast, books, model)
        periods.append({"forecast": number, **period})
        items.append(by_item.assign(forecast=number, start=period["start"], data=period["data"]))
    table = pd.DataFrame(periods).astype({"in_range": "boolean"})
    table["standing"] = _standing(table)
    return table.sort_values(["start", "forecast"], ignore_index=True)[PERIOD_COLUMNS], pd.concat(items)[ITEM_COLUMNS]


def with_earlier_scores(
    now: tuple[pd.DataFrame, pd.DataFrame], earlier: tuple[pd.DataFrame, pd.DataFrame]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A period keeps its score when the model is trained afresh on a history that no longer holds it."""
    periods, before = now[0], earlier[0]
    forgotten = periods["made"][periods["status"].isin([INCOMPLETE, UNDATED])]
    numbers = before["forecast"][(before["status"] == SCORED) & before["made"].isin(forgotten)]
    if numbers.empty:
        return now
    periods, items = (
        pd.concat([new[~new["forecast"].isin(numbers)], old[old["forecast"].isin(numbers)]])
        for new, old in zip(now, earlier, strict=True)
    )
    periods = periods.sort_values(["start", "forecast"], ignore_index=True)
    return periods.assign(standing=now[0]["standing"]), items


def _without_reruns(forecasts: list[pd.DataFrame]) -> list[pd.DataFrame]:
    """The same command run twice made one forecast."""
    distinct = []
    latest: dict[tuple[pd.Timestamp, int], pd.DataFrame] = {}
    for forecast in forecasts:
        period, content = (forecast["start"].iloc[0], forecast["days"].iloc[0]), forecast.drop(columns="made")
        if not content.equals(latest.get(period)):
            distinct.append(forecast)
        latest[period] = content
    return distinct


def _standing(periods: pd.DataFrame) -> np.ndarray:
    """Of several forecasts of one period, the last that was made in time stands."""
    late = periods["already_closed"] > MOST_SEEN * periods["auctions"]
    replaced = periods[["start", "days", "sites"]].assign(late=late).duplicated(keep="last")
    return np.select([late, replaced], [HINDSIGHT, REPLACED], STANDS)


def _books(model: Forecaster) -> pd.DataFrame:
    books = model.auctions
    dates = local_times(books) if "date" in books else pd.Series(pd.NaT, books.index)
    # A running auction has no closing time, and belongs to the time of the export that reported it.
    exported = dates.where(books["finished"]).groupby(books["batch"]).transform("max")
    dates = dates.where(books["finished"] | dates.notna(), exported)
    return books.assign(date=dates, site=sites_of(books), too_long=model.ledger.too_long)


def _score(forecast: pd.DataFrame, books: pd.DataFrame, model: Forecaster) -> tuple[dict[str, Any], pd.DataFrame]:
    whole = forecast.iloc[0]
    start, end = whole["start"], whole["start"] + pd.Timedelta(days=whole["days"])
    forecast = forecast.assign(site=_as_in_books(forecast["site"], books))
    books = books[books["site"].isin(forecast["site"])]
    of_sites = {
        coverage(books["date"][books["finished"] & (books["site"] == site)], start, end)
        for site in forecast["site"].unique()
    }
    status = next(worst for worst in (UNDATED, WAITING, INCOMPLETE, SCORED) if worst in of_sites)
    within = books[(books["date"] >= start) & (books["date"] < end)]
    credible = _on_basis_of(forecast, within[~within["too_long"]])
    items = _by_item(forecast, credible[credible["finished"]])
    sums = items[["auctions", "closed", "revenue_forecast", "revenue_simple", "revenue_actual"]].sum()
    period = {
        **whole[["start", "days", "made", "already_closed", "data"]],
        **{name: int(sums[name]) if name in ("auctions", "closed") else sums[name] for name in sums.index},
        "status": status,
        "revenue_p10": whole["total_p10"],
        "revenue_p90": whole["total_p90"],
        "in_range": whole["total_p10"] <= sums["revenue_actual"] <= whole["total_p90"] if status == SCORED else None,
        **{name: miss if status == SCORED else np.nan for name, miss in _misses(items).items()},
        **_running(credible[~credible["finished"]], model),
        "too_long": int(within["too_long"].sum()),
        "sites": ", ".join(sorted(forecast["site"].unique())),
        "basis": "income per bid" if forecast["kept_share"].notna().any() else "full fee",
    }
    return period, items


def _as_in_books(sites: pd.Series, books: pd.DataFrame) -> pd.Series:
    """A site that had no name when it was forecast may have been given one since: it is the books' first."""
    known = pd.Series(books["site"].unique())
    spellings = {"": known[0]} | dict(zip(name_keys(known), known, strict=True))
    return name_keys(sites).map(spellings).fillna(sites)


def _keys(table: pd.DataFrame) -> list[pd.Series]:
    return [table["site"], name_keys(table["product"]), table["retail_price"].round(2)]


def _on_basis_of(forecast: pd.DataFrame, auctions: pd.DataFrame) -> pd.DataFrame:
    """Like is set against like: full fees if the forecast counted those, and else the income that each bid brought."""
    if forecast["kept_share"].isna().all():
        return auctions.drop(columns="income_per_bid", errors="ignore")
    shares = forecast["kept_share"].groupby(_keys(forecast)).mean().reindex(pd.MultiIndex.from_arrays(_keys(auctions)))
    assumed = auctions["bid_fee"] * shares.fillna(forecast["kept_share"].mean()).to_numpy()
    return auctions.assign(income_per_bid=auctions.get("income_per_bid", assumed).fillna(assumed))


def _by_item(forecast: pd.DataFrame, closed: pd.DataFrame) -> pd.DataFrame:
    """Items that were forecast and did not run, and those that ran unforeseen, have 0 on the other side."""
    actual = closed[ITEM].assign(closed=1, revenue_actual=revenue_of(closed, closed["duration"]))
    both = pd.concat([forecast[[*ITEM, "auctions", "revenue_forecast", "revenue_simple"]], actual], ignore_index=True)
    sums = {name: "first" if name in ITEM else "sum" for name in both}
    items = both.groupby(_keys(both)).agg(sums).astype({"auctions": int, "closed": int}).reset_index(drop=True)
    gaps = (items["revenue_forecast"] - items["revenue_actual"]).abs()
    return items.loc[gaps.sort_values(ascending=False, kind="stable").index]


def _misses(items: pd.DataFrame) -> dict[str, float]:
    """Shares of the actual revenue. Like for like, each forecast item counts as often as it really ran."""
    actual, listed = items["revenue_actual"], items[items["auctions"] > 0]
    as_run = (listed["revenue_forecast"] / listed["auctions"]) @ listed["closed"]
    taken, taken_by_listed = actual.sum() or np.nan, listed["revenue_actual"].sum() or np.nan
    return {
        "miss": items["revenue_forecast"].sum() / taken - 1,
        "simple_miss": items["revenue_simple"].sum() / taken - 1,
        "item_error": (items["revenue_forecast"] - actual).abs().sum() / taken,
        "simple_item_error": (items["revenue_simple"] - actual).abs().sum() / taken,
        "like_for_like_miss": as_run / taken_by_listed - 1,
    }


def _running(running: pd.DataFrame, model: Forecaster) -> dict[str, float]:
    """What their bids have brought so far, and the model's estimate of the rest."""
    if running.empty:
        return {"running": 0, "running_taken": 0.0, "running_to_come": 0.0}
    live = running[model.configurations.columns.drop("auctions")]
    bids = model.predict(live.assign(bids_so_far=running["duration"], quantity=0)).mean()
    taken = float(running["duration"] @ per_bid(running))
    return {
        "running": len(running),
        "running_taken": taken,
        "running_to_come": float(revenue_of(running, bids).sum() - taken),
    }
