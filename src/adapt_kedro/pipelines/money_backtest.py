"""The nodes of `backtest` that roll through time and score revenue."""

from typing import Any

import pandas as pd
from kedro.pipeline import Node

from adapt_kedro.auctions.experiments.money_backtest.rolling import TooShortError, backtest_revenue
from adapt_kedro.auctions.experiments.money_backtest.scores import OURS
from adapt_kedro.auctions.experiments.money_backtest.stretches import Rolling
from adapt_kedro.auctions.forecaster.model import Forecaster
from adapt_kedro.auctions.records import covariates_of, sound_auctions
from adapt_kedro.auctions.reports.money_backtest import headline, score_table, verdict
from adapt_kedro.auctions.sources.ingest import from_data
from adapt_kedro.learning.parallel import Compute
from adapt_kedro.pipelines.console import announce
from adapt_kedro.pipelines.naming import COMPUTE

MONEY_TABLES = ["money_scores", "stretch_scores", "item_scores", "auction_scores"]
# Those that the report shows.
MONEY_PAGE = MONEY_TABLES[:3]


def money_nodes() -> list[Node]:
    inputs = ["configurations", "auctions", "embeddings", "params:money_backtest", "params:encoder", COMPUTE]
    return [
        Node(roll_through_time, inputs, MONEY_TABLES, name="roll_through_time"),
        Node(show_money, ["configurations", "money_scores"], "total_json", name="show_money"),
    ]


def roll_through_time(
    configurations: pd.DataFrame,
    auctions: pd.DataFrame,
    embeddings: pd.DataFrame,
    rolling: Rolling,
    encoder: str,
    compute: Compute,
) -> list[pd.DataFrame]:
    covariates = covariates_of(configurations)
    try:
        tables = list(
            backtest_revenue(
                sound_auctions(configurations, auctions),
                {OURS: Forecaster(encoder=encoder, covariates=covariates)},
                covariates=covariates,
                rolling=rolling,
                embeddings=embeddings,
                compute=compute,
            )
        )
    except TooShortError:
        tables = [pd.DataFrame({"method": pd.Series(dtype=str)})] * len(MONEY_TABLES)
    return [from_data(table, configurations["data"].iloc[0]) for table in tables]


def show_money(configurations: pd.DataFrame, summary: pd.DataFrame) -> dict[str, Any]:
    data = configurations["data"].iloc[0]
    if len(summary):
        announce("Revenue, forecast and actual", data, score_table(summary), verdict(summary))
    return {"data": data, **headline(summary)}
