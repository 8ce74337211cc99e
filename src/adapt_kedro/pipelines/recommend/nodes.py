"""Each listing's rules, compared."""

from typing import Any

import pandas as pd

from adapt_kedro.auctions.decisions.alternatives import Advice
from adapt_kedro.auctions.decisions.recommendations import recommend
from adapt_kedro.auctions.forecaster.model import Forecaster
from adapt_kedro.auctions.records import RULE
from adapt_kedro.auctions.reports.recommend import HEADINGS, choose, in_words, printed, summarise, verdict
from adapt_kedro.auctions.reports.wording import headers_of
from adapt_kedro.files import beside
from adapt_kedro.pipelines.console import announce
from adapt_kedro.pipelines.listings import MOST_PRINTED, own_headers, prepare, shown_of, workbook
from adapt_kedro.pipelines.provenance import Provenance


def compare_rules(
    model: Forecaster, listings: pd.DataFrame, reading: dict[str, Any], encoder: str, advice: Advice
) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, Any]]:
    model, listings, data = prepare(model, listings, encoder)
    table = recommend(model, listings, advice)
    table = beside(pd.DataFrame(index=table.index), table, ["data"]).assign(data=data)
    own = own_headers(model, listings, table)
    compared = [*RULE, *headers_of([advice.covariate] if advice.covariate else [], table.drop(columns=own))]
    choices = choose(table, compared, own)
    summary = summarise(choices) | {
        "compared": compared,
        "fee_held": not (advice.compare_fees or advice.fees) and model.configurations["bid_fee"].nunique() > 1,
        "cost_headers": reading["cost_headers"],
        "own_columns": own_headers(model, listings, choices),
        "synthetic": Provenance.of(model).is_synthetic,
        "data": data,
    }
    title = f"What to do, the most valuable first{shown_of(listings)}"
    announce(title, data, printed(choices, summary, MOST_PRINTED), ["", *verdict(choices, summary)])
    return table, choices, summary


def make_spreadsheets(
    recommendations: pd.DataFrame, choices: pd.DataFrame, summary: dict[str, Any]
) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    own = choices[summary["own_columns"]]
    rows = beside(in_words(choices, summary), own)
    figures = {
        "Answer": " ".join(verdict(choices, summary)),
        "Gain from all switches": summary["gain"],
        **{f"Listings to {action}": count for action, count in summary["actions"].items()},
        "Data": summary["data"],
    }
    return recommendations, workbook(rows, list(rows.columns[rows.shape[1] - own.shape[1] :]), HEADINGS, figures)
