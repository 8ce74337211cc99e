"""The nodes that the auction experiments share, in the order of the ADAPT paper's Figure 2."""

import pandas as pd
from kedro.pipeline import Node

from adapt_kedro.auctions.embeddings import embed, embeddings_from_table, embeddings_to_table
from adapt_kedro.auctions.experiments.comparison import summarise
from adapt_kedro.auctions.experiments.design import Design
from adapt_kedro.auctions.experiments.game_stage import (
    anneal_configurations,
    anneal_parameters,
    fit_tails,
    solve_games,
    train_infernets,
)
from adapt_kedro.auctions.experiments.methods import Shares, share_out
from adapt_kedro.auctions.experiments.metrics import flat_metrics
from adapt_kedro.auctions.experiments.network_stage import fit_forecasters, train_mdns
from adapt_kedro.auctions.experiments.outside_stage import fit_outside_methods
from adapt_kedro.auctions.experiments.score_stage import calibrate_methods, score_methods
from adapt_kedro.auctions.experiments.scores import score_splits
from adapt_kedro.auctions.experiments.splits import nothing_to_test
from adapt_kedro.auctions.experiments.twins import assign_twin_roles
from adapt_kedro.auctions.reports.summary import caveats, verdict
from adapt_kedro.auctions.sources.ingest import from_data
from adapt_kedro.pipelines.console import announce_scores


def adapt_nodes(run: str, may_skip_all: bool = False) -> list[Node]:
    """From records to each test configuration's scores, for the protocols and methods in the parameter block `run`."""
    shares = [f"{run}.chosen_{share}" for share in Shares._fields]
    return [
        Node(share_out, f"params:{run}", shares, name=f"{run}.choose_methods", tags="settings"),
        embed_node(run),
        Node(
            split if may_skip_all else split_or_stop,
            [f"{run}.configurations", f"{run}.auctions", f"{run}.embeddings", f"{run}.chosen_design", "params:seeds"],
            [f"{run}.splits", f"{run}.skipped"],
            name=f"{run}.split",
            tags="split",
        ),
        *_game_nodes(run),
        *_duration_nodes(run),
        Node(
            score_methods,
            [*_records(run), f"{run}.true_distributions", *_scored(run)],
            [f"{run}.configuration_scores", f"{run}.period_scores"],
            name=f"{run}.score",
            tags="score",
        ),
    ]


def embed_node(run: str) -> Node:
    inputs = [f"{run}.configurations", "params:encoder"]
    return Node(embed_products, inputs, f"{run}.embeddings", name=f"{run}.embed_products", tags="embed")


def calibration_node(run: str) -> Node:
    inputs = [*_records(run), *_scored(run)]
    return Node(calibrate_methods, inputs, f"{run}.calibration", name=f"{run}.calibrate", tags="score")


def summary_nodes(run: str) -> list[Node]:
    return [
        Node(score_splits, f"{run}.configuration_scores", f"{run}.scores", name=f"{run}.average", tags="score"),
        Node(
            summarise_scores,
            [f"{run}.configurations", f"{run}.skipped", f"{run}.configuration_scores", f"{run}.period_scores"],
            f"{run}.summary",
            name=f"{run}.summarise",
            tags="score",
        ),
        metrics_node(run),
    ]


def metrics_node(run: str) -> Node:
    return Node(flat_metrics, f"{run}.summary", f"{run}.metrics_json", name=f"{run}.metrics", tags="score")


def _game_nodes(run: str) -> list[Node]:
    parameters = [f"{run}.game_parameters", f"{run}.annealed_parameters"]
    annealing = [f"{run}.chosen_annealed", "params:annealing", "params:compute"]
    return [
        Node(
            train_infernets,
            [
                *_records(run),
                f"{run}.embeddings",
                f"{run}.chosen_games",
                "params:infernet",
                "params:compute",
                f"{run}.earlier_infernets",
            ],
            [f"{run}.infernets", f"{run}.game_parameters"],
            name=f"{run}.InferNet",
            tags=["games", "fit"],
        ),
        Node(
            anneal_configurations,
            [f"{run}.configurations", f"{run}.auctions", *annealing],
            f"{run}.own_parameters",
            name=f"{run}.anneal_each",
            tags=["games", "fit"],
        ),
        Node(
            anneal_parameters,
            [*_records(run), f"{run}.own_parameters", *annealing],
            f"{run}.annealed_parameters",
            name=f"{run}.anneal",
            tags=["games", "fit"],
        ),
        Node(
            solve_games,
            [f"{run}.configurations", f"{run}.chosen_games", *parameters],
            f"{run}.game_distributions",
            name=f"{run}.solve_games",
            tags="games",
        ),
        Node(
            fit_tails,
            [*_records(run), f"{run}.game_distributions", f"{run}.chosen_tails", *parameters],
            f"{run}.tail_parameters",
            name=f"{run}.fit_tails",
            tags=["games", "fit"],
        ),
    ]


def _duration_nodes(run: str) -> list[Node]:
    embedded = [*_records(run), f"{run}.embeddings"]
    return [
        Node(
            train_mdns,
            [
                *embedded,
                f"{run}.game_distributions",
                f"{run}.chosen_networks",
                "params:mdn",
                "params:compute",
                f"{run}.earlier_mdns",
            ],
            [f"{run}.mdns", f"{run}.mdn_mixtures"],
            name=f"{run}.MB-MDN",
            tags="fit",
        ),
        Node(
            fit_forecasters,
            [*embedded, f"{run}.chosen_forecasters", "params:compute"],
            f"{run}.forecaster_hazards",
            name=f"{run}.ADAPT_plus",
            tags="fit",
        ),
        Node(
            fit_outside_methods,
            [
                *embedded,
                f"{run}.chosen_outside",
                "params:compute",
                f"{run}.earlier_outside_hazards",
                f"{run}.earlier_fit_times",
            ],
            [f"{run}.outside_hazards", f"{run}.fit_times"],
            name=f"{run}.other_methods",
            tags="fit",
        ),
    ]


def _records(run: str) -> list[str]:
    return [f"{run}.configurations", f"{run}.auctions", f"{run}.splits"]


def _scored(run: str) -> list[str]:
    return [
        f"{run}.chosen_methods",
        f"{run}.chosen_games",
        "params:compute",
        f"{run}.game_parameters",
        f"{run}.annealed_parameters",
        f"{run}.tail_parameters",
        f"{run}.mdn_mixtures",
        f"{run}.forecaster_hazards",
        f"{run}.outside_hazards",
    ]


def embed_products(configurations: pd.DataFrame, encoder: str) -> pd.DataFrame:
    table = embeddings_to_table(embed(configurations["product"], str(encoder)))
    return from_data(table, configurations["data"].iloc[0])


def split(
    configurations: pd.DataFrame, auctions: pd.DataFrame, embeddings: pd.DataFrame, design: Design, seeds: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    return assign_twin_roles(design, configurations, auctions, seeds, embeddings_from_table(embeddings))


def split_or_stop(
    configurations: pd.DataFrame, auctions: pd.DataFrame, embeddings: pd.DataFrame, design: Design, seeds: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    roles, skipped = split(configurations, auctions, embeddings, design, seeds)
    if roles.empty:
        raise nothing_to_test(skipped)
    return roles, skipped


def summarise_scores(
    configurations: pd.DataFrame, skipped: pd.DataFrame, by_configuration: pd.DataFrame, by_period: pd.DataFrame
) -> pd.DataFrame:
    summary = summarise(configurations, by_configuration, by_period)
    protocols = summary["protocol"].unique()
    for protocol in protocols:
        notes = [*verdict(summary), *caveats(configurations, skipped, summary)] if protocol == protocols[-1] else []
        announce_scores("Test scores", summary[summary["protocol"] == protocol], notes)
    return summary
