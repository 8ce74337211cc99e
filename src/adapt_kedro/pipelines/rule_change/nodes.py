"""Learning curves after the fee or the increment changes, and on a new site."""

import pandas as pd

from adapt_kedro.auctions.experiments.rule_change import summarise_curves
from adapt_kedro.auctions.experiments.scores import KEYS, score_splits
from adapt_kedro.auctions.reports.rule_change import curve_name, curve_table, curve_verdict
from adapt_kedro.pipelines.console import announce


def summarise(
    configurations: pd.DataFrame, by_configuration: pd.DataFrame, by_period: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    summary = summarise_curves(configurations, by_configuration, by_period)
    for (data, unit), curve in summary.groupby(["data", "unit"], sort=False):
        title = f"{curve_name(curve)}. NLL by the number of its {unit} seen (lower is better)"
        announce(title, str(data), curve_table(curve), [curve_verdict(curve)])
    return score_splits(by_configuration, [*KEYS, "seen"]), summary
