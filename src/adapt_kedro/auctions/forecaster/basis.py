"""The functions of time φₖ in the log hazard f(listing, bin) = g(listing, bin) + Σₖ θₖ(listing)·φₖ(bin)."""

from typing import NamedTuple, Self

import numpy as np

from adapt_kedro.auctions.forecaster.exposure import BINS, KNOTS, LOG_CENTRES
from adapt_kedro.auctions.forecaster.settings import ForecasterSettings

# A listing with this many endings has half the say of one with very many in where time is resolved finely.
HALF_SAY = 30
# Endings imagined beside the history's, and the share spread evenly so that no bin has none.
IMAGINED_ENDINGS, EVEN_SHARE = 10, 0.002
# Further functions, for the times that few auctions reach. Without them those would look certain.
TAIL_FUNCTIONS = 4
# Variances are rounded to powers of this, so that the functions fall into a few tiers that share their algebra.
TIER_RATIO = 3.0


class Basis(NamedTuple):
    """φ₀ is 1, the level. The others, the shape, are eigenvectors of a Matérn 3/2 kernel over log time.

    `functions` has shape (K, bins), and is orthonormal under the share of endings in each bin. A listing's auctions
    therefore tell about as much of every θₖ, and little of one through another. `variances` are the eigenvalues.
    """

    functions: np.ndarray
    variances: np.ndarray

    @property
    def scales(self) -> list[np.ndarray]:
        """The variances of the level and, if there is one, of the shape."""
        return [scales for scales in np.split(self.variances, [1]) if len(scales)]

    @classmethod
    def of(cls, endings: np.ndarray, settings: ForecasterSettings) -> Self:
        imagined = -np.diff(1 / (1 + KNOTS), append=0)
        seen = (1 / (1 + endings.sum(1) / HALF_SAY)) @ endings
        share = seen * endings.sum() / (seen.sum() or 1) + IMAGINED_ENDINGS * imagined
        share = (1 - EVEN_SHARE) * share / share.sum() + EVEN_SHARE / BINS
        distance = np.abs(LOG_CENTRES[:, None] - LOG_CENTRES) / settings.shape_length_scale
        centring = np.eye(BINS) - share
        smooth = (1 + 3**0.5 * distance) * np.exp(-(3**0.5) * distance)
        covariance = centring @ (smooth + settings.shape_roughness * np.exp(-distance)) @ centring.T
        common = _leading(covariance, share, settings.shape_functions)
        rare = _leading(covariance - common.T @ common, np.ones(BINS), TAIL_FUNCTIONS * (len(common) > 0))
        shapes = np.vstack([common, rare])
        variances = shapes**2 @ share
        tiers = TIER_RATIO ** np.round(np.log(variances) / np.log(TIER_RATIO))
        return cls(np.vstack([np.ones(BINS), shapes / np.sqrt(variances)[:, None]]), np.append(1.0, tiers))


def _leading(covariance: np.ndarray, weight: np.ndarray, count: int) -> np.ndarray:
    """The leading eigenvectors under `weight`, as rows that are scaled to their standard deviations."""
    root = np.sqrt(weight)
    values, vectors = np.linalg.eigh(root[:, None] * covariance * root)
    rows = (vectors * np.sqrt(values.clip(min=1e-12))).T[::-1][:count] / root
    # An eigenvector's sign is arbitrary, and would change which draws a forecast averages over.
    return rows * np.where(rows @ np.linspace(1, 2, BINS) < 0, -1, 1)[:, None]
