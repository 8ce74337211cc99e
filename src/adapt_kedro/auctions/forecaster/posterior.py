"""ADAPT+ once it has been fitted: all that is saved of it."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pandas as pd
from threadpoolctl import ThreadpoolController

from adapt_kedro.auctions.forecaster.approximate_process import ApproximateProcess
from adapt_kedro.auctions.forecaster.basis import Basis
from adapt_kedro.auctions.forecaster.drift import Drift
from adapt_kedro.auctions.forecaster.features import Encoding, Features
from adapt_kedro.auctions.forecaster.items import Items
from adapt_kedro.auctions.forecaster.kernels import Kernel
from adapt_kedro.auctions.forecaster.ledger import Ledger
from adapt_kedro.auctions.forecaster.process import ExactProcess, Process
from adapt_kedro.auctions.forecaster.regression import ExactRegression

_thread_pools = cache(ThreadpoolController)


def one_blas_thread() -> AbstractContextManager:
    """The number of threads changes the order of sums, and these matrices are too small to gain from more."""
    return _thread_pools().limit(limits=1, user_api="blas")


def process_of(kernel: Kernel, features: Features, precision: np.ndarray, basis: Basis) -> Process:
    if len(features) <= kernel.settings.exact_listings:
        return ExactProcess.of(kernel, features, precision, basis.scales)
    return ApproximateProcess(kernel, features, precision, basis.scales)


@dataclass(frozen=True)
class Posterior:
    ledger: Ledger
    embeddings: pd.DataFrame
    """Those of the ledger's products."""
    encoding: Encoding
    kernel: Kernel
    basis: Basis
    precision: np.ndarray
    """W."""
    weights: np.ndarray
    """α."""
    responses: np.ndarray
    """What each column of a drift's `root` would add to α₀."""
    drifts: tuple[Drift, ...]
    """One for each site."""
    items: Items
    regressions: Sequence[ExactRegression] = ()
    """Those of a saved exact process, which would take half a second to find again."""

    @cached_property
    def process(self) -> Process:
        """Its means are θ₀, then θ₀'s responses, and then the other θₖ."""
        features = self.encoding.features(self.ledger.configurations, self.embeddings)
        if self.regressions:
            return self.conditioned(ExactProcess(self.kernel, features, list(self.regressions)))
        with one_blas_thread():
            return self.conditioned(process_of(self.kernel, features, self.precision, self.basis))

    def conditioned(self, process: Process) -> Process:
        level = np.hstack([self.weights[:, :1], self.responses])
        process.condition([level, self.weights[:, 1:]][: len(process.scales)])
        return process

    def coefficients(self, means: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The process's means, as θ and θ₀'s responses."""
        responses = slice(1, 1 + self.responses.shape[1])
        return np.delete(means, responses, axis=1), means[:, responses]
