"""A Gaussian process on how far each configuration's log mean duration lies from theory's.

It is exact up to MOST_PER_BLOCK configurations. A larger history is cut into blocks of similar products, each with
an exact process of its own, so time and memory grow in step with the history.
"""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from adapt_kedro.auctions.forecaster import kernels
from adapt_kedro.auctions.forecaster.evidence import Evidence
from adapt_kedro.auctions.forecaster.kernels import Term, Traits
from adapt_kedro.learning.threads import map_chunks

MOST_PER_BLOCK = 1300
# Listings are forecast in full chunks of this size, so that float32 rounding does not depend on a row's batch.
CHUNK = 256
BAND = 192
# Three means and a variance.
MOMENTS = 4
SCORING_STEPS = 3
# The prior standard deviation of each term's log variance.
PRIOR_SPREAD = 1.5
# No mean is known better than this, which keeps float32 factorisation safe however many auctions there are.
LEAST_VARIANCE = 1e-3


class Belief(NamedTuple):
    """The mean of each listing's three statistics, and the variance of the first: its excess over theory."""

    mean: np.ndarray
    variance: np.ndarray

    @property
    def excess(self) -> np.ndarray:
        return self.mean[:, 0]


def learn_variances(traits: Traits, evidence: Evidence, terms: dict[Term, float]) -> dict[Term, float]:
    """The terms' variances at the posterior mode, by Fisher scoring with the average information matrix."""
    # A large history is sampled by product, which keeps together the listings that say most about each other.
    by_product = np.argsort(np.sin(1e4 * traits.embedding.sum(1, dtype=float)), kind="stable")
    sample = np.sort(by_product[:MOST_PER_BLOCK])
    basis, evidence = kernels.term_kernels(traits.take(sample), list(terms)), evidence.take(sample)
    log_variance = prior = torch.tensor(list(terms.values())).log()
    for _ in range(SCORING_STEPS):
        variance = log_variance.exp()
        fit = _Conditioned(torch.tensordot(variance, basis, 1), evidence)
        # The excess alone decides; the other two statistics borrow its covariance.
        weights = fit.weights[:, 0].contiguous()
        pulls = basis @ weights * variance[:, None]
        slope = (pulls @ weights - variance * (basis.flatten(1) @ fit.precision.flatten())) / 2
        # The identity is the prior's curvature and a damping of the step.
        curvature = pulls @ fit.precision @ pulls.T / 2 + torch.eye(len(terms))
        step = torch.linalg.solve(curvature, slope - (log_variance - prior) / PRIOR_SPREAD**2)
        log_variance = log_variance + step.clamp(-1.5, 1.5)
    return dict(zip(terms, log_variance.exp().tolist(), strict=True))


class _Conditioned:
    """One block's covariance, given its evidence."""

    def __init__(self, covariance: Tensor, evidence: Evidence) -> None:
        self.statistics = torch.tensor(evidence.statistics, dtype=torch.float32)
        self.noise = torch.tensor(evidence.noise + LEAST_VARIANCE, dtype=torch.float32)
        noisy = covariance.clone()
        noisy.diagonal().add_(self.noise)
        self.factor = torch.linalg.cholesky(noisy)
        self.weights = torch.cholesky_solve(self.statistics, self.factor)

    @cached_property
    def precision(self) -> Tensor:
        return torch.cholesky_inverse(self.factor).T  # the same matrix, laid out by rows

    def without(self, rows: np.ndarray | None) -> Tensor:
        """Mean and variance at `rows` had none of them been seen; at every row had it alone not been, for None."""
        if rows is None:
            spread = 1 / self.precision.diagonal()
            return torch.column_stack([self.statistics - spread[:, None] * self.weights, spread - self.noise])
        joint = torch.linalg.inv(self.precision[rows][:, rows])
        return torch.column_stack(
            [self.statistics[rows] - joint @ self.weights[rows], joint.diagonal() - self.noise[rows]]
        )

    @cached_property
    def _bands(self) -> list[Tensor]:
        """The factor's inverse in bands of rows, less their zeros: products with these beat a triangular solve."""
        inverse = torch.linalg.solve_triangular(self.factor, torch.eye(len(self.factor)), upper=False)
        return [inverse[start : start + BAND, : start + BAND].contiguous() for start in range(0, len(inverse), BAND)]

    def explain(self, cross: Tensor) -> Tensor:
        """The mean, and the variance removed, at listings whose covariances with the block are `cross`'s columns."""
        removed = torch.stack([(band @ cross[: band.shape[1]]).square_().sum(0) for band in self._bands]).sum(0)
        return torch.column_stack([cross.double().T @ self.weights.double(), removed])


@dataclass(frozen=True)
class _Cut:
    """A plane that halves a set of listings; each side is cut again, or is a block (None)."""

    direction: np.ndarray
    threshold: float
    sides: tuple["_Cut | None", "_Cut | None"]

    @classmethod
    def of(cls, places: np.ndarray) -> Self | None:
        if len(places) <= MOST_PER_BLOCK:
            return None
        centred = places - places.mean(0)
        direction = np.linalg.eigh(centred.T @ centred)[1][:, -1]
        along = places @ direction
        middle = np.sort(along)[len(along) // 2 - 1 : len(along) // 2 + 1]
        threshold = float(middle.mean())
        return cls(direction, threshold, (cls.of(places[along <= threshold]), cls.of(places[along > threshold])))


def _route(cut: _Cut | None, places: np.ndarray, rows: np.ndarray) -> list[np.ndarray]:
    if cut is None:
        return [rows]
    beyond = places[rows] @ cut.direction > cut.threshold
    return _route(cut.sides[0], places, rows[~beyond]) + _route(cut.sides[1], places, rows[beyond])


def _places(traits: Traits) -> np.ndarray:
    # Price and identity count for little: they only part listings whose products are alike.
    return np.column_stack([traits.embedding, traits.log_price / 20, traits.listing / 2.0**63 / 1000])


class Prior:
    """The process over a history's configurations, before their durations are seen."""

    def __init__(self, traits: Traits, variances: dict[Term, float]) -> None:
        self.variances = variances
        self.cut = _Cut.of(_places(traits))
        self.rows = self.route(traits, np.arange(len(traits.listing)))
        self.traits = [traits.take(rows) for rows in self.rows]
        self.covariances = [kernels.covariance(block, block, variances) for block in self.traits]

    def route(self, traits: Traits, rows: np.ndarray) -> list[np.ndarray]:
        """Those of `rows` that belong to each block."""
        return [rows] if self.cut is None else _route(self.cut, _places(traits), rows)


class Posterior:
    def __init__(self, prior: Prior, evidence: Evidence) -> None:
        self.prior, self.size = prior, len(evidence.noise)
        pairs = zip(prior.covariances, prior.rows, strict=True)
        self.blocks = [_Conditioned(covariance, evidence.take(rows)) for covariance, rows in pairs]

    def leave_one_out(self) -> Belief:
        """What the other configurations say of each: the same footing on which a new listing is forecast."""
        moments = np.empty((self.size, MOMENTS))
        for rows, block in zip(self.prior.rows, self.blocks, strict=True):
            moments[rows] = block.without(None).numpy()
        return _belief(moments)

    def leave_out(self, positions: np.ndarray) -> Belief:
        """What the other configurations say of those at `positions`."""
        moments = np.empty((self.size, MOMENTS))
        for rows, block in zip(self.prior.rows, self.blocks, strict=True):
            if len(own := np.flatnonzero(np.isin(rows, positions))):
                moments[rows[own]] = block.without(own).numpy()
        return _belief(moments[positions])

    def predict(self, traits: Traits) -> Belief:
        _, distinct, copies = np.unique(traits.listing, return_index=True, return_inverse=True)
        moments = np.empty((len(traits.listing), MOMENTS))

        def fill(rows: np.ndarray, known: Traits, block: _Conditioned) -> None:
            cross = kernels.covariance(known, traits.take(np.resize(rows, CHUNK)), self.prior.variances)
            moments[rows] = block.explain(cross).numpy()[: len(rows)]

        map_chunks(fill, self._chunks(traits, distinct))
        moments = moments[distinct[copies]]
        moments[:, -1] = kernels.prior_variance(traits, self.prior.variances) - moments[:, -1]
        return _belief(moments)

    def contrast_variance(self, left: Traits, right: Traits) -> np.ndarray:
        """The variance of the difference between each pair of listings, in which the doubts that they share cancel."""
        covariance = partial(kernels.covariance, variances=self.prior.variances)
        variance = np.add(*(kernels.prior_variance(side, self.prior.variances) for side in (left, right)))

        def cancel(rows: np.ndarray, known: Traits, block: _Conditioned) -> None:
            first, second = left.take(rows), right.take(rows)
            explained = block.explain(covariance(known, first) - covariance(known, second))[:, -1]
            variance[rows] -= (2 * covariance(first, second).diagonal() + explained).numpy()

        map_chunks(cancel, self._chunks(left, np.arange(len(variance))))
        return variance.clip(min=LEAST_VARIANCE)

    def _chunks(self, traits: Traits, wanted: np.ndarray) -> list[tuple[np.ndarray, Traits, _Conditioned]]:
        return [
            (rows[start : start + CHUNK], known, block)
            for rows, known, block in zip(self.prior.route(traits, wanted), self.prior.traits, self.blocks, strict=True)
            for start in range(0, len(rows), CHUNK)
        ]


def _belief(moments: np.ndarray) -> Belief:
    return Belief(moments[:, :-1], moments[:, -1].clip(min=LEAST_VARIANCE))
