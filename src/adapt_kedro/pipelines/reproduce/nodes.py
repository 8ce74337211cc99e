"""The paper's random splits, on the observed durations and on synthetic ones for the same configurations."""

import pandas as pd

from adapt_kedro.auctions.experiments.comparison import summarise
from adapt_kedro.auctions.experiments.scores import score_splits
from adapt_kedro.auctions.reports.reproduce import split_tables
from adapt_kedro.auctions.reports.summary import caveats
from adapt_kedro.pipelines.console import announce_scores


def average(
    configurations: pd.DataFrame, skipped: pd.DataFrame, by_configuration: pd.DataFrame, by_period: pd.DataFrame
) -> tuple[pd.DataFrame, ...]:
    parts = list(zip(split_tables(by_configuration), split_tables(by_period), strict=True))
    summary, inference = (summarise(configurations, *tables) for tables in parts)
    announce_scores("Table 1: inferring GT2's parameters", inference)
    announce_scores("Table 2 and Figure 5: all methods", summary, caveats(configurations, skipped, summary))
    return *(score_splits(rows) for rows, _ in parts), summary, inference
