"""Each item's own swings in demand, which fade within weeks.

An item's periods are seen as y = μ + v + noise of precision W, where v ~ N(0, σ²·K) and its mean μ is unknown. With
P = (σ²·K + W⁻¹)⁻¹ and μ̂ = 1ᵀPy / 1ᵀP1, this is ordinary kriging:

    v̂ = σ²·K·P·(y − μ̂),    log evidence = −½·(yᵀP·(y − μ̂) + log |I + σ²·W·K| + log 1ᵀP1)
"""

from typing import NamedTuple

import numpy as np

# σ is chosen on this many of the busiest items.
BUSIEST = 64
ITEMS_TOGETHER = 512


class Swings(NamedTuple):
    """A row for each item."""

    means: np.ndarray
    """v̂ in each period, and then in the coming week."""
    variance: np.ndarray
    """That of μ + v in the coming week, beyond what μ would have if the item never swung."""
    evidence: np.ndarray


def infer_swings(seen: np.ndarray, precision: np.ndarray, correlation: np.ndarray, sizes: dict[float, float]) -> Swings:
    """At the likeliest of the `sizes`. K, the `correlation`, has a last row and column for the coming week."""
    busiest = np.argsort(-precision.sum(1), kind="stable")[:BUSIEST]

    def probability(size: float) -> float:
        return np.log(sizes[size]) + krige(seen[busiest], precision[busiest], size**2 * correlation).evidence.sum()

    if not (size := max(sizes, key=probability)):
        return Swings(np.zeros((len(seen), len(correlation))), *np.zeros((2, len(seen))))
    chunks = np.array_split(np.arange(len(seen)), 1 + len(seen) // ITEMS_TOGETHER)
    parts = [krige(seen[rows], precision[rows], size**2 * correlation) for rows in chunks]
    return Swings(*map(np.concatenate, zip(*parts, strict=True)))


def krige(seen: np.ndarray, precision: np.ndarray, covariance: np.ndarray) -> Swings:
    ahead = covariance[-1, :-1]
    system = np.eye(len(ahead)) + precision[..., None] * covariance[:-1, :-1]
    columns = np.stack(np.broadcast_arrays(seen, 1.0, ahead), axis=-1)
    of_seen, of_ones, of_ahead = np.moveaxis(np.linalg.solve(system, precision[..., None] * columns), -1, 0)
    of_mean = of_ones.sum(1)
    residual = of_seen - of_ones * (of_seen.sum(1) / of_mean)[:, None]
    variance = covariance[-1, -1] - of_ahead @ ahead + (1 - of_ones @ ahead) ** 2 / of_mean - 1 / precision.sum(1)
    evidence = -((seen * residual).sum(1) + np.linalg.slogdet(system)[1] + np.log(of_mean)) / 2
    return Swings(residual @ covariance[:-1], variance.clip(min=0), evidence)
