"""The TacTex-06 experiments on simulated games."""

from kedro.pipeline import Node, Pipeline

from adapt_kedro.pipelines.supply_chain.nodes import summarise
from adapt_kedro.supply_chain.experiments.claims import check_claims
from adapt_kedro.supply_chain.experiments.final_round import adapt, train_old_predictors
from adapt_kedro.supply_chain.experiments.groups import learning_curves, transfer
from adapt_kedro.supply_chain.experiments.summary import paired_tests, score, worth_of_prediction
from adapt_kedro.supply_chain.experiments.tournaments import play_altered, play_groups, play_warm_up, train_agent
from adapt_kedro.supply_chain.prediction.examples import make_examples
from adapt_kedro.supply_chain.reports.experiments import experiments_report


def create_pipeline() -> Pipeline:
    nodes = [
        Node(
            play_warm_up,
            ["params:supply_chain", "params:compute"],
            ["supply_chain.warm_up_prices", "supply_chain.warm_up_requests", "supply_chain.warm_up_accounts"],
            name="supply_chain.play_warm_up",
            tags="simulate",
        ),
        Node(
            train_agent,
            ["supply_chain.warm_up_prices", "supply_chain.warm_up_requests", "params:compute"],
            "supply_chain.agent_predictor",
            name="supply_chain.train_agent",
            tags="fit",
        ),
        Node(
            play_altered,
            ["supply_chain.agent_predictor", "params:supply_chain", "params:compute"],
            "supply_chain.altered_accounts",
            name="supply_chain.play_altered",
            tags="simulate",
        ),
        Node(
            play_groups,
            ["supply_chain.agent_predictor", "params:supply_chain", "params:compute"],
            ["supply_chain.prices", "supply_chain.requests", "supply_chain.accounts"],
            name="supply_chain.play_groups",
            tags="simulate",
        ),
        Node(
            make_examples,
            ["supply_chain.prices", "supply_chain.requests", "params:compute"],
            "supply_chain.examples",
            name="supply_chain.make_examples",
            tags="features",
        ),
        Node(
            worth_of_prediction,
            ["supply_chain.altered_accounts"],
            "supply_chain.profit_lost",
            name="supply_chain.profit_lost",
            tags="score",
        ),
        Node(
            learning_curves,
            ["supply_chain.examples", "params:supply_chain", "params:compute"],
            "supply_chain.curve_errors",
            name="supply_chain.learning_curves",
            tags="fit",
        ),
        Node(
            train_old_predictors,
            ["supply_chain.examples", "params:compute"],
            "supply_chain.old_predictors",
            name="supply_chain.train_old_predictors",
            tags="fit",
        ),
        Node(
            transfer,
            ["supply_chain.examples", "params:supply_chain", "params:compute"],
            "supply_chain.transfer_errors",
            name="supply_chain.transfer",
            tags="fit",
        ),
        Node(
            adapt,
            ["supply_chain.examples", "supply_chain.old_predictors", "params:supply_chain", "params:compute"],
            ["supply_chain.adaptation_errors", "supply_chain.adaptation_choices"],
            name="supply_chain.adapt",
            tags="fit",
        ),
        Node(
            paired_tests,
            ["supply_chain.curve_errors", "supply_chain.transfer_errors", "supply_chain.adaptation_errors"],
            "supply_chain.paired_tests",
            name="supply_chain.paired_tests",
            tags="score",
        ),
        Node(
            score,
            ["supply_chain.curve_errors", "supply_chain.transfer_errors", "supply_chain.adaptation_errors"],
            "supply_chain.scores",
            name="supply_chain.score",
            tags="score",
        ),
        Node(
            check_claims,
            ["supply_chain.paired_tests", "supply_chain.adaptation_choices", "supply_chain.profit_lost"],
            "supply_chain.claims",
            name="supply_chain.check_claims",
            tags="score",
        ),
        Node(
            summarise,
            ["supply_chain.scores", "supply_chain.claims", "supply_chain.profit_lost"],
            "supply_chain.metrics_json",
            name="supply_chain.summarise",
            tags="report",
        ),
        Node(
            experiments_report,
            [
                "supply_chain.prices",
                "supply_chain.accounts",
                "supply_chain.scores",
                "supply_chain.paired_tests",
                "supply_chain.adaptation_choices",
                "supply_chain.profit_lost",
                "supply_chain.claims",
            ],
            [
                "supply_chain.report",
                "supply_chain.figure_prices",
                "supply_chain.figure_learning_curves",
                "supply_chain.figure_adaptation",
            ],
            name="supply_chain.report",
            tags="report",
        ),
    ]
    return Pipeline(nodes)
