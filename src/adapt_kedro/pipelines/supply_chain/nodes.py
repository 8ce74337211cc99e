"""The TacTex-06 experiments on simulated games."""

from typing import Any

import pandas as pd

from adapt_kedro.pipelines.console import announce
from adapt_kedro.supply_chain.experiments import claims, summary, tournaments


def score(*errors: pd.DataFrame) -> pd.DataFrame:
    scores = summary.score(*errors)
    title = "RMS error of the ten-day price change (lower is better)"
    announce(title, tournaments.DATA, summary.main_errors(scores).reset_index(), decimals=4)
    return scores


def check_claims(*results: pd.DataFrame) -> pd.DataFrame:
    checked = claims.check_claims(*results)
    counts = checked["verdict"].value_counts().reset_index(name="claims")
    failing = [f"Fails: {claim}." for claim in checked.loc[checked["verdict"] == claims.FAILS, "claim"]]
    announce("The paper's claims", tournaments.DATA, counts, failing)
    return checked


def report(*tables: pd.DataFrame) -> tuple[Any, ...]:
    # Here, so that listing the pipelines does not wait for matplotlib.
    from adapt_kedro.supply_chain.reports.experiments import experiments_report

    return experiments_report(*tables)
