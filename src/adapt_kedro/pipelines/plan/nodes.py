"""The plan, and its files."""

from typing import Any

import pandas as pd

from adapt_kedro.auctions.decisions.planning.limits import Limits
from adapt_kedro.auctions.decisions.planning.outcome import outcome_of
from adapt_kedro.auctions.decisions.planning.plan import make_plan
from adapt_kedro.auctions.decisions.terms import covariates_of
from adapt_kedro.auctions.forecaster.model import Forecaster
from adapt_kedro.auctions.reports.plan import HEADINGS, figures_of, printed, verdict
from adapt_kedro.files import beside
from adapt_kedro.pipelines.console import announce
from adapt_kedro.pipelines.listings import MOST_PRINTED, own_headers, prepare, workbook
from adapt_kedro.pipelines.provenance import Provenance


def choose_quantities(
    model: Forecaster, candidates: pd.DataFrame, reading: dict[str, Any], encoder: str, limits: Limits
) -> tuple[pd.DataFrame, dict[str, Any]]:
    source = candidates["data"].iloc[0]
    model, candidates, data = prepare(model, candidates, encoder)
    table, total = outcome_of(model, make_plan(model, candidates, None, limits, source))
    table = beside(pd.DataFrame(index=table.index), table, ["data"]).assign(data=data)
    total |= {
        "cost_headers": reading["cost_headers"],
        "covariates": covariates_of(model),
        "own_columns": own_headers(model, candidates, table),
        "synthetic": Provenance.of(model).is_synthetic,
        "data": data,
    }
    announce("The plan's largest changes", data, printed(table, MOST_PRINTED), ["", *verdict(table, total)])
    return table, total


def make_spreadsheets(
    candidates: pd.DataFrame, quantities: pd.DataFrame, total: dict[str, Any]
) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """The schedule is the candidates that are run, as `forecast` reads listings."""
    schedule = candidates.drop(columns=["data", "bids_so_far", "quantity"], errors="ignore")
    schedule.insert(1, "quantity", quantities["quantity"].to_numpy())
    if schedule["fixed_price"].any():
        # Without it, a fixed price of 1 could be a yes.
        schedule.insert(schedule.columns.get_loc("fixed_price"), "is_fixed_price", schedule["fixed_price"] > 0)
    headings = HEADINGS | {name: name for name in total["covariates"] if name not in HEADINGS}
    book = workbook(quantities, total["own_columns"], headings, figures_of(quantities, total))
    return schedule[schedule["quantity"] > 0], book
