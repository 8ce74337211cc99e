"""From a ledger of auctions to the posterior.

The kernel's variances, the coefficients θ and each site's movement over time depend on each other, so they are updated
in turn: all three on a sample of each site (`variances.py`), and then the last two on everything, until they settle.
"""

import numpy as np
import pandas as pd

from adapt_kedro.auctions.forecaster.basis import Basis
from adapt_kedro.auctions.forecaster.exposure import BINS, Spells, Tally
from adapt_kedro.auctions.forecaster.features import Encoding
from adapt_kedro.auctions.forecaster.items import ITEM, Items, count_supply
from adapt_kedro.auctions.forecaster.kernels import Kernel
from adapt_kedro.auctions.forecaster.ledger import Ledger, distinct_rows
from adapt_kedro.auctions.forecaster.movement import Movement, Timeline, update_movement
from adapt_kedro.auctions.forecaster.no_bids import no_bid_shares
from adapt_kedro.auctions.forecaster.periods import into_periods
from adapt_kedro.auctions.forecaster.poisson import Coefficients, PoissonFit
from adapt_kedro.auctions.forecaster.posterior import Posterior, one_blas_thread, process_of
from adapt_kedro.auctions.forecaster.prior_mean import prior_log_hazard
from adapt_kedro.auctions.forecaster.process import Process
from adapt_kedro.auctions.forecaster.settings import ForecasterSettings
from adapt_kedro.auctions.forecaster.variances import learn_variances
from adapt_kedro.auctions.records import theory_bids

TOLERANCE = 1e-4
# Movements and θ have settled when the auctions' stretches change by less than this, in root mean square.
SETTLED, MOST_ROUNDS = 0.012, 6


def fit_posterior(ledger: Ledger, embeddings: pd.DataFrame, settings: ForecasterSettings, seed: int) -> Posterior:
    configurations = ledger.configurations
    embeddings = embeddings.loc[configurations["product"].unique()]
    encoding = Encoding.of(configurations)
    features, theory = encoding.features(configurations, embeddings), theory_bids(configurations)
    timelines, records = _timelines(ledger, features.site)
    movements = [Movement.none(timeline, settings.supply) for timeline in timelines]
    counted = _tally(movements, timelines, theory, np.ones(len(theory)))
    with one_blas_thread():
        basis = Basis.of(counted.endings, settings)
        fit, observed = PoissonFit.start(counted, prior_log_hazard(features.increment_share, settings), theory, basis)
        prior = Kernel.prior(settings, encoding.covariates)
        kernel, movements = learn_variances(prior, features, fit, observed, timelines, movements, seed)
        process = process_of(kernel, features, fit.precision, basis)
        found, movements = _settle(process, fit, observed, timelines, movements)
        responses = _responses(process, fit.precision, movements)
        drifts, items = tuple(movement.drift for movement in movements), Items.of(records, timelines, movements)
        posterior = Posterior(
            ledger, embeddings, encoding, kernel, basis, fit.precision, found.weights, responses, drifts, items
        )
        vars(posterior)["process"] = posterior.conditioned(process)  # Loading derives the very same one.
    return posterior


def _timelines(ledger: Ledger, site: np.ndarray) -> tuple[list[Timeline], list[pd.DataFrame]]:
    """Each site's auctions, and the record of its items."""
    auctions = ledger.auctions
    configuration, timing = (
        auctions["configuration"].to_numpy(),
        auctions.filter(["batch", "finished", "date", "sequence"]),
    )
    spells, no_bid = Spells(configuration, *ledger.spells()), auctions["duration"].to_numpy() == 0
    timelines, records = [], []
    for number, rows in sorted(pd.Series(configuration).groupby(site[configuration]).indices.items()):
        own, periods = np.flatnonzero(site == number), into_periods(timing.iloc[rows])
        item_of, items = distinct_rows(ledger.configurations[ITEM].iloc[own])
        item = item_of[np.searchsorted(own, configuration[rows])]
        crowding, supplies = count_supply(item, periods)
        shares, usual = no_bid_shares(np.bincount(item, no_bid[rows]), np.bincount(item))
        timelines.append(Timeline(spells.take(rows), periods.period, item, crowding, periods, len(items)))
        records.append(items.join(supplies).assign(no_bid_share=shares, site_no_bid_share=usual))
    return timelines, records


def _tally(movements: list[Movement], timelines: list[Timeline], theory: np.ndarray, shapes: np.ndarray) -> Tally:
    total = np.zeros((2, len(theory), BINS))
    for movement, timeline in zip(movements, timelines, strict=True):
        own = np.flatnonzero(np.bincount(timeline.spells.configuration))
        total[:, own] = movement.tally(timeline.of_configurations(own), theory[own], shapes[own])
    return Tally(*total)


def _settle(
    process: Process, fit: PoissonFit, observed: np.ndarray, timelines: list[Timeline], movements: list[Movement]
) -> tuple[Coefficients, list[Movement]]:
    regressions, settings = process.regressions, process.kernel.settings
    offset, found = fit.offset(regressions), fit.regress(regressions, observed)
    change = np.inf
    for turn in range(MOST_ROUNDS + 1):
        if not all(timeline.is_still for timeline in timelines):
            shapes = fit.hazards(offset, found).weibull_shapes
            fit = fit._replace(tally=_tally(movements, timelines, fit.theory, shapes))
        found = fit.maximise(regressions, offset, found, TOLERANCE)
        if change < SETTLED or turn == MOST_ROUNDS:
            break
        hazards, change = fit.hazards(offset, found), 0.0
        for site, (before, timeline) in enumerate(zip(movements, timelines, strict=True)):
            movements[site] = update_movement(before, timeline, hazards, fit.precision, regressions[0], settings)
            change = max(change, np.std(movements[site].stretches(timeline) - before.stretches(timeline)))
    return found, movements


def _responses(process: Process, precision: np.ndarray, movements: list[Movement]) -> np.ndarray:
    """How α₀ would differ under each of the errors of u that are the columns of its `root`: √W·B⁻¹·C·root.

    A site's errors hardly reach another's forecasts, so the sites use the same columns.
    """
    pulls = np.zeros((len(precision), max((movement.drift.root.shape[1] for movement in movements), default=0)))
    for movement in movements:
        if columns := movement.drift.root.shape[1]:
            pulls[:, :columns] += movement.pulls @ movement.drift.root[:-1]
    return np.sqrt(precision)[:, None] * process.regressions[0].solve(pulls)
