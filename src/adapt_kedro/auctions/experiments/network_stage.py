"""Stage III: each network's Weibull mixture, and ADAPT+'s hazards, for every test configuration of every split."""

import numpy as np
import pandas as pd

from adapt_kedro.auctions.adapt.settings import MdnSettings
from adapt_kedro.auctions.embeddings import embeddings_from_table
from adapt_kedro.auctions.experiments.methods import EMBEDDING, FORECASTER, Experiment, network_inputs
from adapt_kedro.auctions.experiments.splits import Split, build_splits
from adapt_kedro.auctions.experiments.tables import by_method, for_every_seed, joined, rows_of
from adapt_kedro.auctions.experiments.twins import NOISE_FREE_TWIN
from adapt_kedro.auctions.forecaster.hazards import Hazards
from adapt_kedro.auctions.forecaster.model import Forecaster
from adapt_kedro.auctions.records import CONFIGURATION, covariates_of, theory_bids
from adapt_kedro.auctions.theory.bins import BIN_NAMES, BINS
from adapt_kedro.learning.parallel import Compute, parallel_map


def fit_networks(
    configurations: pd.DataFrame,
    auctions: pd.DataFrame,
    roles: pd.DataFrame,
    embeddings: pd.DataFrame,
    distributions: pd.DataFrame,
    experiment: Experiment,
    settings: MdnSettings,
    compute: Compute,
) -> pd.DataFrame:
    vectors = embeddings_from_table(embeddings)
    splits = _splits(roles, configurations, auctions) if experiment.networks else []
    tasks = [(split, experiment, vectors, rows_of(distributions, split), settings) for split in splits]
    return joined(parallel_map(fit_split_networks, tasks, compute, "MB-MDN"))


def fit_split_networks(
    split: Split, experiment: Experiment, embeddings: pd.DataFrame, distributions: pd.DataFrame, settings: MdnSettings
) -> pd.DataFrame:
    from adapt_kedro.auctions.adapt.descriptions import describer
    from adapt_kedro.auctions.adapt.mdn import fit_mdn, stack_inputs

    configurations, known, tested = split.configurations, split.known.configurations, split.test.configurations
    described = describer(known, embeddings, settings.embedding_components)(configurations)
    # As P(N > n), an auction longer than any in training looks like the longest; as masses it looks like none at all.
    vectors = {game: 1 - rows[BIN_NAMES].cumsum(axis=1) for game, rows in by_method(distributions).items()}
    vectors[EMBEDDING] = pd.DataFrame(described[:, :BINS], configurations.index)

    tables = []
    for method in experiment.networks:
        inputs = network_inputs(method)
        (stack, mask), (test_stack, _) = (
            stack_inputs([vectors[name].loc[part.index].to_numpy() for name in inputs]) for part in (known, tested)
        )
        # With the embedding alone it is the paper's machine learning without theory.
        in_theory_time = experiment.theory_time and set(inputs) != {EMBEDDING}
        unit, test_unit = (theory_bids(part) if in_theory_time else np.ones(len(part)) for part in (known, tested))
        network = fit_mdn(stack, mask, unit, split.known, split.held_out, settings, split.seed)
        tables.append(split.label(network.predict(test_stack, test_unit).to_table(tested.index), method))
    return joined(tables)


def fit_forecasters(
    configurations: pd.DataFrame,
    auctions: pd.DataFrame,
    roles: pd.DataFrame,
    embeddings: pd.DataFrame,
    experiment: Experiment,
    compute: Compute,
) -> pd.DataFrame:
    vectors = embeddings_from_table(embeddings)
    splits = _splits(roles, configurations, auctions) if FORECASTER in experiment.methods else []
    tasks = [(split, vectors) for split in splits if split.seed == split.first_seed]
    return for_every_seed(joined(parallel_map(_fit_forecaster, tasks, compute, FORECASTER)), splits)


def _fit_forecaster(split: Split, embeddings: pd.DataFrame) -> pd.DataFrame:
    model = Forecaster(covariates=covariates_of(split.known.configurations)).fit(split.past.history(), embeddings)
    tested = split.test.configurations
    return split.label(hazards_of(model, tested, embeddings).to_table(tested.index), FORECASTER)


def hazards_of(model: Forecaster, configurations: pd.DataFrame, embeddings: pd.DataFrame) -> Hazards:
    return model.predict(configurations.filter([*CONFIGURATION, "site", *model.covariates]), embeddings).hazards


def _splits(roles: pd.DataFrame, configurations: pd.DataFrame, auctions: pd.DataFrame) -> list[Split]:
    # Noise-free durations are there to test whether the games' parameters can be recovered.
    return build_splits(roles[~roles["protocol"].str.endswith(NOISE_FREE_TWIN)], configurations, auctions)
