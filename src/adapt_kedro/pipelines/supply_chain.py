"""The TacTex-06 experiments on simulated games."""

from typing import Any

import pandas as pd
from kedro.pipeline import Node, Pipeline

from adapt_kedro.pipelines.console import announce
from adapt_kedro.pipelines.naming import COMPUTE, prefixed
from adapt_kedro.supply_chain.experiments import claims, final_round, groups, summary, tournaments
from adapt_kedro.supply_chain.prediction.examples import make_examples

SETTINGS = "params:supply_chain"
ERRORS = ["curve_errors", "transfer_errors", "adaptation_errors"]
RESULTS = ["scores", "paired_tests", "adaptation_choices", "profit_lost"]


def create_pipeline() -> Pipeline:
    nodes = [
        Node(
            tournaments.play_warm_up,
            [SETTINGS, COMPUTE],
            ["warm_up_prices", "warm_up_requests", "warm_up_accounts"],
            name="play_warm_up",
        ),
        Node(
            tournaments.train_agent,
            ["warm_up_prices", "warm_up_requests", COMPUTE],
            "agent_predictor",
            name="train_agent",
        ),
        Node(
            tournaments.play_groups,
            ["agent_predictor", SETTINGS, COMPUTE],
            ["prices", "requests", "accounts"],
            name="play_groups",
        ),
        Node(tournaments.play_altered, ["agent_predictor", SETTINGS, COMPUTE], "altered_accounts", name="play_altered"),
        Node(make_examples, ["prices", "requests", COMPUTE], "examples", name="make_examples"),
        Node(groups.learning_curves, ["examples", SETTINGS, COMPUTE], "curve_errors", name="learning_curves"),
        Node(groups.transfer, ["examples", SETTINGS, COMPUTE], "transfer_errors", name="transfer"),
        Node(final_round.train_old_predictors, ["examples", COMPUTE], "old_predictors", name="train_old_predictors"),
        Node(
            final_round.adapt,
            ["examples", "old_predictors", SETTINGS, COMPUTE],
            ["adaptation_errors", "adaptation_choices"],
            name="adapt",
        ),
        Node(score, ERRORS, "scores", name="score"),
        Node(summary.paired_tests, ERRORS, "paired_tests", name="paired_tests"),
        Node(summary.worth_of_prediction, "altered_accounts", "profit_lost", name="profit_lost"),
        Node(check_claims, RESULTS, "claims", name="check_claims"),
        Node(
            report,
            ["prices", "accounts", *RESULTS, "claims"],
            ["report", "figure_prices", "figure_learning_curves", "figure_adaptation"],
            name="report",
        ),
    ]
    return prefixed("supply_chain", nodes)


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
