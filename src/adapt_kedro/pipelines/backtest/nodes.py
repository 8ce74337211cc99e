"""The nodes that roll through time, score revenue and make the page."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from adapt_kedro.auctions.experiments.money_backtest.rolling import TooShortError, backtest_revenue
from adapt_kedro.auctions.experiments.money_backtest.scores import OURS
from adapt_kedro.auctions.experiments.money_backtest.stretches import Rolling
from adapt_kedro.auctions.experiments.splits import nothing_to_test
from adapt_kedro.auctions.forecaster.model import Forecaster
from adapt_kedro.auctions.records import covariates_of, sound_auctions
from adapt_kedro.auctions.reports.backtest import backtest_report
from adapt_kedro.auctions.reports.money_backtest import headline, page_part, revenue_figure, score_table, verdict
from adapt_kedro.auctions.sources.ingest import from_data
from adapt_kedro.learning.parallel import Compute
from adapt_kedro.pipelines.console import announce

MONEY_TABLES = ["money_scores", "stretch_scores", "item_scores", "auction_scores"]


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


def show_money(configurations: pd.DataFrame, summary: pd.DataFrame, stretches: pd.DataFrame) -> dict[str, Any]:
    data = configurations["data"].iloc[0]
    if len(summary):
        announce("Revenue, forecast and actual", data, score_table(summary), ["", *verdict(summary, stretches)])
    return {"data": data, **headline(summary, stretches)}


def report(
    configurations: pd.DataFrame,
    skipped: pd.DataFrame,
    by_configuration: pd.DataFrame,
    summary: pd.DataFrame,
    calibration: pd.DataFrame,
    descriptions: dict[str, str],
    money_scores: pd.DataFrame,
    stretches: pd.DataFrame,
    items: pd.DataFrame,
) -> tuple[str, Figure, Figure, Figure]:
    figure = revenue_figure(stretches, configurations["data"].iloc[0])
    money = page_part(money_scores, stretches, items, figure)
    if summary.empty and money_scores.empty:
        raise nothing_to_test(skipped, *money.verdict)
    tables = configurations, skipped, by_configuration, summary, calibration
    return *backtest_report(*tables, money, descriptions), figure
