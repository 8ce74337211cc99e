"""What every method promises. `check_method` tries one on a small synthetic market, through the pipelines' stages."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from adapt_kedro.auctions.adapt.settings import Annealing, InferNetSettings, MdnSettings
from adapt_kedro.auctions.distributions import GRID, Distribution, DurationForecast
from adapt_kedro.auctions.experiments import game_stage, network_stage
from adapt_kedro.auctions.experiments.methods import Experiment, Shares, share_out
from adapt_kedro.auctions.experiments.outside_stage import fit_outside_methods
from adapt_kedro.auctions.experiments.predictions import decode
from adapt_kedro.auctions.experiments.splits import assign_roles, build_splits
from adapt_kedro.auctions.experiments.tables import by_method
from adapt_kedro.auctions.reader import Reading
from adapt_kedro.auctions.records import History
from adapt_kedro.auctions.sources.ingest import ingest
from adapt_kedro.auctions.sources.options import Download, Market
from adapt_kedro.learning.parallel import Compute

CONFIGURATIONS, FEW_TESTED, EMBEDDING_WIDTH = 100, 3, 96


@dataclass(frozen=True)
class Fitted:
    """One split's test auctions, and each method's rows of the tables that a run would store."""

    test: History
    rows: dict[str, pd.DataFrame]


class Trial:
    """Some methods, each a class or a name, fitted on one split and on three variants of it."""

    def __init__(self, *methods: type | str) -> None:
        shares = share_out(Experiment(protocols=("random",), methods=tuple(m for m in methods if isinstance(m, str))))
        classes = {method.__name__: method for method in methods if not isinstance(method, str)}
        self.shares = shares._replace(outside=shares.outside | classes)
        records = ingest("synthetic", None, None, Reading(), Market(configurations=CONFIGURATIONS), Download())
        self.configurations, self.auctions = records.configurations, records.auctions
        self.roles = assign_roles(["random"], self.configurations, self.auctions, 1)[0]
        self.tested = self.roles.loc[self.roles["role"] == "test", "configuration"]

    @cached_property
    def plain(self) -> Fitted:
        return _fit(self.shares, self.configurations, self.auctions, self.roles)

    @cached_property
    def other_test_durations(self) -> Fitted:
        durations = self.auctions["duration"].mask(self.auctions["configuration"].isin(self.tested), 7)
        return _fit(self.shares, self.configurations, self.auctions.assign(duration=durations), self.roles)

    @cached_property
    def other_known_durations(self) -> Fitted:
        durations, is_tested = self.auctions["duration"], self.auctions["configuration"].isin(self.tested)
        halved = self.auctions.assign(duration=durations.where(is_tested, durations // 2 + 1))
        return _fit(self.shares, self.configurations, halved, self.roles)

    @cached_property
    def fewer_test_rows(self) -> Fitted:
        return _fit(self.shares, self.configurations, self.auctions, self.roles.drop(self.tested.index[FEW_TESTED:]))

    def forecast(self, method: str, fitted: Fitted, of: History) -> Distribution:
        return decode(fitted.rows[method], of.configurations, self.shares.games)

    def likelihoods(self, method: str, fitted: Fitted, of: History | None = None) -> np.ndarray:
        auctions = of or self.plain.test
        return self.forecast(method, fitted, auctions).log_likelihood(auctions)


def sums_to_one(trial: Trial, method: str) -> bool:
    """Its probabilities must sum to 1, and its auctions must end within ten million bids."""
    first, rounds = trial.plain.test.take(np.array([0])), np.arange(1, 3001)
    one = trial.forecast(method, trial.plain, first)
    mass = DurationForecast.of(one, 1).pmf(rounds).sum() + one.survival_on(rounds)[0, -1]
    survival = trial.forecast(method, trial.plain, trial.plain.test).survival_on(GRID[:-1])
    return bool(np.isclose(mass, 1) and (np.diff(survival) <= 1e-12).all() and survival[:, -1].max() < 1e-3)


def ignores_test_durations(trial: Trial, method: str) -> bool:
    """A second fit, with the same seed and other test durations, must give the same forecasts."""
    return np.array_equal(trial.likelihoods(method, trial.other_test_durations), trial.likelihoods(method, trial.plain))


def ignores_other_test_rows(trial: Trial, method: str) -> bool:
    """A listing's forecast must not depend on which others are tested, as through a scaler or a PCA fitted on them."""
    few = trial.fewer_test_rows
    return np.allclose(trial.likelihoods(method, few, few.test), trial.likelihoods(method, trial.plain, few.test), 1e-5)


def learns(trial: Trial, method: str) -> bool:
    """Other known durations must give other forecasts, unless it is a game with no free parameter."""
    if method in trial.shares.games and not trial.shares.games[method].free:
        return True
    return not np.array_equal(
        trial.likelihoods(method, trial.other_known_durations), trial.likelihoods(method, trial.plain)
    )


def survives_storing(trial: Trial, method: str) -> bool:
    """Its forecasts must be the same after a trip through parquet."""
    stored = Fitted(trial.plain.test, {method: pd.read_parquet(io.BytesIO(trial.plain.rows[method].to_parquet()))})
    return np.array_equal(trial.likelihoods(method, stored), trial.likelihoods(method, trial.plain))


PROMISES: list[Callable[[Trial, str], bool]] = [
    sums_to_one, ignores_test_durations, ignores_other_test_rows, learns, survives_storing,
]  # fmt: skip


def check_method(method: type | str) -> None:
    """Raises an AssertionError that lists the promises broken by `method`: a class, or a name as in `methods`."""
    trial, name = Trial(method), method if isinstance(method, str) else method.__name__
    if broken := [f"\n  {promise.__doc__}" for promise in PROMISES if not promise(trial, name)]:
        raise AssertionError(f"{name} breaks the contract:{''.join(broken)}")


def _fit(shares: Shares, configurations: pd.DataFrame, auctions: pd.DataFrame, roles: pd.DataFrame) -> Fitted:
    products = configurations.loc[configurations["configuration"].isin(roles["configuration"]), "product"]
    records, vectors = (configurations, auctions, roles), _word_vectors(products)
    compute, annealing = Compute(workers=1), Annealing(steps=15)
    _, inferred = game_stage.train_infernets(*records, vectors, shares.games, InferNetSettings(epochs=4), compute)
    own = game_stage.anneal_configurations(configurations, auctions, shares.annealed, annealing, compute)
    parameters = inferred, game_stage.anneal_parameters(*records, own, shares.annealed, annealing, compute)
    solved = game_stage.solve_games(configurations, shares.games, *parameters)
    tables = [
        *parameters,
        game_stage.fit_tails(*records, solved, shares.tails, *parameters),
        network_stage.train_mdns(*records, vectors, solved, shares.networks, MdnSettings(epochs=4), compute)[1],
        network_stage.fit_forecasters(*records, vectors, shares.forecasters, compute),
        fit_outside_methods(*records, vectors, shares.outside, compute)[0],
    ]
    rows = {method: own for table in tables for method, own in by_method(table).items()}
    return Fitted(build_splits(roles, configurations, auctions)[0].test, rows)


def _word_vectors(products: pd.Series) -> pd.DataFrame:
    """Embeddings that need no encoder."""
    from sklearn.feature_extraction.text import HashingVectorizer

    names = pd.Index(products.unique(), name="product")
    hashed = HashingVectorizer(n_features=EMBEDDING_WIDTH, token_pattern=r"[A-Za-z]+").transform(names)
    return pd.DataFrame(hashed.toarray().astype(np.float32), names)
