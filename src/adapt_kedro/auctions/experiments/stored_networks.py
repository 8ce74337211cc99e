"""The networks that a run has trained, as a model to ask about new listings."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from adapt_kedro.auctions.adapt.model import Adapt, covariate_kinds
from adapt_kedro.auctions.adapt.variants import TAIL, games_of, network_inputs
from adapt_kedro.auctions.embeddings import DEFAULT_ENCODER, embeddings_from_table
from adapt_kedro.auctions.experiments.predictions import Catalog, chosen
from adapt_kedro.auctions.records import covariates_of, sites_of
from adapt_kedro.auctions.theory.parameters import GAMES, Game
from adapt_kedro.errors import InputError
from adapt_kedro.learning.states import State, from_arrays


def load_adapt(
    catalog: Catalog,
    pipeline: str,
    *,
    method: str = "ADAPT",
    protocol: str,
    seed: int = 0,
    encoder: str | Path = DEFAULT_ENCODER,
    games: Mapping[str, Game] | None = None,
) -> Adapt:
    """One split's InferNet and MB-MDN. `encoder` is the run's, and `games` any of your own that `method` uses."""
    split = {"protocol": protocol, "seed": seed}
    chosen(catalog.load(f"{pipeline}.configuration_scores"), **split, method=method)
    solved = set(catalog.load(f"{pipeline}.game_parameters")["method"])
    if not catalog.exists(f"{pipeline}.infernets") or not solved.issuperset(games_of(method)):
        raise InputError(f"{pipeline} stores no networks of {method}. load_predictions gives its forecasts.")

    def networks(table: str) -> dict[str, State]:
        stored = from_arrays(catalog.load(f"{pipeline}.{table}")).values()
        own = (each for each in stored if each["protocol"] == protocol and seed in each["seeds"])
        return {each["method"]: each["network"] for each in own}

    roles, configurations = (
        chosen(catalog.load(f"{pipeline}.splits"), **split),
        catalog.load(f"{pipeline}.configurations"),
    )
    known = configurations[configurations["configuration"].isin(roles.loc[roles["role"] != "test", "configuration"])]
    vectors = embeddings_from_table(catalog.load(f"{pipeline}.embeddings"))
    tails = chosen(catalog.load(f"{pipeline}.tail_parameters"), **split, method=method) if TAIL in method else None
    state = {
        "parameters": {"seed": seed, "method": method, "encoder": encoder},
        "products": vectors.index,
        "embeddings": vectors.to_numpy(np.float32),
        "sites": sites_of(known).unique().tolist(),
        "covariates": covariate_kinds(known[covariates_of(known)]),
        "games": {name: name not in GAMES for name in games_of(method)},
        "infernets": {name: network for name, network in networks("infernets").items() if name in games_of(method)},
        "mdn": networks("mdns")[method] if network_inputs(method) else None,
        "tail_weight": None if tails is None else tails["tail_weight"].iloc[0],
    }
    return Adapt.from_state(state, games)
