"""Stage III: each network's Weibull mixture for every test configuration of every split."""

import pandas as pd
from torch import Tensor

from adapt_kedro.auctions.adapt.mdn import MdnSettings, fit_mdn, stack_inputs
from adapt_kedro.auctions.embeddings import embeddings_from_table
from adapt_kedro.auctions.experiments.methods import EMBEDDING, FORECASTER, Experiment, network_inputs
from adapt_kedro.auctions.experiments.splits import Split, build_splits
from adapt_kedro.auctions.experiments.tables import by_method, joined, rows_of
from adapt_kedro.auctions.experiments.twins import NOISE_FREE_TWIN
from adapt_kedro.auctions.forecaster.model import Forecaster
from adapt_kedro.auctions.records import History
from adapt_kedro.auctions.theory.bins import BIN_NAMES
from adapt_kedro.learning.parallel import Compute, parallel_map
from adapt_kedro.learning.projection import Projection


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
    tasks = [(split, experiment.networks, vectors, rows_of(distributions, split), settings) for split in splits]
    return joined(parallel_map(fit_split_networks, tasks, compute, "MB-MDN"))


def fit_split_networks(
    split: Split, methods: list[str], embeddings: pd.DataFrame, distributions: pd.DataFrame, settings: MdnSettings
) -> pd.DataFrame:
    def embedded(configurations: pd.DataFrame) -> pd.DataFrame:
        return embeddings.loc[configurations["product"]].set_index(configurations.index)

    reduce = Projection.principal(embedded(split.training.configurations).to_numpy(), settings.embedding_components)
    # As P(N > n), an auction longer than any in training looks like the longest; as masses it looks like none at all.
    vectors = {game: 1 - rows[BIN_NAMES].cumsum(axis=1) for game, rows in by_method(distributions).items()}
    vectors[EMBEDDING] = pd.DataFrame(reduce(embedded(split.configurations).to_numpy()), split.configurations.index)

    def stack(method: str, part: History) -> tuple[Tensor, Tensor]:
        return stack_inputs(
            [vectors[name].loc[part.configurations.index].to_numpy() for name in network_inputs(method)]
        )

    tables = []
    for method in methods:
        (training, mask), (validation, _) = stack(method, split.training), stack(method, split.validation)
        network = fit_mdn((training, validation), mask, split.training, split.validation, settings, split.seed)
        mixture = network.predict(stack(method, split.test)[0])
        tables.append(split.label(mixture.to_table(split.test.configurations.index), method))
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
    return joined(parallel_map(_fit_forecaster, [(split, vectors) for split in splits], compute, FORECASTER))


def _fit_forecaster(split: Split, embeddings: pd.DataFrame) -> pd.DataFrame:
    model = Forecaster(split.seed).fit(split.known.to_records(), embeddings)
    hazards = model.predict(split.test.configurations, embeddings).hazards
    return split.label(hazards.to_table(split.test.configurations.index), FORECASTER)


def _splits(roles: pd.DataFrame, configurations: pd.DataFrame, auctions: pd.DataFrame) -> list[Split]:
    # Noise-free durations are there to test whether the games' parameters can be recovered.
    return build_splits(roles[~roles["protocol"].str.endswith(NOISE_FREE_TWIN)], configurations, auctions)
