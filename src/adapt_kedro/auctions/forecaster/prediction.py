"""From the posterior to the hazards of some distinct listings, at their items' usual supply."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pandas as pd

from adapt_kedro.auctions.forecaster.errors import ListingErrors
from adapt_kedro.auctions.forecaster.exposure import BINS
from adapt_kedro.auctions.forecaster.features import Features
from adapt_kedro.auctions.forecaster.hazards import Hazards
from adapt_kedro.auctions.forecaster.items import ITEM
from adapt_kedro.auctions.forecaster.ledger import distinct_rows
from adapt_kedro.auctions.forecaster.periods import days
from adapt_kedro.auctions.forecaster.posterior import Posterior, one_blas_thread
from adapt_kedro.auctions.forecaster.prior_mean import prior_log_hazard
from adapt_kedro.auctions.forecaster.support import product_similarity, with_usual_covariates
from adapt_kedro.auctions.records import theory_bids

MOST_THREADS = 8
# A product is wholly familiar at the first of these cosines to the nearest known one, and not at all at the second.
FAMILIAR, UNFAMILIAR = 0.8, 0.5


class Prediction(NamedTuple):
    """A row for each listing. One that leaves covariates out is described by the likeliest of their values."""

    hazards: Hazards
    errors: ListingErrors
    variances: np.ndarray
    """Those of θ, with all the other errors in θ₀'s."""
    level: np.ndarray
    """The site's."""
    item_level: np.ndarray
    similarity: np.ndarray

    def take(self, rows: np.ndarray) -> "Prediction":
        errors = self.errors._replace(row=self.errors.row[rows])
        return Prediction(self.hazards.take(rows), errors, *(column[rows] for column in self[2:]))


def predict(posterior: Posterior, listings: pd.DataFrame, embeddings: pd.DataFrame) -> Prediction:
    """P(N > n) = E[exp(−H(n))], over θ and over the covariates that a listing leaves out."""
    record = posterior.items.of_listings(listings, posterior.kernel.settings.supply)
    level, drift_variance = _levels(posterior, listings)
    # Listings that differ only in their date share the work, unless they lie so far ahead as to be less certain.
    terms = listings.drop(columns="date", errors="ignore")
    kind = distinct_rows(pd.concat([terms, pd.Series(drift_variance)], axis=1, ignore_index=True))[0]
    first = np.unique(kind, return_index=True)[1]
    owner, share, variants = with_usual_covariates(terms.iloc[first], posterior.ledger)
    features, rows = posterior.encoding.features(variants, embeddings), first[owner]
    similarity = product_similarity(features, posterior.process.features)
    own_variance = record["level_variance"].to_numpy()[rows]
    rates, errors, variances = _averaged(posterior, features, drift_variance[rows], own_variance, similarity)
    likeliest = np.unique(owner, return_index=True)[1][kind]
    hazards = Hazards(theory_bids(listings), Hazards(np.ones(len(rates)), rates).mixed(owner, share).rates[kind])
    item_level = record["level"].to_numpy()
    return Prediction(
        hazards.moved(level + item_level, record["hazard_share"].to_numpy()),
        errors._replace(row=likeliest, item=distinct_rows(variants[ITEM])[0]),
        variances[likeliest],
        level,
        item_level,
        similarity[likeliest],
    )


def log_hazard(posterior: Posterior, features: Features, coefficients: np.ndarray) -> np.ndarray:
    """g + θ·φ."""
    prior = prior_log_hazard(features.increment_share, posterior.kernel.settings)
    return prior + coefficients @ posterior.basis.functions


def for_chunks(posterior: Posterior, features: Features, work: Callable[[np.ndarray], None]) -> None:
    """Each thread takes whole chunks, so results do not depend on how many there are."""
    with one_blas_thread(), ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as pool:
        list(pool.map(work, posterior.process.chunks(features)))


def _levels(posterior: Posterior, listings: pd.DataFrame) -> np.ndarray:
    """The level of each listing's site on its day, and the variance that the time until then adds."""
    day = days(listings["date"]) if "date" in listings else np.full(len(listings), np.nan)
    levels = np.zeros((2, len(listings)))
    for site, drift in zip(posterior.ledger.sites, posterior.drifts, strict=True):
        own = (listings["site"] == site).to_numpy()
        levels[:, own] = drift.at(day[own])
    return levels


def _averaged(
    posterior: Posterior,
    features: Features,
    drift_variance: np.ndarray,
    own_variance: np.ndarray,
    similarity: np.ndarray,
) -> tuple[np.ndarray, ListingErrors, np.ndarray]:
    """The rates with θ integrated out, the errors of the log means, and θ's variances.

    Beside θ's own, the listings of a site share these errors of their log means:

        the latest level's, less the part of it that the listing's θ₀ has made up for
        the level's moves until the listing's day
        a random walk in log price above the site's dearest item, and another below its cheapest
        that of a new kind of product, as far as the listing is one

    The last only ties listings together. θ's own variance is wide enough for one auction of an unfamiliar product.
    """
    settings, functions = posterior.kernel.settings, posterior.basis.functions
    latest = np.zeros((len(posterior.drifts) + 1, posterior.responses.shape[1]))
    for site, drift in enumerate(posterior.drifts):
        latest[site, : drift.root.shape[1]] = drift.root[-1]
    beyond = np.log(features.price / features.held_price)
    walks = settings.price_walk * np.sqrt(np.column_stack([beyond, -beyond]).clip(min=0))
    # A new site's own terms have all that doubt already.
    novelty = np.interp(similarity, [UNFAMILIAR, FAMILIAR], [1, 0]) * (features.site < len(posterior.drifts))
    rates, shared = np.empty((len(features), BINS)), np.empty((len(features), latest.shape[1] + 4))
    slopes, of_process, variances = np.empty((3, len(features), len(functions)))

    def average(rows: np.ndarray) -> None:
        some = features.take(rows)
        means, of_process[rows], _ = posterior.process.moments(some)
        coefficients, responses = posterior.coefficients(means)
        centre = log_hazard(posterior, some, coefficients)
        plain = Hazards.of(np.ones(len(rows)), centre)
        slopes[rows] = plain.elasticities() @ functions.T
        of_level = latest[some.site.clip(max=len(latest) - 1)] - responses / plain.weibull_shapes[:, None]
        of_kind, per_level = settings.new_kind * novelty[rows], -slopes[rows, :1]
        shared[rows] = np.column_stack([of_level, np.sqrt(drift_variance[rows]), per_level * walks[rows], of_kind])
        variances[rows] = of_process[rows]
        variances[rows, 0] += ((shared[rows, :-1] ** 2).sum(1) + own_variance[rows]) / per_level[:, 0].clip(
            min=0.1
        ) ** 2
        rates[rows] = Hazards.averaged(plain.scale, centre, np.sqrt(variances[rows]), functions).rates

    for_chunks(posterior, features, average)
    everyone, of_theta = np.arange(len(features)), (slopes**2 * of_process).sum(1)
    errors = ListingErrors(posterior.process, everyone, features, slopes, of_theta, shared, everyone, own_variance)
    return rates, errors, variances
