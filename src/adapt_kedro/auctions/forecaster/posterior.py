"""ADAPT+ once it has been fitted: what is saved of it, and the forecasts that follow from that."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from adapt_kedro.auctions.forecaster.basis import Basis
from adapt_kedro.auctions.forecaster.drift import Drift
from adapt_kedro.auctions.forecaster.exposure import BINS
from adapt_kedro.auctions.forecaster.features import Encoding, Features
from adapt_kedro.auctions.forecaster.hazards import Hazards
from adapt_kedro.auctions.forecaster.items import ITEM, SUPPLIES, Items, count_supply
from adapt_kedro.auctions.forecaster.kernels import Kernel
from adapt_kedro.auctions.forecaster.ledger import Ledger, distinct_rows
from adapt_kedro.auctions.forecaster.periods import days, into_periods
from adapt_kedro.auctions.forecaster.prior_mean import prior_log_hazard
from adapt_kedro.auctions.forecaster.process import Process, Spectra
from adapt_kedro.auctions.records import theory_bids

MOST_THREADS = 8
# Listings, and pairs of them, handled at a time.
CHUNK, PAIRS_TOGETHER = 512, 256


def one_blas_thread() -> threadpool_limits:
    """The number of threads changes the order of sums, and these matrices are too small to gain from more."""
    return threadpool_limits(1, "blas")


class Query(NamedTuple):
    """Distinct listings to forecast."""

    features: Features
    scale: np.ndarray
    """The bids in a unit of time: theory's, at the site's level."""
    level: np.ndarray
    level_variance: np.ndarray
    """What drift, and a price beyond the known ones, add to the variance of θ₀."""
    kind: np.ndarray
    """Numbers that are equal where listings differ in nothing but their scale, as they do on two past days."""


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
    drifts: tuple[Drift, ...]
    """One for each site."""
    spectra: Spectra = ()

    @cached_property
    def process(self) -> Process:
        features = self.encoding.features(self.ledger.configurations, self.embeddings)
        with one_blas_thread():
            process = Process(self.kernel, features, self.precision, self.basis, self.spectra)
            process.condition(self.weights)
        return process

    @cached_property
    def items(self) -> Items:
        ledger = self.ledger
        item, table = distinct_rows(ledger.configurations[ITEM])
        item, supplies, sites = item[ledger.auctions["configuration"]], [], []
        for site in ledger.sites:
            rows = np.flatnonzero((table["site"] == site).to_numpy()[item])
            periods = into_periods(ledger.auctions.filter(["batch", "date", "sequence"]).iloc[rows])
            supplies.append(count_supply(item[rows], periods.schedule, periods.schedule_weeks)[1])
            week = periods.week * max(np.quantile(periods.schedule_weeks, 0.5, method="lower"), 1)
            sites.append({"dated": periods.dated, "week": week})
        supplied = pd.concat(supplies) if supplies else pd.DataFrame(columns=SUPPLIES, dtype=float)
        unknown = {"elasticity": np.nan, "elasticity_error": np.nan, "no_bid_share": 0.0}
        by_site = pd.DataFrame(sites, ledger.sites, ["dated", "week"]).astype({"week": float}).assign(**unknown)
        return Items(table.join(supplied).assign(**unknown), by_site)

    def query(self, listings: pd.DataFrame, embeddings: pd.DataFrame) -> Query:
        features = self.encoding.features(listings, embeddings)
        day = days(listings["date"]) if "date" in listings else np.full(len(listings), np.nan)
        level, variance = np.zeros((2, len(listings)))
        for site, drift in enumerate(self.drifts):
            own = features.site == site
            level[own], variance[own] = drift.at(day[own])
        variance += self.kernel.settings.price_walk**2 * np.abs(np.log(features.price / features.held_price))
        kind = distinct_rows(listings.assign(date=variance))[0]
        return Query(features, theory_bids(listings) * np.exp(level), level, variance, kind)

    def log_hazard(self, features: Features, coefficients: np.ndarray) -> np.ndarray:
        return prior_log_hazard(features.increment_share, self.kernel.settings) + coefficients @ self.basis.functions

    def hazards(self, query: Query) -> tuple[Hazards, np.ndarray]:
        """Each listing's forecast, with θ and the level integrated out; and the standard error of its log mean."""
        first = np.unique(query.kind, return_index=True)[1]
        rates, errors = np.empty((len(first), BINS)), np.empty(len(first))

        def forecast(leaf: int, kinds: np.ndarray) -> None:
            rows = first[kinds]
            features = query.features.take(rows)
            means, variances, _ = self.process.moments(leaf, features)
            variances[:, 0] += query.level_variance[rows]
            log_hazard = self.log_hazard(features, means)
            rates[kinds] = Hazards.averaged(query.scale[rows], log_hazard, variances**0.5, self.basis.functions).rates
            errors[kinds] = np.sqrt((self._slopes(log_hazard) ** 2 * variances).sum(1))

        self.for_chunks(forecast, query.features.take(first))
        return Hazards(query.scale, rates[query.kind]), errors[query.kind]

    def draws(self, query: Query, size: int, generator: np.random.Generator) -> np.ndarray:
        """Joint draws of the errors of the log means."""
        errors = np.zeros((len(query.scale), size))
        if not errors.size:
            return errors
        means = np.empty((len(errors), len(self.basis.variances)))
        sites, site = np.unique(query.features.site, return_inverse=True)
        shocks = generator.standard_normal((len(sites), size))
        with one_blas_thread():
            for leaf, rows in self.process.chunks(query.features, CHUNK):
                means[rows] = self.process.moments(leaf, query.features.take(rows))[0]
            slopes = self._slopes(self.log_hazard(query.features, means))
            for rows, drawn in self.process.draws(query.features, size, 64, generator):
                drawn[:, 0] += np.sqrt(query.level_variance[rows])[:, None] * shocks[site[rows]]
                errors[rows] = np.einsum("nk,nks->ns", slopes[rows], drawn - means[rows, :, None])
        return errors

    def contrast_variance(self, query: Query, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """The variance of the log ratio of two listings' mean durations, for pairs of positions in `query`."""
        variance = np.empty(len(left))

        def compare(leaf: int, pairs: np.ndarray) -> None:
            rows, position = np.unique([left[pairs], right[pairs]], return_inverse=True)
            ours, theirs = position.reshape(2, -1)
            features = query.features.take(rows)
            means, variances, located = self.process.moments(leaf, features)
            slopes = self._slopes(self.log_hazard(features, means))
            own, shared = (slopes**2 * variances).sum(1), self.process.paired_covariances(located, ours, theirs)
            variance[pairs] = own[ours] + own[theirs] - 2 * (slopes[ours] * slopes[theirs] * shared).sum(1)

        self.for_chunks(compare, query.features.take(left), PAIRS_TOGETHER)
        return variance.clip(min=0)

    def _slopes(self, log_hazard: np.ndarray) -> np.ndarray:
        """∂ log E[N] / ∂θ."""
        return Hazards.of(np.ones(len(log_hazard)), log_hazard).elasticities() @ self.basis.functions.T

    def for_chunks(self, work: Callable[[int, np.ndarray], None], features: Features, size: int = CHUNK) -> None:
        """Each thread takes whole chunks, so results do not depend on how many there are."""
        chunks = list(self.process.chunks(features, size))
        with one_blas_thread(), ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as pool:
            list(pool.map(lambda chunk: work(*chunk), chunks))


class ListingErrors(NamedTuple):
    posterior: Posterior
    query: Query
    variances: np.ndarray

    def draws(self, rows: np.ndarray, size: int, generator: np.random.Generator) -> np.ndarray:
        query = Query(self.query.features.take(rows), *(column[rows] for column in self.query[1:]))
        return self.posterior.draws(query, size, generator)

    def contrast_variance(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return self.posterior.contrast_variance(self.query, left, right)
