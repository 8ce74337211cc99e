"""The nodes that the auction experiments share, in the order of the ADAPT paper's Figure 2."""

import pandas as pd
from kedro.pipeline import Node

from adapt_kedro.auctions.embeddings import embed, embeddings_to_table
from adapt_kedro.auctions.experiments.comparison import summarise
from adapt_kedro.auctions.experiments.game_stage import infer_parameters, solve_games
from adapt_kedro.auctions.experiments.methods import Experiment
from adapt_kedro.auctions.experiments.network_stage import fit_forecasters, fit_networks
from adapt_kedro.auctions.experiments.score_stage import score_methods
from adapt_kedro.auctions.experiments.scores import score_splits
from adapt_kedro.auctions.experiments.splits import nothing_to_test
from adapt_kedro.auctions.experiments.twins import assign_twin_roles
from adapt_kedro.auctions.reports.summary import caveats, verdict
from adapt_kedro.auctions.sources.ingest import from_data
from adapt_kedro.pipelines.console import announce_scores
from adapt_kedro.pipelines.naming import COMPUTE

SPLIT_RECORDS = ["configurations", "auctions", "splits"]
FITTED = ["game_parameters", "mdn_mixtures", "forecaster_hazards"]
SCORED = ["configuration_scores", "period_scores"]


def embed_node() -> Node:
    return Node(embed_products, ["configurations", "params:encoder"], "embeddings", name="embed_products")


def adapt_nodes(run: str, also_scored: tuple[str, ...] = (), may_skip_all: bool = False) -> list[Node]:
    """From records to each test configuration's scores, for the protocols and methods in the parameter block `run`."""
    experiment, embedded = f"params:{run}", [*SPLIT_RECORDS, "embeddings"]
    return [
        Node(
            split if may_skip_all else split_or_stop,
            ["configurations", "auctions", experiment, "params:seeds"],
            ["splits", "skipped"],
            name="split",
        ),
        embed_node(),
        Node(infer_parameters, [*embedded, experiment, "params:infernet", COMPUTE], "game_parameters", name="InferNet"),
        Node(solve_games, ["configurations", "game_parameters"], "game_distributions", name="solve_games"),
        Node(
            fit_networks,
            [*embedded, "game_distributions", experiment, "params:mdn", COMPUTE],
            "mdn_mixtures",
            name="MB-MDN",
        ),
        Node(fit_forecasters, [*embedded, experiment, COMPUTE], "forecaster_hazards", name="ADAPT_plus"),
        Node(
            score_methods,
            [*SPLIT_RECORDS, "true_distributions", experiment, COMPUTE, *FITTED, *also_scored],
            SCORED,
            name="score",
        ),
    ]


def summary_nodes() -> list[Node]:
    return [
        Node(score_splits, "configuration_scores", "scores", name="average"),
        Node(summarise_scores, ["configurations", "skipped", *SCORED], "summary", name="summarise"),
    ]


def summarise_scores(
    configurations: pd.DataFrame, skipped: pd.DataFrame, by_configuration: pd.DataFrame, by_period: pd.DataFrame
) -> pd.DataFrame:
    summary = summarise(configurations, by_configuration, by_period)
    if len(summary):
        notes = [*verdict(summary), *caveats(configurations, skipped, summary)]
        announce_scores("Test scores", summary, notes)
    return summary


def embed_products(configurations: pd.DataFrame, encoder: str) -> pd.DataFrame:
    table = embeddings_to_table(embed(configurations["product"], str(encoder)))
    return from_data(table, configurations["data"].iloc[0])


def split(
    configurations: pd.DataFrame, auctions: pd.DataFrame, experiment: Experiment, seeds: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    return assign_twin_roles(experiment.protocols, configurations, auctions, seeds)


def split_or_stop(
    configurations: pd.DataFrame, auctions: pd.DataFrame, experiment: Experiment, seeds: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    roles, skipped = split(configurations, auctions, experiment, seeds)
    if roles.empty:
        raise nothing_to_test(skipped)
    return roles, skipped
