"""The search for the best plan: the solver, and the two things that are not linear."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import LinearConstraint, minimize_scalar

from adapt_kedro.auctions.decisions.planning.problem import Problem
from adapt_kedro.auctions.decisions.planning.solver import Room, best_quantities, step_edges
from adapt_kedro.auctions.decisions.planning.usual import shares
from adapt_kedro.auctions.decisions.variation import squared_variation
from adapt_kedro.errors import InputError

# Caution is tried at these multiples of 1 / (the boldest plan's standard deviation), and then refined so many times.
CAUTIONS, REFINEMENTS = 2.0 ** np.arange(-3, 11), 4


def best_plan(problem: Problem, caution: float = 0.0, scale: float = 0.0) -> np.ndarray:
    """The quantities with the highest expected profit − caution · variance / 2, for takings of about `scale` in all."""
    found = _by_total(problem, caution, scale) if problem.by_share else [_solve(problem, None, caution, scale)]
    return max([problem.least, *(each for each in found if each is not None)], key=_merit(problem, caution))


def safe_plan(problem: Problem, loss_chance: Callable[[np.ndarray], float], limit: float) -> np.ndarray:
    """The least cautious plan whose chance of a loss is within the limit."""
    boldest = best_plan(problem)
    if (lowest := loss_chance(boldest)) <= limit:
        return boldest
    unit, scale = _variance(problem, boldest) ** -0.5, boldest @ problem.earnings.takings
    too_bold = 0.0
    for caution in unit * CAUTIONS:
        safe = best_plan(problem, caution, scale)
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
        if loss_chance(quantity := best_plan(problem, between, scale)) <= limit:
            safe, caution = quantity, between
        else:
            too_bold = between
    return safe


def _by_total(problem: Problem, caution: float, scale: float) -> list[np.ndarray | None]:
    """Where supply is a share, every item's dilution depends on the total. So some totals are tried."""
    found, merit = {}, _merit(problem, caution)

    def shortfall(total: float) -> float:
        if (whole := round(total)) not in found:
            found[whole] = _solve(problem, whole, caution, scale)
        quantity = found[whole]
        return np.inf if quantity is None else -merit(quantity)

    fewest, most = problem.least.sum(), _most_auctions(problem)
    if most > fewest and shortfall(most) >= shortfall(most - max(0.02 * most, 1)):
        worst = max([0.0, *(-merit(each) for each in found.values() if each is not None)])
        options = {"xatol": max(0.005 * most, 0.5)}
        minimize_scalar(lambda total: min(shortfall(total), worst), bounds=(fewest, most), options=options)
    return list(found.values())


def _most_auctions(problem: Problem) -> float:
    room = _room(problem, None)
    most = best_quantities(room, np.ones(len(room.item)), np.zeros_like(step_edges(room.ceiling)))
    return 0.0 if most is None else most.sum()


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


def _solve(problem: Problem, total: int | None, caution: float, scale: float) -> np.ndarray | None:
    """An item's dilution is charged at the average takings of its candidates: as usually mixed, then as chosen."""
    earnings, room, item = problem.earnings, _room(problem, total), problem.supply.item
    supply = problem.supply
    if total is not None:
        supply = supply.with_quantity(total * shares(problem.usual, np.zeros_like(item)))
    first, edges = np.unique(item, return_index=True)[1], step_edges(room.ceiling)
    takings = earnings.takings_at(supply, np.ones(len(item)))
    kept = (earnings.takings_at(supply, edges[:, item]) / takings.clip(min=1e-12))[:, first]
    luck, own_error, shared_error = _errors(problem)

    mix, found = problem.share, []
    for _ in range(2):
        average, error = np.bincount(item, mix * takings), np.bincount(item, mix * own_error)
        # The variance of the takings, as far as it is this item's: luck, its own error, and the market's.
        variance = (edges * kept * average) ** 2 * error + 2 * shared_error * scale * edges * kept * average
        variance += edges * kept**2 * np.bincount(item, mix * luck * takings**2)
        quantity = best_quantities(room, takings + earnings.rest, edges * (1 - kept) * average + caution * variance / 2)
        if quantity is None:
            return None
        found.append(quantity)
        chosen = np.where(np.bincount(item, quantity)[item] > 0, shares(quantity, item), mix)
        if np.allclose(chosen, mix):
            break
        mix = chosen
    return max(found, key=_merit(problem, caution))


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


def _merit(problem: Problem, caution: float) -> Callable[[np.ndarray], float]:
    def merit(quantity: np.ndarray) -> float:
        penalty = caution * _variance(problem, quantity) / 2 if caution else 0.0
        return problem.earnings.profits(quantity).sum() - penalty

    return merit
