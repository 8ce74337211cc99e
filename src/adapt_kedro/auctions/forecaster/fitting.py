"""From a ledger of auctions to the posterior."""

import numpy as np
import pandas as pd
from scipy import sparse

from adapt_kedro.auctions.forecaster.basis import Basis
from adapt_kedro.auctions.forecaster.drift import Drift, infer_drift
from adapt_kedro.auctions.forecaster.exposure import CHUNK, Spells, bin_of, tally
from adapt_kedro.auctions.forecaster.features import Encoding
from adapt_kedro.auctions.forecaster.hazards import Hazards
from adapt_kedro.auctions.forecaster.kernels import Kernel
from adapt_kedro.auctions.forecaster.ledger import Ledger
from adapt_kedro.auctions.forecaster.periods import Periods, into_periods
from adapt_kedro.auctions.forecaster.poisson import PoissonFit
from adapt_kedro.auctions.forecaster.posterior import Posterior, one_blas_thread
from adapt_kedro.auctions.forecaster.prior_mean import prior_log_hazard
from adapt_kedro.auctions.forecaster.process import Process
from adapt_kedro.auctions.forecaster.regression import Regression
from adapt_kedro.auctions.forecaster.settings import DriftSettings, ForecasterSettings
from adapt_kedro.auctions.forecaster.variances import learn_variances
from adapt_kedro.auctions.records import theory_bids

TOLERANCE = 1e-4
# The levels over time and θ are updated in turn, until no level moves by more than this.
SETTLED, MOST_ROUNDS = 0.01, 6
# An auction is never taken for a slip below this time, nor if this many and this share of its listing's are as long.
ALWAYS_CREDIBLE, CREDIBLE_COUNT, CREDIBLE_SHARE = 30.0, 3, 0.1


def fit_posterior(ledger: Ledger, embeddings: pd.DataFrame, settings: ForecasterSettings, seed: int) -> Posterior:
    listings = ledger.configurations
    embeddings = embeddings.loc[listings["product"].unique()]
    encoding = Encoding.of(listings)
    features, theory = encoding.features(listings, embeddings), theory_bids(listings)
    spells, periods = _spells(ledger, features.site, theory)
    drifts = [Drift.none(own) for own in periods]
    counted = tally(spells, theory[spells.listing], len(listings))
    with one_blas_thread():
        basis = Basis.of(counted.endings, settings)
        fit, observed = PoissonFit.start(counted, prior_log_hazard(features.increment_share, settings), basis)
        kernel, observed = learn_variances(Kernel.prior(settings, encoding.covariates), features, fit, observed, seed)
        process = Process(kernel, features, fit.precision, basis)
        regressions = process.regressions
        offset = fit.offset(regressions)
        found = fit.maximise(regressions, offset, fit.regress(regressions, observed), TOLERANCE)
        for _ in range(MOST_ROUNDS if periods else 0):
            if settings.drift is None:
                break
            before, hazards = _stretches(drifts), Hazards.of(theory, offset + found.means @ basis.functions)
            drifts = _update_drifts(drifts, periods, spells, hazards, fit.precision, regressions[0], settings.drift)
            if len(before) == len(periods):  # With one period a site, no auction is stretched.
                break
            scale = theory[spells.listing] * np.exp(_stretches(drifts))[spells.period]
            fit = fit._replace(tally=tally(spells, scale, len(listings)))
            found = fit.maximise(regressions, offset, found, TOLERANCE)
            if np.abs(_stretches(drifts) - before).max() < SETTLED:
                break
        process.condition(found.weights)
    posterior = Posterior(ledger, embeddings, encoding, kernel, basis, fit.precision, found.weights, tuple(drifts))
    vars(posterior)["process"] = process  # Loading derives the very same one.
    return posterior


def _spells(ledger: Ledger, site: np.ndarray, theory: np.ndarray) -> tuple[Spells, list[Periods]]:
    """Periods are numbered on through the sites."""
    auctions, periods = ledger.auctions, list[Periods]()
    listing, (duration, finished, weight) = auctions["configuration"].to_numpy(), ledger.spells()
    period, timing = np.zeros(len(auctions), np.int32), auctions.filter(["batch", "date", "sequence"])
    for _, rows in sorted(pd.Series(period).groupby(site[listing]).indices.items()):
        own = into_periods(timing.iloc[rows])
        period[rows] = own.period + sum(len(earlier.clock) for earlier in periods)
        periods.append(own)
    return Spells(listing, period, duration, finished, weight), periods


def _stretches(drifts: list[Drift]) -> np.ndarray:
    return np.concatenate([drift.stretch for drift in drifts])


def _update_drifts(
    drifts: list[Drift],
    periods: list[Periods],
    spells: Spells,
    hazards: Hazards,
    precision: np.ndarray,
    level: Regression,
    settings: DriftSettings,
) -> list[Drift]:
    """A Newton step on each period's excess of endings, in which the listings' own levels are free to move too.

    A week of new products can then not be mistaken for a week of new bidders.
    """
    stretch = _stretches(drifts)
    sums, cells = np.zeros((3, len(stretch))), sparse.csc_array((len(precision), len(stretch)))
    for start in range(0, len(spells.listing), CHUNK):
        listing, period, duration, finished, count = (column[start : start + CHUNK] for column in spells)
        bids = (duration - 1 + finished / 2) * np.exp(-stretch[period])
        time = bids / hazards.scale[listing]
        ended, expected = count * finished, count * hazards.cumulative(listing, bids)
        rising = count * hazards.rates[listing, bin_of(time)] * time
        sums += [np.bincount(period, values, len(stretch)) for values in (ended, expected, rising)]
        cells += sparse.csc_array((ended + expected + 1e-9, (listing, period)), cells.shape)
    # Each listing's √W, shared among its periods.
    shares = sparse.csc_array(cells * (np.sqrt(precision) / cells.sum(1))[:, None])
    updated, start = [], 0
    for drift, own in zip(drifts, periods, strict=True):
        columns = slice(start, start := start + len(own.clock))
        (ended, expected, rising), share = sums[:, columns], shares[:, columns].toarray()
        shape = float(np.clip((rising.sum() + 5) / (expected.sum() + 5), 0.2, 5))
        information = np.diag(np.sqrt(precision) @ share) - share.T @ (share - level.solve(share))
        shift = shape * (expected - ended) + shape**2 * information @ drift.stretch
        # What one or two listings do may be their own doing, however many auctions they have.
        evidence = share * np.sqrt(precision)[:, None]
        narrowness = (_concentration(evidence) - _concentration(evidence.sum(1))).clip(min=0)
        doubted = np.eye(len(shift)) + information * settings.listing_surprise**2 * narrowness**2
        information, shift = np.linalg.solve(doubted, information), np.linalg.solve(doubted, shift)
        updated.append(infer_drift(own, shape**2 * information, shift, shape, settings))
    return updated


def _concentration(evidence: np.ndarray) -> np.ndarray:
    """1 over the effective number of listings."""
    return (evidence**2).sum(0) / evidence.sum(0) ** 2
