"""Stage II: each game's parameters, and the distribution that they imply, for every configuration of every split."""

import numpy as np
import pandas as pd

from adapt_kedro.auctions.adapt.annealing import Annealing, anneal_each, anneal_unified
from adapt_kedro.auctions.adapt.infernet import InferNetSettings, fit_infernet
from adapt_kedro.auctions.embeddings import embeddings_from_table
from adapt_kedro.auctions.experiments.methods import SA_AVERAGE, SA_UNIFIED, Experiment
from adapt_kedro.auctions.experiments.splits import Split, build_splits
from adapt_kedro.auctions.experiments.tables import joined
from adapt_kedro.auctions.records import History
from adapt_kedro.auctions.theory.bins import BIN_NAMES, EDGES, bin_masses
from adapt_kedro.auctions.theory.equilibrium import Equilibrium, Stakes
from adapt_kedro.auctions.theory.parameters import GAMES, Bidders
from adapt_kedro.errors import InputError
from adapt_kedro.learning.parallel import Compute, parallel_map
from adapt_kedro.learning.threads import one_thread

PARAMETERS = list(Bidders._fields)


def infer_parameters(
    configurations: pd.DataFrame,
    auctions: pd.DataFrame,
    roles: pd.DataFrame,
    embeddings: pd.DataFrame,
    experiment: Experiment,
    settings: InferNetSettings,
    compute: Compute,
) -> pd.DataFrame:
    vectors = embeddings_from_table(embeddings)
    tasks = [(split, experiment.games, vectors, settings) for split in build_splits(roles, configurations, auctions)]
    return joined(parallel_map(infer_split, tasks, compute, "InferNet"))


def infer_split(split: Split, games: list[str], embeddings: pd.DataFrame, settings: InferNetSettings) -> pd.DataFrame:
    configurations, tables = split.configurations, []
    for name in games:
        if GAMES[name].free:
            network = fit_infernet(GAMES[name], split.training, split.validation, embeddings, settings, split.seed)
            bidders = network.infer(configurations, embeddings)
        else:
            bidders = GAMES[name].bidders(len(configurations))
        tables.append(split.label(bidders.to_table().set_index(configurations.index).reset_index(), name))
    return joined(tables)


def anneal_configurations(
    configurations: pd.DataFrame, auctions: pd.DataFrame, settings: Annealing, compute: Compute
) -> pd.DataFrame:
    """GT2 fitted to each configuration's own auctions, which no split can change."""
    parts = [rows for _, rows in configurations.groupby("data", sort=False)]
    histories = [
        History.from_tables(rows, auctions[auctions["configuration"].isin(rows["configuration"])]) for rows in parts
    ]
    fitted = parallel_map(
        anneal_each, [(GAMES["GT2"], history, settings) for history in histories], compute, SA_AVERAGE
    )
    labels = configurations[["data", "configuration"]]
    return pd.concat([labels, joined(bidders.to_table() for bidders in fitted)], axis=1)


def anneal_parameters(
    configurations: pd.DataFrame,
    auctions: pd.DataFrame,
    roles: pd.DataFrame,
    own_parameters: pd.DataFrame,
    settings: Annealing,
    compute: Compute,
) -> pd.DataFrame:
    """SA-Avg's and SA-Unified's parameters for every test configuration."""
    if roles["cutoff"].notna().any():
        raise InputError("SA-Avg fits each configuration on all its auctions, so it cannot follow the time protocol.")
    splits = build_splits(roles, configurations, auctions)
    tasks = [(GAMES["GT2"], split.training, settings, split.seed) for split in splits]
    own, tables = own_parameters.set_index("configuration")[PARAMETERS], []
    for split, unified in zip(splits, parallel_map(anneal_unified, tasks, compute, SA_UNIFIED), strict=True):
        fits = {SA_AVERAGE: own.loc[split.training.configurations.index], SA_UNIFIED: unified.to_table()}
        tested = split.test.configurations.index.to_frame(index=False)
        tables += [split.label(tested.assign(**fit.mean()), method) for method, fit in fits.items()]
    return joined(tables)


@one_thread()
def solve_games(configurations: pd.DataFrame, parameters: pd.DataFrame) -> pd.DataFrame:
    """For each row of `parameters`, the probability of each range of durations."""
    described = configurations.set_index("configuration")
    masses = np.empty((len(parameters), len(BIN_NAMES)), np.float32)
    # One game at a time, since a game without probability weighting has a closed form.
    for rows in parameters.groupby(["protocol", "seed", "method"]).indices.values():
        fitted = parameters.iloc[rows]
        game = Equilibrium(Stakes.of(described.loc[fitted["configuration"]]), Bidders.from_table(fitted))
        masses[rows] = bin_masses(game.survival_on(EDGES))
    return pd.concat([parameters.drop(columns=PARAMETERS), pd.DataFrame(masses, parameters.index, BIN_NAMES)], axis=1)
