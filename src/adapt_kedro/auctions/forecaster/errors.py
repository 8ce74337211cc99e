"""The model's errors about the log mean durations of some listings, to first order:

    error(x) = Σₖ slopeₖ(x)·(θₖ(x) − its mean) + shared(x)·ε(site) + √item_variance(x)·ε(item)

The ε are standard normal. Standard errors, errors of ratios and joint draws all follow from this one equation.
"""

from typing import NamedTuple

import numpy as np

from adapt_kedro.auctions.forecaster.features import Features
from adapt_kedro.auctions.forecaster.posterior import one_blas_thread
from adapt_kedro.auctions.forecaster.process import Process, in_chunks

PAIRS_TOGETHER = 192


class ListingErrors(NamedTuple):
    process: Process
    row: np.ndarray
    """Each listing's row in all that follows."""
    features: Features
    slopes: np.ndarray
    """∂ log E[N] / ∂θ."""
    process_variance: np.ndarray
    """That of the first term."""
    shared: np.ndarray
    item: np.ndarray
    item_variance: np.ndarray

    @property
    def variances(self) -> np.ndarray:
        return (self.process_variance + (self.shared**2).sum(1) + self.item_variance)[self.row]

    def draws(self, listings: np.ndarray, size: int, generator: np.random.Generator) -> np.ndarray:
        """Of shape (listings, size)."""
        if not len(listings):
            return np.zeros((0, size))
        rows, position = np.unique(self.row[listings], return_inverse=True)
        features = self.features.take(rows)
        with one_blas_thread():
            drawn = self.process.draws(features, self.slopes[rows], self.process_variance[rows], size, generator)
            for site in np.unique(features.site):
                own, shocks = features.site == site, generator.standard_normal((self.shared.shape[1], size), np.float32)
                drawn[own] += self.shared[rows[own]].astype(np.float32) @ shocks
        moving = np.flatnonzero(self.item_variance[rows])
        items, item = np.unique(self.item[rows[moving]], return_inverse=True)
        shocks = generator.standard_normal((len(items), size), np.float32)
        drawn[moving] += np.sqrt(self.item_variance[rows[moving], None]) * shocks[item]
        return drawn[position]

    def contrast_variance(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Var(error(x) − error(x′)), for pairs of listings."""
        variances, left, right = self.variances[left] + self.variances[right], self.row[left], self.row[right]
        covariance = (self.shared[left] * self.shared[right]).sum(1)
        covariance *= self.features.site[left] == self.features.site[right]
        covariance += (self.item[left] == self.item[right]) * self.item_variance[left]
        with one_blas_thread():
            for chunk in self.process.chunks(self.features.take(left)):
                for pairs in in_chunks(chunk, PAIRS_TOGETHER):
                    covariance[pairs] += self._process_covariance(left[pairs], right[pairs])
        return np.where(left == right, 0, variances - 2 * covariance).clip(min=0)

    def _process_covariance(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        (ours, row), (theirs, column) = (np.unique(side, return_inverse=True) for side in (left, right))
        features = self.features.take(ours), self.features.take(theirs)
        return self.process.covariance(*features, self.slopes[ours], self.slopes[theirs])[row, column]
