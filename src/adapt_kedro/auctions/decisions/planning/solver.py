"""The best quantities, as a mixed-integer linear programme.

    maximise    Σᵢ qᵢ·worthᵢ − Σₖ yₖ·lossₖ
    subject to  Σ qᵢ = Σ yₖ = Q for each item,    Q = 0 or Q ≥ its floor,    and limits on sums of q

qᵢ is a candidate's quantity, and worthᵢ its profit without dilution. An item's total Q is cut into steps, of which it
takes yₖ, and each auction in step k loses lossₖ to dilution. Later steps lose more, so they are taken in order.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

# An item's total is cut into at most this many steps. Up to that many auctions, each is a step of its own.
STEPS = 48
# The search ends when no plan can be better by more than this share, or after this many branches.
GAP, MOST_BRANCHES = 1e-3, 200
# Whole numbers are chosen afresh for this many items, and for those that the relaxed programme left fractional.
MOST_REOPENED = 16
CONTINUOUS, WHOLE, WHOLE_OR_ZERO = 0, 1, 3


class Room(NamedTuple):
    """The quantities that a plan may choose."""

    item: np.ndarray
    """Each candidate's, numbered from 0."""
    least: np.ndarray
    most: np.ndarray
    floor: np.ndarray
    """The fewest auctions of each item, if it is listed at all."""
    ceiling: np.ndarray
    sums: LinearConstraint


def step_edges(ceiling: np.ndarray) -> np.ndarray:
    """Whole numbers from 0 to each item's ceiling, of shape (steps + 1, items). They are closest near 0."""
    step = np.arange(STEPS + 1)[:, None]
    return np.maximum(np.round(ceiling * (step / STEPS) ** 2), np.minimum(step, ceiling))


def relaxed_quantities(room: Room, worth: np.ndarray, lost: np.ndarray) -> np.ndarray | None:
    """With no floors or whole numbers. `lost` is each item's loss in all at each of its `step_edges`.

    None if no plan fits the room.
    """
    return _solve(room._replace(floor=0 * room.floor), worth, lost, CONTINUOUS)


def whole_quantities(room: Room, worth: np.ndarray, lost: np.ndarray) -> np.ndarray | None:
    """The relaxed quantities are nearly all whole. So the slow search is over the others, and the most listed items,
    whose small steps can take up what rounding leaves."""
    if (relaxed := relaxed_quantities(room, worth, lost)) is None:
        return None
    whole, total = relaxed.round(), np.bincount(room.item, relaxed)
    reopened = (np.bincount(room.item, np.abs(relaxed - whole)) > 1e-6) | ((total > 1e-6) & (total < room.floor - 1e-6))
    reopened[np.argsort(-total, kind="stable")[:MOST_REOPENED]] = True
    free = reopened[room.item]
    narrow = room._replace(least=np.where(free, room.least, whole), most=np.where(free, room.most, whole))
    for each in (narrow, room):
        if (found := _solve(each, worth, lost, WHOLE)) is not None:
            return found.round()
    return None


def _solve(room: Room, worth: np.ndarray, lost: np.ndarray, kind: int) -> np.ndarray | None:
    widths, count, items = np.diff(step_edges(room.ceiling), axis=0), len(worth), len(room.ceiling)
    losses = np.maximum.accumulate(np.diff(lost, axis=0) / widths.clip(min=1))
    step_item, taken = np.nonzero(widths)[1], widths > 0

    def totals(item: np.ndarray) -> sparse.coo_array:
        return sparse.coo_array((np.ones(len(item)), (item, np.arange(len(item)))), shape=(items, len(item)))

    # The variables are q, then Q, then y.
    own = -sparse.eye_array(items)
    rows = sparse.block_array(
        [[totals(room.item), own, None], [None, own, totals(step_item)], [room.sums.A, None, None]]
    )
    balanced = np.zeros(2 * items)
    result = milp(
        np.concatenate([-worth, np.zeros(items), losses[taken]]),
        integrality=np.concatenate(
            [np.full(count, kind), np.where(room.floor > 1, WHOLE_OR_ZERO, kind), np.full(taken.sum(), CONTINUOUS)]
        ),
        bounds=Bounds(
            np.concatenate([room.least, np.where(room.floor > 1, room.floor, 0), np.zeros(taken.sum())]),
            np.concatenate([room.most, room.ceiling, widths[taken]]),
        ),
        constraints=LinearConstraint(rows, np.append(balanced, room.sums.lb), np.append(balanced, room.sums.ub)),
        options={"mip_rel_gap": GAP, "node_limit": MOST_BRANCHES},
    )
    return None if result.x is None else result.x[:count].clip(room.least, room.most)
