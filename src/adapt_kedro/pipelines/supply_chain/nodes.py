"""What `supply_chain` prints. Its other nodes are the methods of `adapt_kedro.supply_chain`."""

import pandas as pd

from adapt_kedro.pipelines.console import announce
from adapt_kedro.supply_chain.experiments.claims import FAILS, HOLDS
from adapt_kedro.supply_chain.experiments.summary import main_errors
from adapt_kedro.supply_chain.experiments.tournaments import DATA
from adapt_kedro.supply_chain.prediction.predictors import ADDITIVE, HEURISTIC, NO_CHANGE, OURS, RIDGE

METRICS = {"heuristic_rms": HEURISTIC, "additive_regression_rms": ADDITIVE, "ridge_rms": RIDGE, "ensemble_rms": OURS}


def summarise(scores: pd.DataFrame, claims: pd.DataFrame, profit_lost: pd.DataFrame) -> dict[str, float]:
    """Prints the errors and the claims, and returns the headline numbers."""
    errors, verdicts = main_errors(scores), claims["verdict"]
    title = "Typical miss of the price change over ten days, as a share of the base price (lower is better)"
    announce(title, DATA, errors.reset_index(), decimals=4)
    failing = [f"Not borne out: {claim}." for claim in claims.loc[verdicts == FAILS, "claim"]]
    announce("The paper's claims", DATA, verdicts.value_counts().reset_index(name="claims"), failing)
    metrics = {name: errors[method]["mean"] for name, method in METRICS.items()} | {
        "claims_tested": verdicts.isin([HOLDS, FAILS]).sum(),
        "claims_that_hold": (verdicts == HOLDS).sum(),
        "profit_from_prediction": -profit_lost.set_index(["method", "measure"])["mean"][NO_CHANGE, "profit"],
    }
    return {name: float(value) for name, value in metrics.items()}
