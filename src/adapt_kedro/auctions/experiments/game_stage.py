"""Stage II: each game's parameters, and the distribution that they imply, for every configuration of every split.

In every stage, what needs torch is imported on use, so that a fault in the input is reported at once.
"""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from adapt_kedro.auctions.adapt.settings import Annealing, InferNetSettings
from adapt_kedro.auctions.adapt.variants import TAIL
from adapt_kedro.auctions.embeddings import embeddings_from_table
from adapt_kedro.auctions.experiments.fits import fits_of, train_networks
from adapt_kedro.auctions.experiments.methods import SA_AVERAGE, SA_UNIFIED
from adapt_kedro.auctions.experiments.splits import Split, build_splits, with_bids
from adapt_kedro.auctions.experiments.tables import by_method, joined, rows_of
from adapt_kedro.auctions.records import History
from adapt_kedro.auctions.theory.bins import BIN_NAMES
from adapt_kedro.auctions.theory.parameters import GAMES, Bidders, Game
from adapt_kedro.auctions.theory.tail import fit_tail_weight
from adapt_kedro.learning.parallel import Compute, parallel_map
from adapt_kedro.learning.states import Arrays, State, to_arrays

PARAMETERS = list(Bidders._fields)


def train_infernets(
    configurations: pd.DataFrame,
    auctions: pd.DataFrame,
    roles: pd.DataFrame,
    embeddings: pd.DataFrame,
    games: dict[str, Game],
    settings: InferNetSettings,
    compute: Compute,
    earlier: Arrays | None = None,
) -> tuple[Arrays, pd.DataFrame]:
    """InferNet, trained on equation (4) for each game and split; and the bidders that it gives each configuration."""

    def train(game: Game, known: History, held_out: np.ndarray, seed: int, **shared: Any) -> State:
        from adapt_kedro.auctions.adapt.infernet import fit_infernet

        return fit_infernet(game, known, held_out, seed=seed, **shared).to_state()

    def bidders(game: Game, trained: State | None, listings: pd.DataFrame) -> Bidders:
        from adapt_kedro.auctions.adapt.infernet import InferNet

        if trained is None:
            return game.bidders(len(listings))
        return InferNet.from_state(trained["network"], game).infer(listings, vectors)

    vectors, splits = embeddings_from_table(embeddings), build_splits(roles, configurations, auctions)
    fits = [fit for name in games for fit in fits_of(name, splits)]
    learned = [fit for fit in fits if games[fit.method].free]
    tasks = [(games[fit.method], fit.split.known, fit.split.held_out, fit.split.seed) for fit in learned]
    training = partial(train, embeddings=vectors, settings=settings)
    networks = train_networks(training, learned, tasks, earlier, compute, "InferNet")
    tables = [
        _labelled(bidders(games[fit.method], networks.get(fit.name), split.configurations), split, fit.method)
        for fit in fits
        for split in fit.splits
    ]
    return to_arrays(networks), joined(tables, ["configuration", *PARAMETERS])


def anneal_configurations(
    configurations: pd.DataFrame,
    auctions: pd.DataFrame,
    methods: tuple[str, ...],
    settings: Annealing,
    compute: Compute,
) -> pd.DataFrame:
    """For SA-Avg: GT2, annealed on each configuration's own auctions."""
    if SA_AVERAGE not in methods:
        return pd.DataFrame(columns=["configuration", *PARAMETERS, "data"])
    from adapt_kedro.auctions.adapt.annealing import anneal_each

    configurations, auctions = with_bids(configurations, auctions)
    histories = {
        data: History.from_tables(rows, auctions[auctions["configuration"].isin(rows["configuration"])])
        for data, rows in configurations.groupby("data", sort=False)
    }
    tasks = [(GAMES["GT2"], history, settings) for history in histories.values()]
    fitted = zip(histories.items(), parallel_map(anneal_each, tasks, compute, SA_AVERAGE), strict=True)
    return joined(
        bidders.to_table().set_index(history.configurations.index).reset_index().assign(data=data)
        for (data, history), bidders in fitted
    )


def anneal_parameters(
    configurations: pd.DataFrame,
    auctions: pd.DataFrame,
    roles: pd.DataFrame,
    own_parameters: pd.DataFrame,
    methods: tuple[str, ...],
    settings: Annealing,
    compute: Compute,
) -> pd.DataFrame:
    """One set of GT2's parameters for a split: the mean of the known configurations' own, or annealed on them all."""

    def anneal(method: str, known: History, is_whole: bool, seed: int) -> pd.Series:
        from adapt_kedro.auctions.adapt.annealing import anneal_each, anneal_unified

        if method == SA_UNIFIED:
            return anneal_unified(GAMES["GT2"], known, settings, seed).to_table().mean()
        if is_whole:
            return own_parameters.set_index("configuration").loc[known.configurations.index, PARAMETERS].mean()
        # A configuration's own parameters were fitted on its later auctions too.
        return anneal_each(GAMES["GT2"], known, settings).to_table().mean()

    splits = build_splits(roles, configurations, auctions) if methods else []
    fits = [fit for method in methods for fit in fits_of(method, splits, seeded=method == SA_UNIFIED)]
    tasks = [(fit.method, fit.split.known, not fit.split.past.is_cut, fit.split.seed) for fit in fits]
    tables = [
        split.label(split.configurations.index.to_frame(index=False).assign(**found), fit.method)
        for fit, found in zip(fits, parallel_map(anneal, tasks, compute, "Annealing"), strict=True)
        for split in fit.splits
    ]
    return joined(tables, ["configuration", *PARAMETERS])


def solve_games(configurations: pd.DataFrame, games: dict[str, Game], *parameters: pd.DataFrame) -> pd.DataFrame:
    """Equations (1) and (2): for each row of `parameters`, the probability of each range of durations."""
    table = joined(parameters)
    if table.empty:
        return joined([], ["configuration", *BIN_NAMES])
    from adapt_kedro.auctions.theory.equilibrium import Equilibrium, Stakes

    described, masses = configurations.set_index("configuration"), np.empty((len(table), len(BIN_NAMES)), np.float32)
    # One game at a time, since a game without probability weighting has a closed form.
    for name, rows in table.groupby("method").indices.items():
        fitted = table.iloc[rows][["configuration", *PARAMETERS]]
        row, distinct = fitted.groupby(list(fitted), sort=False).ngroup(), fitted.drop_duplicates()
        stakes, utility = Stakes.of(described.loc[distinct["configuration"]]), games.get(name, GAMES["GT2"]).utility
        masses[rows] = Equilibrium(stakes, Bidders.from_table(distinct), utility).masses()[row]
    labels = table.drop(columns=[*PARAMETERS, "data"])
    return pd.concat([labels, pd.DataFrame(masses, columns=BIN_NAMES), table["data"]], axis=1)


def fit_tails(
    configurations: pd.DataFrame,
    auctions: pd.DataFrame,
    roles: pd.DataFrame,
    distributions: pd.DataFrame,
    methods: tuple[str, ...],
    *parameters: pd.DataFrame,
) -> pd.DataFrame:
    """Each test configuration's parameters, and the weight that the known auctions give to a log-uniform tail."""
    tables, every_game = [], joined(parameters)
    for split in build_splits(roles, configurations, auctions) if methods else []:
        masses, bidders = (by_method(rows_of(table, split)) for table in (distributions, every_game))
        for method in methods:
            game = method.removesuffix(TAIL)
            weight = fit_tail_weight(masses_of(masses[game], split.known), split.known)
            tested = bidders[game].loc[split.test.configurations.index, PARAMETERS]
            tables.append(split.label(tested.reset_index().assign(tail_weight=weight), method))
    return joined(tables, ["configuration", *PARAMETERS, "tail_weight"])


def masses_of(distributions: pd.DataFrame, history: History) -> np.ndarray:
    """From one split's rows of one game's distributions, those of the configurations of `history`."""
    return distributions.loc[history.configurations.index, BIN_NAMES].to_numpy()


def _labelled(bidders: Bidders, split: Split, game: str) -> pd.DataFrame:
    return split.label(bidders.to_table().set_index(split.configurations.index).reset_index(), game)
