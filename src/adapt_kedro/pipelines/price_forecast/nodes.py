"""What `price_forecast` prints and exports. Its other nodes are the methods of `adapt_kedro.supply_chain`."""

import pandas as pd

from adapt_kedro.pipelines.console import announce
from adapt_kedro.supply_chain.experiments.user_bids import FILTER
from adapt_kedro.supply_chain.experiments.user_games import FORECASTER
from adapt_kedro.supply_chain.prediction.predictors import NO_CHANGE


def summarise(scores: pd.DataFrame, acceptance_scores: pd.DataFrame, forecasts: pd.DataFrame) -> dict[str, float]:
    """Prints the scores, and returns the headline numbers. Those that the games cannot give are left out."""
    metrics = {"games": forecasts["game"].nunique()}
    if len(scores):
        ours, still = (scores.set_index("method").loc[method] for method in (FORECASTER, NO_CHANGE))
        metrics |= {"rms": ours["rms"], "coverage": ours["coverage"], "no_change_rms": still["rms"]}
        announce(
            "Typical miss of the price change over ten days, as a share of the base price (lower is better)",
            scores["data"].iloc[0],
            scores.sort_values("rms")[["method", "rms"]].rename(columns={"rms": "typical miss"}),
            [f"{FORECASTER}'s 80% range held the true change {ours['coverage']:.0%} of the time."],
            decimals=4,
        )
    if len(acceptance_scores):
        metrics["acceptance_brier"] = acceptance_scores.set_index("method")["brier"][FILTER]
    return {name: float(value) for name, value in metrics.items()}


def for_spreadsheets(forecasts: pd.DataFrame, curves: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    return forecasts, curves.round(4)
