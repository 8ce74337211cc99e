"""Each kept forecast, and what came of it."""

import json
from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from adapt_kedro.auctions.decisions.record import score_forecasts, with_earlier_scores
from adapt_kedro.auctions.forecaster.model import Forecaster
from adapt_kedro.auctions.reports.record import NOTHING_KEPT, printed, record_report, record_verdict
from adapt_kedro.pipelines.console import announce


def score(
    model: Forecaster,
    kept: Mapping[str, Callable[[], pd.DataFrame]] | None,
    earlier_periods: pd.DataFrame | None,
    earlier_items: pd.DataFrame | None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    scores = score_forecasts([load() for load in (kept or {}).values()], model)
    if earlier_periods is None or earlier_items is None:
        return scores
    return with_earlier_scores(scores, (earlier_periods, earlier_items))


def report(periods: pd.DataFrame, items: pd.DataFrame, model: Forecaster) -> tuple[str, dict[str, Any]]:
    data = f"the kept forecasts; auctions of {model.data}"
    if periods.empty:
        print(NOTHING_KEPT)
    else:
        announce("The kept forecasts, the latest first", data, printed(periods[::-1]), ["", *record_verdict(periods)])
    rows = periods.assign(start=periods["start"].astype(str), made=periods["made"].astype(str))
    return record_report(periods, items, data), {"forecasts": json.loads(rows.to_json(orient="records")), "data": data}
