"""The Gaussian process of a large history: exact within neighbourhoods, and through inducing points between them."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from scipy.linalg.lapack import dpstrf

from adapt_kedro.auctions.forecaster.approximate_regression import ApproximateRegression, Neighbourhood
from adapt_kedro.auctions.forecaster.features import Features
from adapt_kedro.auctions.forecaster.kernels import Kernel
from adapt_kedro.auctions.forecaster.neighbourhoods import grow, members
from adapt_kedro.auctions.forecaster.process import Moments, Process, in_chunks

SMALLEST_NEIGHBOURHOOD = 256
# Inducing points are picked from this many times as many configurations.
CANDIDATES = 3


class Inducing(NamedTuple):
    """Positions among the process's inducing configurations, and the matrix that turns covariances with them into Φ."""

    columns: np.ndarray
    whitening: np.ndarray


class Placed(NamedTuple):
    """New listings, as one side's regression sees them."""

    loadings: np.ndarray
    """φ."""
    roots: dict[float, np.ndarray]
    """For each scale, the `shared_root`."""
    leaves: dict[int, tuple[np.ndarray, np.ndarray]]
    """For each neighbourhood, its listings' positions and their projections v."""


class ApproximateProcess(Process[list[Placed]]):
    """Its time grows with the number of configurations."""

    regressions: list[ApproximateRegression]

    def __init__(self, kernel: Kernel, features: Features, precision: np.ndarray, scales: list[np.ndarray]) -> None:
        super().__init__(kernel, features, scales)
        exact = kernel.settings.exact_listings
        # Neighbourhoods shrink as the history grows, so that factorising them takes no longer than at `exact`.
        self._tree = grow(features, max(min(SMALLEST_NEIGHBOURHOOD, exact), int((exact**3 / len(features)) ** 0.5)))
        self._choose_inducing(precision)
        parts: list[list[Neighbourhood]] = [[] for _ in scales]
        for _, rows in members(self._tree, features):
            own = features.take(rows)
            covariances, loadings = kernel(own, own), self._loadings(kernel, own)
            for side, part in enumerate(parts):
                part.append(Neighbourhood.of(rows, covariances[side], loadings[side], precision[rows], scales[side]))
        self.regressions = [ApproximateRegression(part, own) for part, own in zip(parts, scales, strict=True)]

    def condition(self, weights: list[np.ndarray]) -> None:
        super().condition(weights)
        self._shared = [one.shared_weights(own) for one, own in zip(self.regressions, weights, strict=True)]

    def chunks(self, new: Features) -> list[np.ndarray]:
        return [chunk for _, rows in members(self._tree, new) for chunk in in_chunks(rows)]

    def neighbours(self, chunk: Features) -> np.ndarray:
        return self._rows(next(members(self._tree, chunk))[0])

    def means(self, new: Features, kernel: Kernel) -> np.ndarray:
        return self._means(new, self._local_covariances(kernel, new), self._loadings(kernel, new))

    def moments(self, new: Features) -> Moments[list[Placed]]:
        """The variance is the neighbourhood's own regression's on R, plus that through the inducing points."""
        local, loadings = self._local_covariances(self.kernel, new), self._loadings(self.kernel, new)
        located, variances = [], []
        for side, regression in enumerate(self.regressions):
            placed = Placed(loadings[side], {scale: np.empty_like(loadings[side]) for scale in regression.scales}, {})
            remainder = self.kernel.diagonal(new)[side] - (placed.loadings**2).sum(1)
            variance = np.empty((len(new), len(regression.scales)))
            for leaf, rows, covariances in local:
                projected = regression.project(leaf, covariances[side], placed.loadings[rows])
                placed.leaves[leaf] = rows, projected
                variance[rows] = regression.neighbourhoods[leaf].local.variances(projected, remainder[rows])
                for scale, root in placed.roots.items():
                    root[rows] = regression.shared_root(leaf, projected, placed.loadings[rows], scale)
            shared = {scale: (root**2).sum(1) for scale, root in placed.roots.items()}
            variances.append(variance + np.column_stack([shared[scale] for scale in regression.scales]))
            located.append(placed)
        return Moments(self._means(new, local, loadings), np.hstack(variances).clip(min=0), located)

    def _covariance(
        self, left: list[Placed], right: list[Placed], prior: np.ndarray, side: int, scale: float
    ) -> np.ndarray:
        ours, theirs = left[side], right[side]
        covariance = ours.roots[scale] @ theirs.roots[scale].T
        for leaf in ours.leaves.keys() & theirs.leaves.keys():
            (rows, projected), (columns, their_projected) = ours.leaves[leaf], theirs.leaves[leaf]
            block, local = np.ix_(rows, columns), self.regressions[side].neighbourhoods[leaf].local
            remainder = prior[block] - ours.loadings[rows] @ theirs.loadings[columns].T
            covariance[block] += local.covariance(projected, their_projected, remainder, scale)
        return covariance

    def _choose_inducing(self, precision: np.ndarray) -> None:
        """By pivoted Cholesky, among configurations spread evenly over the history's evidence."""
        most, evidence = self.kernel.settings.inducing_points, np.cumsum(np.sqrt(precision))
        marks = np.linspace(0, evidence[-1], CANDIDATES * most, endpoint=False)
        candidates = self.features.take(np.unique(np.searchsorted(evidence, marks)))
        picks = []
        for covariance, count in zip(self.kernel(candidates, candidates), (most, -(-most // 3)), strict=True):
            root, pivots, rank, _ = dpstrf(covariance.astype(float), lower=True, tol=1e-4 * covariance.max())
            count = min(count, rank)
            picks.append((pivots[:count] - 1, solve_triangular(root[:count, :count], np.eye(count), lower=True).T))
        used = np.unique(np.concatenate([pivots for pivots, _ in picks]))
        self._inducing_features = candidates.take(used)
        self._inducing = [Inducing(np.searchsorted(used, pivots), whitening) for pivots, whitening in picks]

    def _rows(self, leaf: int) -> np.ndarray:
        return self.regressions[0].neighbourhoods[leaf].rows

    def _loadings(self, kernel: Kernel, new: Features) -> list[np.ndarray]:
        sides = zip(kernel(new, self._inducing_features), self._inducing, strict=True)
        return [covariance[:, columns] @ whitening for covariance, (columns, whitening) in sides]

    def _local_covariances(self, kernel: Kernel, new: Features) -> list[tuple[int, np.ndarray, np.ndarray]]:
        """Each neighbourhood that holds any of `new`, their positions, and their k with its configurations."""
        return [
            (leaf, rows, kernel(new.take(rows), self.features.take(self._rows(leaf))))
            for leaf, rows in members(self._tree, new)
        ]

    def _means(
        self, new: Features, local: list[tuple[int, np.ndarray, np.ndarray]], loadings: list[np.ndarray]
    ) -> np.ndarray:
        means = [np.empty((len(new), weights.shape[1])) for weights in self.weights]
        for leaf, rows, covariances in local:
            for side, scales in enumerate(self.scales):
                near = covariances[side] @ self.weights[side][self._rows(leaf)]
                means[side][rows] = scales * (near + loadings[side][rows] @ self._shared[side][leaf])
        return np.hstack(means)
