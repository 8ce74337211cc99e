"""Two points that stand for many: the Gauss rule of a cell, which is exact for cubics and has no negative weight."""

import numpy as np


def two_point_rule(
    cell: np.ndarray, mass: np.ndarray, centre: np.ndarray, cells: int, variance: np.ndarray | float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """Points and weights, each of shape (cells, 2), with the first three moments of each cell's items.

    An item is a symmetric lump of `mass` about `centre`. An empty cell gets weights of zero.
    """
    total = np.bincount(cell, mass, cells)

    def average(values: np.ndarray) -> np.ndarray:
        return np.divide(np.bincount(cell, mass * values, cells), total, out=np.zeros(cells), where=total > 0)

    mean = average(centre)
    offset = centre - mean[cell]
    second = average(offset**2 + variance)
    third = average(offset * (offset**2 + 3 * variance))
    spread_out = second > 1e-12
    lean = np.divide(third, 2 * second, out=np.zeros(cells), where=spread_out)
    half_gap = np.sqrt(second + lean**2)
    upper_share = (1 - np.divide(lean, half_gap, out=np.zeros(cells), where=spread_out)) / 2
    points = (mean + lean)[:, None] + half_gap[:, None] * [-1, 1]
    return points, total[:, None] * np.column_stack([1 - upper_share, upper_share])
