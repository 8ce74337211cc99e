"""What moves a site's auctions over time. An auction of an item in a period lasts exp(s) times as long, where

    s = u(period) + w(item, period) + (β + b(item))·x

u is the site's drift, w the item's own level, and x its crowding. All are learned from each auction's residual
H − δ: its cumulative hazard, less 1 if it ended. That has the mean 0 and the variance 1 under the model, and a further
stretch Δs raises its mean by κ·Δs, where κ is the `weibull_shape` of its hazard.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.special import softmax

from adapt_kedro.auctions.forecaster.drift import Drift, infer_drift
from adapt_kedro.auctions.forecaster.exposure import Spells, Tally, tally
from adapt_kedro.auctions.forecaster.hazards import Hazards
from adapt_kedro.auctions.forecaster.item_levels import ItemLevels, update_item_levels
from adapt_kedro.auctions.forecaster.periods import Periods
from adapt_kedro.auctions.forecaster.regression import Regression
from adapt_kedro.auctions.forecaster.settings import ForecasterSettings, SupplySettings

# The two ways in which s may act are compared on at most this many auctions.
MOST_COMPARED = 50_000
# For an item's own level, an auction counts up to this H, which 95% never reach, so that one alone makes no jump.
FOLLOWED = 3.0
# The items' spread of elasticities is averaged over these multiples of its prior's median, with these weights.
SPREADS, SPREAD_WEIGHTS = np.array([0.25, 0.5, 1, 2]), np.array([0.2, 0.3, 0.3, 0.2])


class Timeline(NamedTuple):
    """One site's auctions: all but `periods` and `items` have a value for each."""

    spells: Spells
    period: np.ndarray
    item: np.ndarray
    """A position among the site's `items`."""
    crowding: np.ndarray
    periods: Periods
    items: int

    def of_configurations(self, rows: np.ndarray) -> Self:
        """Only the auctions of the configurations at `rows`, which are numbered afresh."""
        position = np.full(1 + max(rows.max(), self.spells.configuration.max()), -1)
        position[rows] = np.arange(len(rows))
        configuration = position[self.spells.configuration]
        kept = slice(None) if configuration.min() >= 0 else np.flatnonzero(configuration >= 0)
        spells = self.spells._replace(configuration=configuration).take(kept)
        return type(self)(spells, self.period[kept], self.item[kept], self.crowding[kept], self.periods, self.items)

    @property
    def is_still(self) -> bool:
        """With no order among the auctions, nothing can be seen to move."""
        return len(self.periods.clock) == 1 and len(self.periods.schedule_weeks) == 1


class Movement(NamedTuple):
    drift: Drift
    item_levels: ItemLevels
    elasticity: float
    """β."""
    elasticity_variance: float
    departures: np.ndarray
    """b."""
    departure_variances: np.ndarray
    item_variance: float
    """Var b, among the site's items."""
    hazard_share: float
    """ρ. Time is stretched by exp((1 − ρ)·s), and the hazard scaled by exp(−ρ·κ·s). For Weibull auctions these are the
    same. But where auctions tend to end at certain prices, only the hazard moves. It starts halfway, and then
    is the likelier of 0 and 1."""
    pulls: sparse.csc_array
    """How much a rise in each period's u raises each configuration's pseudo-observation of θ₀, times √W."""

    @classmethod
    def none(cls, timeline: Timeline, settings: SupplySettings) -> Self:
        zeros, periods = np.zeros(timeline.items), len(timeline.periods.clock)
        return cls(
            Drift.none(timeline.periods),
            ItemLevels.none(timeline.items, periods),
            settings.elasticity,
            settings.elasticity_spread**2,
            zeros,
            zeros + settings.item_spread**2,
            settings.item_spread**2,
            0.5,
            sparse.csc_array((0, periods)),
        )

    def stretches(self, timeline: Timeline, rows: slice = slice(None)) -> np.ndarray:
        """s."""
        item, period = timeline.item[rows], timeline.period[rows]
        by_supply = (self.elasticity + self.departures)[item] * timeline.crowding[rows]
        return self.drift.stretch[period] + self.item_levels.at(item, period) + by_supply

    def tally(self, timeline: Timeline, theory: np.ndarray, shapes: np.ndarray) -> Tally:
        """The endings and exposure with s taken out. `theory` and κ have a value for each configuration."""
        configuration = timeline.spells.configuration
        stretch, factor = _applied(self.stretches(timeline), shapes[configuration], self.hazard_share)
        return tally(timeline.spells, theory[configuration] * stretch, factor, len(theory))


class Residuals(NamedTuple):
    """Each auction's δ and H, both times its weight, and its κ."""

    ended: np.ndarray
    expected: np.ndarray
    shape: np.ndarray

    @classmethod
    def of(cls, movement: Movement, timeline: Timeline, hazards: Hazards, followed: float = np.inf) -> Self:
        """An auction is censored where its H reaches `followed`."""
        configuration, duration, finished, weight = timeline.spells
        shape = hazards.weibull_shapes[configuration]
        stretch, factor = _applied(movement.stretches(timeline), shape, movement.hazard_share)
        # A finished auction ended at some moment within its last round.
        cumulative = factor * hazards.cumulative(configuration, (duration - 1 + finished / 2) / stretch)
        return cls(weight * finished * (cumulative < followed), weight * cumulative.clip(max=followed), shape)

    @property
    def precision(self) -> np.ndarray:
        """ω. Halfway between the observed and the expected, which makes a long Newton step about right."""
        return (self.ended + self.expected) / 2 + 1e-9


def update_movement(
    movement: Movement,
    timeline: Timeline,
    hazards: Hazards,
    precision: np.ndarray,
    level: Regression,
    settings: ForecasterSettings,
) -> Movement:
    """One step on each part in turn. `hazards` and W are the configurations', and `level` is the regression of θ₀."""
    if timeline.is_still and settings.drift is None:
        return movement
    residuals = Residuals.of(movement, timeline, hazards)
    movement = _update_drift_and_elasticity(movement, timeline, residuals, precision, level, settings)
    if settings.drift is not None and len(timeline.periods.clock) > 1:
        residuals = Residuals.of(movement, timeline, hazards, FOLLOWED)
        levels = update_item_levels(
            movement.item_levels, timeline.item, timeline.period, residuals, timeline.periods, settings.drift
        )
        movement = movement._replace(item_levels=levels)
    return movement._replace(hazard_share=_likeliest_share(movement, timeline, hazards))


def _applied(stretches: np.ndarray, shapes: np.ndarray, hazard_share: float) -> tuple[np.ndarray, np.ndarray]:
    """The factors on time and on the hazard."""
    return np.exp((1 - hazard_share) * stretches), np.exp(-hazard_share * shapes * stretches)


def _update_drift_and_elasticity(
    movement: Movement,
    timeline: Timeline,
    residuals: Residuals,
    precision: np.ndarray,
    level: Regression,
    settings: ForecasterSettings,
) -> Movement:
    """A Newton step on z = (u, β), in which the configurations' own levels θ₀ and the items' b are free to move too.

    A week of new products can then not be mistaken for a week of new bidders. An auction's row of the design A is κ
    in its period and κ·x, with x taken from its item's mean, so that differences between items say nothing of β.
    With the sums C = Σ ω·A / √W over each configuration, integrating θ₀ out leaves

        information = Aᵀ·ω·A − Cᵀ·(I − B⁻¹)·C,    shift = Aᵀ·(H − δ) + information·z

    An item with the information Iᵢ = Σ ω·κ²·x² about its own elasticity has only the share tᵢ = 1 / (1 + Var b·Iᵢ) of
    that to tell of the site's.
    """
    in_configuration = _indicators(timeline.spells.configuration, len(precision)).T
    in_item, excess = _indicators(timeline.item, timeline.items).T, residuals.expected - residuals.ended
    # ω, scaled to add up to each configuration's W.
    scaling = precision / (in_configuration @ residuals.precision).clip(min=1e-12)
    weight = residuals.precision * scaling[timeline.spells.configuration]
    mean_crowding = in_item @ (weight * timeline.crowding) / (in_item @ weight).clip(min=1e-12)
    slope = residuals.shape * (timeline.crowding - mean_crowding[timeline.item])
    own_information = in_item @ (weight * slope**2)
    told = 1 / (1 + movement.item_variance * own_information)

    of_periods = sparse.diags_array(residuals.shape) @ _indicators(timeline.period, len(timeline.periods.clock))
    design = sparse.hstack([of_periods, sparse.csr_array((slope * told[timeline.item])[:, None])], "csr")
    weighted = sparse.diags_array(weight) @ design
    sums = (in_configuration @ weighted).toarray() / np.sqrt(precision)[:, None]
    information, score = (design.T @ weighted).toarray() - sums.T @ (sums - level.solve(sums)), design.T @ excess
    information[-1, -1] += (told * (1 - told)) @ own_information
    score[-1] += told @ (own_information * movement.departures)
    shift = score + information @ np.append(movement.drift.stretch, movement.elasticity)
    drift, elasticity, variance = _infer_site(timeline, weight, information, shift, settings)

    # Each b follows from what the new u and β leave.
    left = in_item @ (slope * (excess - weight * (of_periods @ (drift.stretch - movement.drift.stretch))))
    left += own_information * (movement.departures + movement.elasticity - elasticity)
    departures = infer_departures(left, own_information, settings.supply.item_spread)
    pulls = sparse.csc_array(sums[:, :-1])
    return Movement(drift, movement.item_levels, elasticity, variance, *departures, movement.hazard_share, pulls)


def _indicators(labels: np.ndarray, count: int) -> sparse.csr_array:
    """A row for each auction, with a 1 in the column of its label."""
    return sparse.csr_array((np.ones(len(labels)), labels, np.arange(len(labels) + 1)), (len(labels), count))


def _infer_site(
    timeline: Timeline, weight: np.ndarray, information: np.ndarray, shift: np.ndarray, settings: ForecasterSettings
) -> tuple[Drift, float, float]:
    """The drift, and β's mean and variance, from the log-likelihood shift·z − ½·zᵀ·information·z.

    Given u, β ~ N(m − v·cᵀu, v), where c is the information that couples them. So integrating β out takes v·c·cᵀ
    from u's information, and m·c from its shift.
    """
    drift, prior = Drift.none(timeline.periods), settings.supply
    if settings.drift is not None:
        doubt = settings.drift.listing_surprise * _narrowness(timeline, weight)
        information, shift = _with_noise(information, shift, np.append(doubt**2, 0))
    coupling, own = information[-1, :-1], information[-1, -1]
    variance = prior.elasticity_spread**2 / (1 + prior.elasticity_spread**2 * own)
    mean = prior.elasticity + variance * (shift[-1] - own * prior.elasticity)
    if settings.drift is not None:
        of_drift = information[:-1, :-1] - variance * np.outer(coupling, coupling)
        drift = infer_drift(timeline.periods, of_drift, shift[:-1] - mean * coupling, settings.drift)
    through_drift = variance * coupling @ drift.root[:-1]
    return drift, float(mean - variance * coupling @ drift.stretch), float(variance + through_drift @ through_drift)


def infer_departures(
    shifts: np.ndarray, information: np.ndarray, spread: float
) -> tuple[np.ndarray, np.ndarray, float]:
    """The means and variances of the items' b ~ N(0, σ²), and σ², given the log-likelihoods shift·b − ½·information·b².

    With v = σ² / (1 + σ²·information), b ~ N(v·shift, v). σ² is weighted by

        log evidence = ½·Σ (v·shift² − log(1 + σ²·information))
    """
    priors = (spread * SPREADS[:, None]) ** 2
    evidence = (shifts**2 * priors / (1 + priors * information) - np.log1p(priors * information)).sum(1) / 2
    prior = float(softmax(evidence + np.log(SPREAD_WEIGHTS)) @ priors[:, 0])
    variances = prior / (1 + prior * information)
    return variances * shifts, variances, prior


def _with_noise(information: np.ndarray, shift: np.ndarray, variances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The likelihood of z, if what was seen is z plus noise of these variances V: both times (I + information·V)⁻¹."""
    system = np.eye(len(shift)) + information * variances
    return np.linalg.solve(system, information), np.linalg.solve(system, shift)


def _narrowness(timeline: Timeline, weight: np.ndarray) -> np.ndarray:
    """How much more than the whole history each period rests on a few items, whose doings may be their own."""

    def concentration(evidence: sparse.csr_array) -> np.ndarray:
        return (evidence**2).sum(0) / (evidence.sum(0) ** 2).clip(min=1e-30)

    cells = sparse.csr_array((weight, (timeline.item, timeline.period)), (timeline.items, len(timeline.periods.clock)))
    return (concentration(cells) - concentration(cells.sum(1))).clip(min=0)


def _likeliest_share(movement: Movement, timeline: Timeline, hazards: Hazards) -> float:
    some = slice(None, None, 1 + len(timeline.item) // MOST_COMPARED)
    configuration, duration, finished, weight = timeline.spells.take(some)
    stretches, shapes = movement.stretches(timeline, some), hazards.weibull_shapes[configuration]

    def log_likelihood(hazard_share: float) -> float:
        stretch, factor = _applied(stretches, shapes, hazard_share)
        before, after = (
            factor * hazards.cumulative(configuration, bids / stretch) for bids in (duration - 1, duration)
        )
        return weight @ (finished * np.log(-np.expm1(before - after) + 1e-300) - before)

    return max((0.0, 1.0), key=log_likelihood)
