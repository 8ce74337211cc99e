"""The Gaussian process over configurations, asked about new listings.

    θₖ(x) | history ~ N(sₖ·k(x)ᵀ·αₖ,  sₖ·k(x, x) − sₖ²·k(x)ᵀ·√W·Bₖ⁻¹·√W·k(x))

These are equations (3.21) and (3.24) of Rasmussen and Williams (2006). The process has two sides, each with a kernel
and a regression of its own: the level θ₀, and the shape θ₁ onwards.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from adapt_kedro.auctions.forecaster.features import Features
from adapt_kedro.auctions.forecaster.kernels import Kernel
from adapt_kedro.auctions.forecaster.regression import ExactRegression, Regression

# Listings handled at a time, which bounds memory.
CHUNK = 512
# Joint draws are exact among this many listings. In a larger batch, a few of them carry what all share.
EXACT_DRAWS, ANCHORS = 1024, 256

# What a process keeps of some new listings, to give their covariance with others.
Located = TypeVar("Located")


class Moments(NamedTuple, Generic[Located]):
    """A row for each listing."""

    means: np.ndarray
    """A column for each column of the weights."""
    variances: np.ndarray
    """A column for each θₖ."""
    located: Located


class Process(ABC, Generic[Located]):
    """`scales` are the sₖ of each side, and `weights` its α: one for each of the shape's, and any for the level."""

    regressions: Sequence[Regression]

    def __init__(self, kernel: Kernel, features: Features, scales: list[np.ndarray]) -> None:
        self.kernel, self.features, self.scales = kernel, features, scales

    def condition(self, weights: list[np.ndarray]) -> None:
        self.weights = weights

    @abstractmethod
    def chunks(self, new: Features) -> list[np.ndarray]:
        """Positions in `new`, in groups that are cheap to ask about together."""

    @abstractmethod
    def neighbours(self, chunk: Features) -> np.ndarray:
        """The known configurations with which one of the `chunks` has its exact covariance."""

    @abstractmethod
    def means(self, new: Features, kernel: Kernel) -> np.ndarray:
        """The part of the posterior means that comes from `kernel`, which holds some of the terms."""

    @abstractmethod
    def moments(self, new: Features) -> Moments[Located]: ...

    @abstractmethod
    def _covariance(self, left: Located, right: Located, prior: np.ndarray, side: int, scale: float) -> np.ndarray:
        """The posterior covariance of a θₖ with this `scale`, given the `prior` k between two sets of listings."""

    def covariance(self, left: Features, right: Features, slopes: np.ndarray, their_slopes: np.ndarray) -> np.ndarray:
        """That of Σₖ slopeₖ·θₖ between two sets of listings. The θₖ are independent, so it is a sum over k."""
        theirs, total = self.moments(right).located, np.zeros((len(left), len(right)))
        outputs = [(side, scale) for side, scales in enumerate(self.scales) for scale in scales]
        for rows in [slice(None)] if left is right else self.chunks(left):
            some = left.take(rows)
            ours, priors = theirs if left is right else self.moments(some).located, self.kernel(some, right)
            for side, scale in dict.fromkeys(outputs):
                alike = [output == (side, scale) for output in outputs]
                products = slopes[rows][:, alike] @ their_slopes[:, alike].T
                total[rows] += products * self._covariance(ours, theirs, priors[side], side, scale)
        return total

    def draws(
        self, new: Features, slopes: np.ndarray, variances: np.ndarray, size: int, generator: np.random.Generator
    ) -> np.ndarray:
        """Joint draws of the error in Σₖ slopeₖ·θₖ, whose `variances` are known, of shape (listings, size).

        With the covariance C and the anchors a, they are C(x, a)·C(a, a)^−½·ε, plus each listing's own remainder.
        """
        anchors = np.arange(len(new)) if len(new) <= EXACT_DRAWS else np.linspace(0, len(new) - 1, ANCHORS).astype(int)
        covariance = self.covariance(
            new, new if len(anchors) == len(new) else new.take(anchors), slopes, slopes[anchors]
        )
        values, vectors = np.linalg.eigh(covariance[anchors])
        kept = values > 1e-6 * values.max()
        loadings = covariance @ (vectors[:, kept] / np.sqrt(values[kept]))
        remainder = np.sqrt((variances - (loadings**2).sum(1)).clip(min=0))
        # Turned back, so that the draws do not hang on the signs and the order of the eigenvectors.
        root = (loadings @ vectors[:, kept].T).astype(np.float32)
        drawn = root @ generator.standard_normal((len(anchors), size), np.float32)
        if len(anchors) < len(new):
            drawn += remainder[:, None] * generator.standard_normal(drawn.shape, np.float32)
        return drawn


class ExactProcess(Process[list[np.ndarray]]):
    """Its time grows with the cube of the number of configurations."""

    regressions: list[ExactRegression]

    def __init__(self, kernel: Kernel, features: Features, regressions: list[ExactRegression]) -> None:
        super().__init__(kernel, features, [regression.scales for regression in regressions])
        self.regressions = regressions

    @classmethod
    def of(cls, kernel: Kernel, features: Features, precision: np.ndarray, scales: list[np.ndarray]) -> "ExactProcess":
        sides = zip(kernel(features, features), scales, strict=False)
        return cls(kernel, features, [ExactRegression.of(covariance, precision, own) for covariance, own in sides])

    def chunks(self, new: Features) -> list[np.ndarray]:
        return in_chunks(np.arange(len(new)))

    def neighbours(self, chunk: Features) -> np.ndarray:
        return np.arange(len(self.features))

    def means(self, new: Features, kernel: Kernel) -> np.ndarray:
        return self._means(kernel(new, self.features))

    def moments(self, new: Features) -> Moments[list[np.ndarray]]:
        covariances, priors = self.kernel(new, self.features), self.kernel.diagonal(new)
        projected = [one.project(covariances[side]) for side, one in enumerate(self.regressions)]
        variances = [one.variances(projected[side], priors[side]) for side, one in enumerate(self.regressions)]
        return Moments(self._means(covariances), np.hstack(variances).clip(min=0), projected)

    def _means(self, covariances: np.ndarray) -> np.ndarray:
        return np.hstack([scales * (covariances[side] @ self.weights[side]) for side, scales in enumerate(self.scales)])

    def _covariance(
        self, left: list[np.ndarray], right: list[np.ndarray], prior: np.ndarray, side: int, scale: float
    ) -> np.ndarray:
        return self.regressions[side].covariance(left[side], right[side], prior, scale)


def in_chunks(rows: np.ndarray, size: int = CHUNK) -> list[np.ndarray]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]
