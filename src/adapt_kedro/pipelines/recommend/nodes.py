"""Each listing's fees and increments, compared."""

from typing import Any

import pandas as pd

from adapt_kedro.auctions.decisions.alternatives import Advice
from adapt_kedro.auctions.decisions.recommendations import recommend
from adapt_kedro.auctions.forecaster.model import Forecaster
from adapt_kedro.auctions.records import RULE
from adapt_kedro.auctions.reports.recommend import choose, printed, summarise, verdict
from adapt_kedro.auctions.reports.wording import headers_of
from adapt_kedro.files import beside
from adapt_kedro.pipelines.console import announce
from adapt_kedro.pipelines.listings import (
    MOST_PRINTED,
    for_a_workbook,
    own_headers,
    prepare,
    shown_of,
)
from adapt_kedro.pipelines.provenance import Provenance


def compare_rules(
    model: Forecaster, listings: pd.DataFrame, encoder: str, advice: Advice
) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, Any], pd.DataFrame, pd.DataFrame]:
    model, listings, data = prepare(model, listings, encoder)
    table = recommend(model, listings, advice)
    table = beside(pd.DataFrame({"data": data}, table.index), table)
    own = own_headers(model, listings, table)
    compared = [*RULE, *headers_of([advice.covariate] if advice.covariate else [], table.drop(columns=own))]
    choices = choose(table, compared, own)
    own = list(choices.columns[choices.shape[1] - len(own) :])
    summary = summarise(choices) | {
        "compared": compared,
        "own_columns": own,
        "synthetic": Provenance.of(model).is_synthetic,
        "data": data,
    }
    title = f"Recommendations, the most valuable first{shown_of(listings)}"
    announce(title, data, printed(choices, summary, MOST_PRINTED), ["", *verdict(choices, summary)])
    return table, choices, summary, table, for_a_workbook(choices, own, ["verdict"])
