"""The search for the best plan: the solver, and the two things that are not linear."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from scipy.optimize import LinearConstraint, minimize_scalar

from adapt_kedro.auctions.decisions.planning.problem import Problem
from adapt_kedro.auctions.decisions.planning.solver import Room, relaxed_quantities, step_edges, whole_quantities
from adapt_kedro.auctions.decisions.planning.usual import shares
from adapt_kedro.auctions.decisions.variation import squared_variation
from adapt_kedro.errors import InputError

# Caution is tried at these multiples of 1 / (the boldest plan's standard deviation), and then refined so many times.
CAUTIONS, REFINEMENTS = 2.0 ** np.arange(-3, 11), 4
# Below this many auctions, so many totals on each side of the best one are tried too.
SHORT, NEAR = 100, 3


class Risk(NamedTuple):
    """A plan loses caution · variance / 2 of its merit. Its takings are expected to be about `scale` in all."""

    caution: float
    scale: float


NO_RISK = Risk(0.0, 0.0)


def best_plan(problem: Problem, risk: Risk = NO_RISK) -> np.ndarray:
    """The quantities of most merit: expected profit, less what the `risk` takes off it."""
    most = _most_auctions(problem) if problem.by_share else None
    # An item's dilution is charged at the average takings of its candidates: as usually mixed, and then as chosen.
    mix, item = problem.share, problem.supply.item
    if (first := relaxed_quantities(*_programme(problem, most, mix, risk))) is not None:
        mix = np.where(np.bincount(item, first)[item] > 0, shares(first, item), mix)
    totals: Sequence[int | None] = [None] if most is None else _best_totals(problem, most, mix, risk)
    found = (whole_quantities(*_programme(problem, total, mix, risk)) for total in totals)
    return max([problem.least, *(each for each in found if each is not None)], key=partial(_merit, problem, risk))


def safe_plan(problem: Problem, loss_chance: Callable[[np.ndarray], float], limit: float) -> np.ndarray:
    """The least cautious plan whose chance of a loss is within the limit."""
    boldest = best_plan(problem)
    if (lowest := loss_chance(boldest)) <= limit:
        return boldest
    unit, scale = _variance(problem, boldest) ** -0.5, boldest @ problem.earnings.takings
    too_bold = 0.0
    for caution in unit * CAUTIONS:
        safe = best_plan(problem, Risk(caution, scale))
        if (chance := loss_chance(safe)) <= limit:
            break
        too_bold, lowest = caution, min(lowest, chance)
    else:
        if not problem.least.any():
            return problem.least
        raise InputError(
            f"No plan has a chance of a loss within {limit:.1%}: the safest that was found has {lowest:.1%}. Lower "
            "the candidates' least quantities, or raise plan.loss_chance."
        )
    for _ in range(REFINEMENTS):
        between = (too_bold + caution) / 2
        if loss_chance(quantity := best_plan(problem, Risk(between, scale))) <= limit:
            safe, caution = quantity, between
        else:
            too_bold = between
    return safe


def _best_totals(problem: Problem, most: int, mix: np.ndarray, risk: Risk) -> Sequence[int]:
    """Where supply is a share, every item's dilution depends on the total. These are the totals worth trying."""

    @cache
    def merit(total: int) -> float:
        quantity = relaxed_quantities(*_programme(problem, total, mix, risk))
        return -np.inf if quantity is None else _merit(problem, risk, quantity)

    fewest, best = int(problem.least.sum()), most
    if most > fewest and merit(most) <= merit(max(int(0.98 * most), fewest)):
        # The search needs finite values, and a total that does not fit is no better than the least plan.
        worst, options = _merit(problem, risk, problem.least), {"xatol": max(0.01 * most, 0.5)}
        shortfall = minimize_scalar(
            lambda total: -max(merit(round(total)), worst - total), bounds=(fewest, most), options=options
        )
        best = max(round(shortfall.x), most, key=merit)
    # In a short schedule whole numbers matter, and a plan that fills its room may have to give way by one or two.
    near = NEAR if best < SHORT or (best == most and most < problem.auctions) else 0
    return range(max(best - near, fewest), min(best + near, most) + 1)


def _most_auctions(problem: Problem) -> int:
    room = _room(problem, None)
    most = relaxed_quantities(room, np.ones(len(room.item)), np.zeros_like(step_edges(room.ceiling)))
    return int((problem.least if most is None else most).sum() + 1e-6)


def _room(problem: Problem, total: int | None) -> Room:
    supply, ceiling, least = problem.supply, problem.ceiling, problem.least
    first = np.unique(supply.item, return_index=True)[1]
    most = np.minimum(problem.most, problem.most_by_share)
    # A candidate that loses even where it is scarcest is never run just to make the others' shares smaller.
    earns = problem.earnings.takings_at(supply, np.ones(len(least))) + problem.earnings.rest > 0
    most = np.maximum(most * earns, least)
    on_record = np.nan_to_num(supply.least)
    if total is not None:
        # The record is one of shares. It yields only as far as it must for these candidates to fill a schedule.
        fullest = np.minimum(np.bincount(supply.item, most), ceiling[first]).sum().clip(1, max(problem.auctions, 1))
        ceiling = np.maximum(np.ceil(ceiling * total / fullest), np.bincount(supply.item, least)[supply.item])
        on_record = on_record * total / max(problem.auctions, 1)
    floor = np.ceil(on_record / problem.limits.reach)[first]
    # The user's own limits come before the record, and so does a schedule too short to hold an item's fewest.
    usual = np.bincount(supply.item, problem.usual)
    floor[(np.bincount(supply.item, least) > 0) | (floor > np.bincount(supply.item, most)) | (floor > usual)] = 0
    uses = np.array([np.ones(len(least)), problem.spending])
    sums = LinearConstraint(uses, [total or 0, 0], [problem.auctions if total is None else total, problem.most_spent])
    return Room(supply.item, least, most, floor, ceiling[first], sums)


def _programme(problem: Problem, total: int | None, mix: np.ndarray, risk: Risk) -> tuple[Room, np.ndarray, np.ndarray]:
    """The solver's arguments, for a schedule of `total` auctions in which items are split by the `mix`."""
    earnings, room, item = problem.earnings, _room(problem, total), problem.supply.item
    supply = problem.supply
    if total is not None:
        supply = supply.with_quantity(total * shares(problem.usual, np.zeros_like(item)))
    first, edges = np.unique(item, return_index=True)[1], step_edges(room.ceiling)
    takings = earnings.takings_at(supply, np.ones(len(item)))
    kept = (earnings.takings_at(supply, edges[:, item]) / takings.clip(min=1e-12))[:, first]
    average = np.bincount(item, mix * takings)
    lost = edges * (1 - kept) * average
    if risk.caution:
        # The variance of the takings, as far as it is this item's: its luck, its own error, and the market's.
        (luck, own_error, shared_error), taken = _errors(problem), edges * kept * average
        variance = edges * kept**2 * np.bincount(item, mix * luck * takings**2)
        variance += taken**2 * np.bincount(item, mix * own_error) + 2 * shared_error * risk.scale * taken
        lost += risk.caution * variance / 2
    return room, takings + earnings.rest, lost


def _errors(problem: Problem) -> tuple[np.ndarray, np.ndarray, float]:
    """Squared shares of a candidate's takings: one auction's luck, and the model's error, its own and shared."""
    forecast = problem.earnings.forecast
    error = forecast.errors.variances[forecast.row]
    return squared_variation(forecast), error - error.min(), error.min()


def _variance(problem: Problem, quantity: np.ndarray) -> float:
    """Of a plan's takings, roughly. It only steers the search: the chance of a loss is the forecast's own."""
    luck, own_error, shared_error = _errors(problem)
    takings = problem.earnings.takings_at(problem.supply.with_quantity(quantity))
    by_item = np.bincount(problem.supply.item, quantity * takings * own_error**0.5)
    return quantity @ (luck * takings**2) + by_item @ by_item + shared_error * (quantity @ takings) ** 2


def _merit(problem: Problem, risk: Risk, quantity: np.ndarray) -> float:
    penalty = risk.caution * _variance(problem, quantity) / 2 if risk.caution else 0.0
    return problem.earnings.profits(quantity).sum() - penalty
