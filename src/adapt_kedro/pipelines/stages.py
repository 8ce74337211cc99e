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


def embed_node(run: str) -> Node:
    inputs = [f"{run}.configurations", "params:encoder"]
    return Node(embed_products, inputs, f"{run}.embeddings", name=f"{run}.embed_products", tags="embed")


def adapt_nodes(run: str, also_scored: tuple[str, ...] = (), may_skip_all: bool = False) -> list[Node]:
    """From records to each test configuration's scores, for the protocols and methods in the parameter block `run`."""
    experiment = f"params:{run}"
    records = [f"{run}.configurations", f"{run}.auctions", f"{run}.splits"]
    embedded = [*records, f"{run}.embeddings"]
    fitted = [f"{run}.game_parameters", f"{run}.mdn_mixtures", f"{run}.forecaster_hazards"]
    return [
        Node(
            split if may_skip_all else split_or_stop,
            [f"{run}.configurations", f"{run}.auctions", experiment, "params:seeds"],
            [f"{run}.splits", f"{run}.skipped"],
            name=f"{run}.split",
            tags="split",
        ),
        embed_node(run),
        Node(
            infer_parameters,
            [*embedded, experiment, "params:infernet", "params:compute"],
            f"{run}.game_parameters",
            name=f"{run}.InferNet",
            tags=["games", "fit"],
        ),
        Node(
            solve_games,
            [f"{run}.configurations", f"{run}.game_parameters"],
            f"{run}.game_distributions",
            name=f"{run}.solve_games",
            tags="games",
        ),
        Node(
            fit_networks,
            [*embedded, f"{run}.game_distributions", experiment, "params:mdn", "params:compute"],
            f"{run}.mdn_mixtures",
            name=f"{run}.MB-MDN",
            tags="fit",
        ),
        Node(
            fit_forecasters,
            [*embedded, experiment, "params:compute"],
            f"{run}.forecaster_hazards",
            name=f"{run}.ADAPT_plus",
            tags="fit",
        ),
        Node(
            score_methods,
            [*records, f"{run}.true_distributions", experiment, "params:compute", *fitted, *also_scored],
            [f"{run}.configuration_scores", f"{run}.period_scores"],
            name=f"{run}.score",
            tags="score",
        ),
    ]


def summary_nodes(run: str) -> list[Node]:
    scored = [f"{run}.configuration_scores", f"{run}.period_scores"]
    return [
        Node(score_splits, f"{run}.configuration_scores", f"{run}.scores", name=f"{run}.average", tags="score"),
        Node(
            summarise_scores,
            [f"{run}.configurations", f"{run}.skipped", *scored],
            f"{run}.summary",
            name=f"{run}.summarise",
            tags="score",
        ),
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
