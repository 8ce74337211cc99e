"""Duration, final price, revenue and risk for each listing, and the revenue of them all."""

from typing import Any

import pandas as pd
from pydantic import NonNegativeInt

from adapt_kedro.auctions.decisions.listings import forecast_revenue
from adapt_kedro.auctions.decisions.terms import covariates_of, terms_and_own_columns
from adapt_kedro.auctions.decisions.totals import forecast_total
from adapt_kedro.auctions.forecaster.model import Forecaster
from adapt_kedro.auctions.reports.forecast import printed, verdict
from adapt_kedro.files import beside
from adapt_kedro.learning.options import Options
from adapt_kedro.pipelines.console import announce
from adapt_kedro.pipelines.listings import (
    MOST_PRINTED,
    for_a_workbook,
    own_headers,
    prepare,
    shown_of,
)
from adapt_kedro.pipelines.provenance import Provenance

ANSWERS = ["quantity", "expected_profit", "advice", "revenue_mean", "revenue_p10", "revenue_p90"]


class Forecasting(Options):
    # A live auction gets its chance of ending within this many more bids.
    next_bids: NonNegativeInt = 10


def forecast(
    model: Forecaster, listings: pd.DataFrame, encoder: str, options: Forecasting
) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, Any], pd.DataFrame, pd.DataFrame]:
    model, listings, data = prepare(model, listings, encoder)
    labels = pd.DataFrame({"data": data, "listing": range(1, len(listings) + 1)})
    forecasts = beside(labels, forecast_revenue(model, listings, next_bids=options.next_bids))
    terms, yours = terms_and_own_columns(model, listings)
    explanations = beside(beside(labels, model.explain(terms)), yours)
    own = own_headers(model, listings, forecasts)
    total = {
        **forecast_total(model, terms).to_dict("records")[0],
        "listings": len(listings),
        "next_bids": options.next_bids,
        "covariates": covariates_of(model),
        "own_columns": own,
        "synthetic": Provenance.of(model).is_synthetic,
        "data": data,
    }
    table, answer = printed(forecasts, MOST_PRINTED), verdict(forecasts, explanations, total)
    announce(f"One auction of each listing, the most profitable first{shown_of(listings)}", data, table, ["", *answer])
    return forecasts, explanations, total, forecasts, for_a_workbook(forecasts, own, ANSWERS)
