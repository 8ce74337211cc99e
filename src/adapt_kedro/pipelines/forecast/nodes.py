"""Duration, final price, revenue and risk for each listing, and the revenue of them all."""

import logging
from datetime import date
from typing import Any

import pandas as pd
from pydantic import Field, NonNegativeInt, field_validator

from adapt_kedro.auctions.decisions.batch import Batch
from adapt_kedro.auctions.decisions.kept import to_keep
from adapt_kedro.auctions.decisions.listings import each_listing
from adapt_kedro.auctions.decisions.terms import covariates_of
from adapt_kedro.auctions.decisions.totals import batch_total
from adapt_kedro.auctions.decisions.what_if import what_if
from adapt_kedro.auctions.forecaster.model import Forecaster
from adapt_kedro.auctions.reports.forecast import forecast_report, printed
from adapt_kedro.auctions.reports.forecast_sheets import headings, summary
from adapt_kedro.auctions.reports.forecast_verdict import verdict
from adapt_kedro.auctions.reports.wording import counted, period
from adapt_kedro.errors import InputError
from adapt_kedro.files import beside
from adapt_kedro.learning.options import Options
from adapt_kedro.pipelines.console import announce
from adapt_kedro.pipelines.listings import MOST_PRINTED, behind, own_headers, prepare, workbook
from adapt_kedro.pipelines.provenance import Provenance

logger = logging.getLogger(__name__)

WEEK = 7


class Forecasting(Options):
    next_bids: NonNegativeInt = 10
    """A live auction gets its chance of ending within this many more bids."""
    days: int | None = Field(default=None, ge=1, le=366)
    """The listings are all that the site runs in this many days."""
    start: date | None = None
    """The first of those days. With it, the forecast is kept."""
    what_if: dict[str, float | str] = Field(default_factory=dict)
    """Another rule for all the listings."""

    @field_validator("start", mode="before")
    @classmethod
    def _year_first(cls, typed: object) -> date | None:
        """Pydantic alone would take 20270301 for seconds since 1970."""
        try:
            return None if typed is None else date.fromisoformat(str(typed))
        except ValueError:
            raise ValueError(f"{typed} is no date of the form 2027-03-01") from None


def predict(model: Forecaster, listings: pd.DataFrame, encoder: str, options: Forecasting) -> Batch:
    model, listings, _ = prepare(model, listings, encoder)
    if options.start is None:
        return Batch.of(model, listings, days=options.days)
    start, days = pd.Timestamp(options.start), options.days or WEEK
    _check_within(listings, start, days)
    return Batch.of(model, listings, days=days, day=start + pd.Timedelta(days=days // 2))


def tabulate(batch: Batch, listings: pd.DataFrame, options: Forecasting) -> tuple[pd.DataFrame, pd.DataFrame]:
    forecasts = _numbered(each_listing(batch, options.next_bids), behind(batch.model, listings))
    return forecasts, forecasts


def explain(batch: Batch, listings: pd.DataFrame) -> pd.DataFrame:
    reasons = batch.forecast.explain().iloc[batch.row]
    return _numbered(beside(beside(batch.terms, reasons), batch.own), behind(batch.model, listings))


def add_up(batch: Batch, forecasts: pd.DataFrame, reading: dict[str, Any], options: Forecasting) -> dict[str, Any]:
    """The total, and what the page should say about it."""
    total = batch_total(batch)
    return {
        **total,
        "start": options.start and options.start.isoformat(),
        "days": batch.days,
        # A what-if is a trial of ideas, and must not replace the forecast that was sent.
        "kept": bool(options.start and total["auctions"] and not options.what_if),
        "what_if": {"changes": options.what_if, **what_if(batch, options.what_if)} if options.what_if else None,
        "listings": len(forecasts),
        **reading,
        "dilution_learned": bool(batch.forecast.supply.learned.all()),
        "next_bids": options.next_bids,
        "covariates": covariates_of(batch.model),
        "own_columns": own_headers(batch.model, batch.own, forecasts),
        "synthetic": Provenance.of(batch.model).is_synthetic,
        "data": forecasts["data"].iloc[0],
    }


def keep(batch: Batch, total: dict[str, Any]) -> dict[str, pd.DataFrame]:
    """A new file for the record, if the forecast is of a stated period."""
    if not total["kept"]:
        return {}
    if "date" not in batch.model.auctions:
        logger.warning("The history has no dates. This forecast can be scored only against exports that have them.")
    kept = to_keep(batch, total).assign(data=total["data"])
    return {f"{total['start']}_made_{kept['made'].iloc[0]:%Y%m%dT%H%M%S%f}": kept}


def report(
    forecasts: pd.DataFrame, explanations: pd.DataFrame, total: dict[str, Any]
) -> tuple[str, dict[str, pd.DataFrame]]:
    answer = verdict(forecasts, explanations, total)
    kept = ["This forecast is kept. Once updates cover its period, see: adapt-kedro record"]
    title, table = printed(forecasts, MOST_PRINTED)
    announce(title, total["data"], table, ["", *answer, *kept * total["kept"]])
    page = forecast_report(forecasts, explanations, total, answer)
    return page, workbook(forecasts, total["own_columns"], headings(forecasts, total), summary(total))


def _numbered(table: pd.DataFrame, data: str) -> pd.DataFrame:
    return beside(pd.DataFrame({"listing": range(1, len(table) + 1)}), table, ["data"]).assign(data=data)


def _check_within(listings: pd.DataFrame, start: pd.Timestamp, days: int) -> None:
    """Auctions of other days would be forecast, and then missing from the period's actual revenue."""
    if "date" not in listings:
        return
    outside = (listings["date"] < start) | (listings["date"] >= start + pd.Timedelta(days=days))
    if (outside := (outside & (listings["bids_so_far"] == 0) & (listings.get("quantity", 1) > 0)).to_numpy()).any():
        first = outside.argmax()
        raise InputError(
            f"The period is {period(start, days)}, but {counted(outside.sum(), 'listing')} would run outside it, such "
            f"as listing {first + 1}, on {listings['date'].iloc[first]:%Y-%m-%d}. Remove such rows, or change "
            "forecast.start or forecast.days."
        )
