"""M5 regression trees, as WEKA's `M5P -R -M 10` grows, prunes and smooths them.

gain of a cut = v^(1/5) − (n_left / n) · v_left^(1/5) − (n_right / n) · v_right^(1/5),   v the variance of y
cost of a subtree with k parameters = training RMSE · (n + 2k) / (n − k)
"""

from dataclasses import dataclass

import numpy as np

from adapt_kedro.supply_chain.compiled import compiled

LEAST_TO_SPLIT = 10
SMOOTHING = 15
TOLERANCE = 1e-6
LEAF = -1


@dataclass(frozen=True)
class M5Tree:
    """Arrays by node. The right child follows the left, and x[feature] ≤ threshold goes left."""

    feature: np.ndarray
    threshold: np.ndarray
    left_child: np.ndarray
    value: np.ndarray

    def predict(self, x: np.ndarray) -> np.ndarray:
        node = np.zeros(len(x), np.int64)
        while len(rows := np.flatnonzero(self.left_child[node] != LEAF)):
            at = node[rows]
            node[rows] = self.left_child[at] + (x[rows, self.feature[at]] > self.threshold[at])
        return self.value[node]


def fit_m5(x: np.ndarray, y: np.ndarray, smooth: bool = True) -> M5Tree:
    columns = np.ascontiguousarray(x.T, dtype=float)
    most_nodes = 2 * len(y)
    feature, start, size = np.zeros((3, most_nodes), np.int64)
    threshold, mean, variance = np.zeros((3, most_nodes))
    left_child = np.full(most_nodes, LEAF)
    rows_by_value = np.argsort(columns, axis=1)
    nodes = _grow(columns, y.astype(float), rows_by_value, feature, threshold, left_child, start, size, mean, variance)
    left_child, size, mean = left_child[:nodes], size[:nodes], mean[:nodes]
    _prune(left_child, size, variance[:nodes])
    return M5Tree(feature[:nodes], threshold[:nodes], left_child, _smoothed(left_child, size, mean) if smooth else mean)


def _prune(left_child: np.ndarray, size: np.ndarray, variance: np.ndarray) -> None:
    def cost(squared_error: float, rows: int, parameters: int) -> float:
        return (squared_error / rows) ** 0.5 * (
            10 if rows <= parameters else (rows + 2 * parameters) / (rows - parameters)
        )

    errors, parameters, sizes = (size * variance).tolist(), [1] * len(size), size.tolist()
    negligible = 1e-5 * variance[0] ** 0.5
    for node in np.flatnonzero(left_child != LEAF)[::-1].tolist():
        left = left_child[node]
        below = errors[left] + errors[left + 1], parameters[left] + parameters[left + 1] + 1
        as_leaf = cost(errors[node], sizes[node], 1)
        if as_leaf <= cost(below[0], sizes[node], below[1]) or as_leaf < negligible:
            left_child[node] = LEAF
        else:
            errors[node], parameters[node] = below


def _smoothed(left_child: np.ndarray, size: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """From a leaf to the root, p ← (n p + 15 · parent's mean) / (n + 15). That is linear in p, so it runs top-down."""
    scale, offset = np.ones(len(size)), np.zeros(len(size))
    level = np.array([0])
    while len(parents := level[left_child[level] != LEAF]):
        level, parents = np.r_[left_child[parents], left_child[parents] + 1], np.tile(parents, 2)
        kept = size[level] / (size[level] + SMOOTHING)
        scale[level] = scale[parents] * kept
        offset[level] = offset[parents] + scale[parents] * (1 - kept) * mean[parents]
    return scale * mean + offset


@compiled(error_model="numpy")
def _best_cut(column: np.ndarray, y: np.ndarray, rows: np.ndarray, mean: float, variance: float) -> tuple[float, int]:
    """The least impurity that a cut of `rows`, sorted by `column`, leaves; and the number of rows on its left."""
    count = len(rows)
    margin = max(count // 5, 1)
    least, left_rows, total, squares = np.inf, 0, 0.0, 0.0
    for rank in range(count - margin - 1):
        deviation = y[rows[rank]] - mean
        total += deviation
        squares += deviation * deviation
        if rank >= margin and column[rows[rank + 1]] - column[rows[rank]] >= TOLERANCE:
            left, right = rank + 1, count - rank - 1
            left_variance = abs(squares / left - (total / left) ** 2)
            right_variance = abs((variance * count - squares) / right - (total / right) ** 2)
            impurity = (left * left_variance**0.2 + right * right_variance**0.2) / count
            if impurity < least:
                least, left_rows = impurity, left
    return least, left_rows


@compiled(error_model="numpy")
def _grow(
    columns: np.ndarray,
    y: np.ndarray,
    rows_by_value: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    left_child: np.ndarray,
    start: np.ndarray,
    size: np.ndarray,
    mean: np.ndarray,
    variance: np.ndarray,
) -> int:
    """Fills the arrays by node, and returns their number. A node's rows stay together, sorted by every feature."""
    goes_left, right_rows = np.empty(len(y), np.int64), np.empty(len(y), np.int64)
    size[0] = len(y)
    node, nodes = -1, 1
    while node + 1 < nodes:
        node += 1
        first, count = start[node], size[node]
        for row in rows_by_value[0, first : first + count]:
            mean[node] += y[row] / count
        for row in rows_by_value[0, first : first + count]:
            variance[node] += (y[row] - mean[node]) ** 2 / count
        if count < LEAST_TO_SPLIT or variance[node] <= 0.05**2 * variance[0]:
            continue
        least, left_rows = np.inf, 0
        for each in range(len(columns)):
            rows = rows_by_value[each, first : first + count]
            impurity, on_left = _best_cut(columns[each], y, rows, mean[node], variance[node])
            if impurity < least - TOLERANCE:
                least, left_rows, feature[node] = impurity, on_left, each
        if left_rows == 0:
            continue

        column, rows = columns[feature[node]], rows_by_value[feature[node], first : first + count]
        threshold[node] = (column[rows[left_rows - 1]] + column[rows[left_rows]]) / 2
        for rank in range(count):
            goes_left[rows[rank]] = rank < left_rows
        for each in range(len(columns)):
            rows, lefts = rows_by_value[each, first : first + count], 0
            for rank in range(count):
                # Writing to both sides avoids a branch that cannot be predicted.
                moved = rows[rank]
                rows[lefts] = right_rows[rank - lefts] = moved
                lefts += goes_left[moved]
            for rank in range(count - lefts):
                rows[lefts + rank] = right_rows[rank]
        left_child[node] = nodes
        start[nodes], size[nodes] = first, left_rows
        start[nodes + 1], size[nodes + 1] = first + left_rows, count - left_rows
        nodes += 2
    return nodes
