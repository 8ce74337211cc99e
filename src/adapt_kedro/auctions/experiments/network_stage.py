"""Stage III: each network's Weibull mixture, and ADAPT+'s hazards, for every test configuration of every split."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from adapt_kedro.auctions.adapt.settings import MdnSettings
from adapt_kedro.auctions.adapt.variants import games_of, network_inputs
from adapt_kedro.auctions.embeddings import embeddings_from_table
from adapt_kedro.auctions.experiments.fits import Fit, fits_of, train_networks
from adapt_kedro.auctions.experiments.game_stage import masses_of
from adapt_kedro.auctions.experiments.methods import FORECASTER, Networks
from adapt_kedro.auctions.experiments.splits import build_splits
from adapt_kedro.auctions.experiments.tables import by_method, joined, rows_of
from adapt_kedro.auctions.experiments.twins import without_noise_free
from adapt_kedro.auctions.forecaster.hazards import Hazards
from adapt_kedro.auctions.forecaster.model import Forecaster
from adapt_kedro.auctions.forecaster.settings import ForecasterSettings
from adapt_kedro.auctions.records import CONFIGURATION, History
from adapt_kedro.learning.parallel import Compute, parallel_map
from adapt_kedro.learning.states import Arrays, State, to_arrays


def train_mdns(
    configurations: pd.DataFrame,
    auctions: pd.DataFrame,
    roles: pd.DataFrame,
    embeddings: pd.DataFrame,
    distributions: pd.DataFrame,
    networks: Networks,
    settings: MdnSettings,
    compute: Compute,
    earlier: Arrays | None = None,
) -> tuple[Arrays, pd.DataFrame]:
    """MB-MDN, trained on equation (6) for each set of inputs and each split; and its Weibull mixtures."""
    splits = build_splits(without_noise_free(roles), configurations, auctions) if networks.methods else []
    if not splits:
        return to_arrays({}), joined([])
    from adapt_kedro.auctions.adapt.mdn import FittedMdn, Masses, fit_mdn

    def train(method: str, known: History, held_out: np.ndarray, masses: Masses, seed: int, **shared: Any) -> State:
        return fit_mdn(network_inputs(method), known, held_out, masses=masses, seed=seed, **shared).to_state()

    def masses(method: str, protocol: str, seed: int, history: History) -> Masses:
        return {game: masses_of(solved[protocol, seed][game], history) for game in games_of(method)}

    vectors = embeddings_from_table(embeddings)
    solved = {(split.protocol, split.seed): by_method(rows_of(distributions, split)) for split in splits}
    fits = [fit for method in networks.methods for fit in fits_of(method, splits)]
    tasks = [
        (method, split.known, split.held_out, masses(method, split.protocol, split.seed, split.known), split.seed)
        for method, (split, *_) in fits
    ]
    training = partial(train, embeddings=vectors, theory_time=networks.theory_time, settings=settings)
    trained, tables = train_networks(training, fits, tasks, earlier, compute, "MB-MDN"), []
    for fit in fits:
        network = FittedMdn.from_state(trained[fit.name]["network"])
        for split in fit.splits:
            tested = split.test.configurations
            mixture = network.predict(tested, vectors, masses(fit.method, split.protocol, split.seed, split.test))
            tables.append(split.label(mixture.to_table(tested.index), fit.method))
    return to_arrays(trained), joined(tables)


def fit_forecasters(
    configurations: pd.DataFrame,
    auctions: pd.DataFrame,
    roles: pd.DataFrame,
    embeddings: pd.DataFrame,
    forecasters: dict[str, ForecasterSettings],
    compute: Compute,
) -> pd.DataFrame:
    """ADAPT+, fitted on each split's known auctions; and its hazards."""

    def forecast(fit: Fit) -> pd.DataFrame:
        model = Forecaster(covariates=fit.split.covariates, settings=forecasters[fit.method])
        model.fit(fit.split.past.history(), vectors)
        tables = {}
        for split in fit.splits:
            if split.first_seed == split.seed:
                listings = split.listings()
                tables[split.seed] = hazards_of(model, listings, vectors, split.days).to_table(listings.index)
        return joined(split.label(tables[split.first_seed], fit.method) for split in fit.splits)

    vectors = embeddings_from_table(embeddings)
    splits = build_splits(without_noise_free(roles), configurations, auctions) if forecasters else []
    tasks = [(fit,) for method in forecasters for fit in fits_of(method, splits, seeded=False)]
    return joined(parallel_map(forecast, tasks, compute, FORECASTER))


def hazards_of(
    model: Forecaster, listings: pd.DataFrame, embeddings: pd.DataFrame, days: float | None = None
) -> Hazards:
    """With `days` the listings are a whole schedule. Without, each is forecast at its item's usual supply."""
    terms = listings.filter([*CONFIGURATION, "site", *model.covariates])
    return model.predict(terms.assign(quantity=listings["quantity"] if days else 0), embeddings, days=days).hazards
