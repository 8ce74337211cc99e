"""The experiments' results as three tables: scores, paired tests, and the worth of prediction."""

import pandas as pd

from adapt_kedro.learning.intervals import paired_interval
from adapt_kedro.supply_chain.experiments.final_round import FIXED, LEARNED, MIXED, STACKED
from adapt_kedro.supply_chain.experiments.groups import OTHER_GROUPS
from adapt_kedro.supply_chain.experiments.scoring import compare, pooled_rms
from adapt_kedro.supply_chain.experiments.tournaments import ALTERATIONS, DATA, TACTEX, altered_name
from adapt_kedro.supply_chain.prediction.predictors import ADDITIVE, HEURISTIC, M5, OURS

SCORE_KEYS = ("data", "experiment", "trained_on", "tested_on", "training_games", "method")


def score(*errors: pd.DataFrame) -> pd.DataFrame:
    return pooled_rms(pd.concat(errors), SCORE_KEYS)


def paired_tests(curves: pd.DataFrame, transfer: pd.DataFrame, adaptation: pd.DataFrame) -> pd.DataFrame:
    is_own = transfer["trained_on"] == transfer["tested_on"]
    within = transfer[is_own | (transfer["method"] == HEURISTIC)]
    sources = transfer.assign(trained_on=transfer["trained_on"].mask(is_own, "own group")).query("method == @ADDITIVE")
    adapted = [(method, plain) for method in (STACKED, MIXED) for plain in (FIXED, LEARNED)]
    tests = {
        "learning curve": compare(curves, "training_games", [(ADDITIVE, M5), (OURS, ADDITIVE)]),
        "transfer": pd.concat(
            [
                compare(within, "tested_on", [(ADDITIVE, HEURISTIC), (OURS, ADDITIVE)]),
                compare(sources, "tested_on", [("own group", OTHER_GROUPS)], column="trained_on"),
            ]
        ),
        "adaptation": compare(adaptation, "training_games", adapted),
    }
    table = pd.concat([each.assign(experiment=name) for name, each in tests.items()], ignore_index=True)
    return table.astype({"training_games": "Int64"}).assign(data=DATA)


def worth_of_prediction(accounts: pd.DataFrame) -> pd.DataFrame:
    """An altered TacTex's profit and revenue less those of the unaltered one in the same game, in dollars."""
    rows = []
    for measure in ("profit", "revenue"):
        by_agent = accounts.pivot(index="game", columns="agent", values=measure)
        for alteration in ALTERATIONS:
            differences = (by_agent[altered_name(alteration)] - by_agent[TACTEX]).dropna()
            interval = paired_interval(differences)._asdict()
            rows.append({"data": DATA, "method": alteration, "measure": measure, "games": len(differences), **interval})
    return pd.DataFrame(rows)
