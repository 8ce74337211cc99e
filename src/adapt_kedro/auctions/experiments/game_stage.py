"""Stage II: each game's parameters, and the distribution that they imply, for every configuration of every split.

In every stage, what needs torch is imported on use, so that a fault in the input is reported at once.
"""

import numpy as np
import pandas as pd

from adapt_kedro.auctions.adapt.settings import Annealing, InferNetSettings
from adapt_kedro.auctions.embeddings import embeddings_from_table
from adapt_kedro.auctions.experiments.methods import SA_AVERAGE, SA_UNIFIED, Experiment
from adapt_kedro.auctions.experiments.splits import Split, build_splits
from adapt_kedro.auctions.experiments.tables import joined
from adapt_kedro.auctions.experiments.timing import is_cut
from adapt_kedro.auctions.records import History
from adapt_kedro.auctions.theory.bins import BIN_NAMES, EDGES, bin_masses
from adapt_kedro.auctions.theory.parameters import GAMES, Bidders
from adapt_kedro.errors import InputError
from adapt_kedro.learning.parallel import Compute, parallel_map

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
    from adapt_kedro.auctions.adapt.infernet import fit_infernet

    configurations, tables = split.configurations, []
    for name in games:
        if GAMES[name].free:
            network = fit_infernet(GAMES[name], split.known, split.held_out, embeddings, settings, split.seed)
            bidders = network.infer(configurations)
        else:
            bidders = GAMES[name].bidders(len(configurations))
        tables.append(split.label(bidders.to_table().set_index(configurations.index).reset_index(), name))
    return joined(tables)


def anneal_configurations(
    configurations: pd.DataFrame, auctions: pd.DataFrame, settings: Annealing, compute: Compute
) -> pd.DataFrame:
    """GT2 fitted to each configuration's own auctions, which no split can change."""
    from adapt_kedro.auctions.adapt.annealing import anneal_each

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
    from adapt_kedro.auctions.adapt.annealing import anneal_unified

    if is_cut(roles).any():
        raise InputError("SA-Avg fits each configuration on all its auctions, so it cannot follow a split by time.")
    splits = build_splits(roles, configurations, auctions)
    tasks = [(GAMES["GT2"], split.known, settings, split.seed) for split in splits]
    own, tables = own_parameters.set_index("configuration")[PARAMETERS], []
    for split, unified in zip(splits, parallel_map(anneal_unified, tasks, compute, SA_UNIFIED), strict=True):
        fits = {SA_AVERAGE: own.loc[split.known.configurations.index], SA_UNIFIED: unified.to_table()}
        tested = split.test.configurations.index.to_frame(index=False)
        tables += [split.label(tested.assign(**fit.mean()), method) for method, fit in fits.items()]
    return joined(tables)


def solve_games(configurations: pd.DataFrame, parameters: pd.DataFrame) -> pd.DataFrame:
    """For each row of `parameters`, the probability of each range of durations."""
    from adapt_kedro.auctions.theory.equilibrium import Equilibrium, Stakes
    from adapt_kedro.learning.threads import one_thread

    described = configurations.set_index("configuration")
    masses = np.empty((len(parameters), len(BIN_NAMES)), np.float32)
    # One game at a time, since a game without probability weighting has a closed form.
    for rows in parameters.groupby("method").indices.values():
        fitted = parameters.iloc[rows][["configuration", *PARAMETERS]]
        row, distinct = fitted.groupby(list(fitted), sort=False).ngroup(), fitted.drop_duplicates()
        game = Equilibrium(Stakes.of(described.loc[distinct["configuration"]]), Bidders.from_table(distinct))
        with one_thread():
            masses[rows] = bin_masses(game.survival_on(EDGES))[row]
    labels = parameters.drop(columns=PARAMETERS, errors="ignore")
    return pd.concat([labels, pd.DataFrame(masses, parameters.index, BIN_NAMES)], axis=1)
