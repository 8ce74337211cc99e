"""The experiments' results as three tables: scores, paired tests, and the worth of prediction."""

import pandas as pd

from adapt_kedro.learning.intervals import paired_interval
from adapt_kedro.supply_chain.agents.roster import GROUPS
from adapt_kedro.supply_chain.experiments.final_round import EXPERIMENT_OF_FINAL, FIXED, LEARNED, MIXED, STACKED
from adapt_kedro.supply_chain.experiments.groups import OTHER_GROUPS, TRANSFERRED, UNTRAINED
from adapt_kedro.supply_chain.experiments.scoring import compare, pooled_rms
from adapt_kedro.supply_chain.experiments.tournaments import ALTERATIONS, DATA, TACTEX, altered_name
from adapt_kedro.supply_chain.prediction.predictors import ADDITIVE, HEURISTIC, M5, OURS, RIDGE

SCORE_KEYS = ("experiment", "method", "trained_on", "tested_on", "training_games")
OWN_GROUP = "own group"


def score(curves: pd.DataFrame, transfer: pd.DataFrame, adaptation: pd.DataFrame) -> pd.DataFrame:
    scores = pooled_rms(pd.concat([curves, transfer, adaptation]), SCORE_KEYS)
    return scores[[*SCORE_KEYS, "rms", "test_games", "examples"]].assign(data=DATA)


def transfer_errors(scores: pd.DataFrame) -> pd.DataFrame:
    """RMS by method and training group, with a column for each test group."""
    rows = scores[scores["experiment"] == "transfer"]
    return rows.pivot(index=["method", "trained_on"], columns="tested_on", values="rms")


def main_errors(scores: pd.DataFrame) -> pd.DataFrame:
    """RMS on each group and on average, trained on that group's other games, with a column for each method."""
    transfer = transfer_errors(scores)
    own = {method: [transfer.loc[(method, group), group] for group in GROUPS] for method in TRANSFERRED}
    rms = pd.DataFrame({HEURISTIC: transfer.loc[(HEURISTIC, UNTRAINED)], **own})
    return pd.concat([rms, rms.mean().to_frame("mean").T]).rename_axis("group")


def paired_tests(curves: pd.DataFrame, transfer: pd.DataFrame, adaptation: pd.DataFrame) -> pd.DataFrame:
    is_own = transfer["trained_on"] == transfer["tested_on"]
    within = transfer[is_own | (transfer["method"] == HEURISTIC)]
    sources = transfer.assign(trained_on=transfer["trained_on"].mask(is_own, OWN_GROUP)).query("method == @ADDITIVE")
    by_source = [(OWN_GROUP, source) for source in (*GROUPS, OTHER_GROUPS)]
    by_source += [(OTHER_GROUPS, source) for source in GROUPS]
    by_learner = [(ADDITIVE, HEURISTIC), (M5, HEURISTIC), (ADDITIVE, M5), (OURS, ADDITIVE)]
    adapted = [(method, plain) for method in (STACKED, MIXED) for plain in (FIXED, LEARNED)]
    adapted += [(STACKED, MIXED), (FIXED, LEARNED)]
    tests = {
        "learning curve": compare(curves, "training_games", by_learner),
        "transfer": pd.concat(
            [
                compare(within, "tested_on", [(ADDITIVE, HEURISTIC), (OURS, ADDITIVE), (OURS, RIDGE)]),
                compare(sources, "tested_on", by_source, column="trained_on"),
            ]
        ),
    }
    for final, name in EXPERIMENT_OF_FINAL.items():
        its_errors = adaptation[adaptation["tested_on"] == final]
        tests[name] = compare(its_errors, "training_games", adapted).assign(tested_on=final)
    table = pd.concat([each.assign(experiment=name) for name, each in tests.items()], ignore_index=True)
    first = ["experiment", "tested_on", "training_games"]
    return table[[*first, *table.columns.drop(first)]].astype({"training_games": "Int64"}).assign(data=DATA)


def worth_of_prediction(accounts: pd.DataFrame) -> pd.DataFrame:
    """An altered TacTex's results less those of the unaltered one in the same game. Money is in dollars."""
    accounts = accounts.assign(
        price_per_unit=accounts["revenue"] / accounts["units_sold"], parts_bought=-accounts["parts"]
    )
    rows = []
    for measure in ("profit", "revenue", "parts_bought", "units_sold", "price_per_unit"):
        by_agent = accounts.pivot(index="game", columns="agent", values=measure)
        for alteration in ALTERATIONS:
            differences = (by_agent[altered_name(alteration)] - by_agent[TACTEX]).dropna()
            interval = paired_interval(differences)._asdict()
            rows.append({"method": alteration, "measure": measure, **interval, "games": len(differences)})
    return pd.DataFrame(rows).assign(data=DATA)
