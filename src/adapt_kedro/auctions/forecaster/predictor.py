"""One model of one history: theory sets the scale, a Gaussian process corrects it, and a network gives the shape."""

import copy
import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import torch

from adapt_kedro.auctions.adapt.mixture_likelihood import MixtureLikelihood
from adapt_kedro.auctions.adapt.weibull import WeibullMixture
from adapt_kedro.auctions.forecaster.evidence import Evidence
from adapt_kedro.auctions.forecaster.kernels import TERMS, Term, Traits
from adapt_kedro.auctions.forecaster.process import Posterior, Prior, learn_variances
from adapt_kedro.auctions.forecaster.shape_network import Inputs, ShapeNetwork
from adapt_kedro.auctions.forecaster.support import Amounts, Placement, Support
from adapt_kedro.auctions.records import History, prize
from adapt_kedro.learning.threads import one_thread
from adapt_kedro.learning.training import Schedule, seeded, train

BATCH_SIZE = 200
EPOCHS, FEWEST_STEPS, LEARNING_RATE, WEIGHT_DECAY = 40, 60, 0.02, 0.05
# A smaller history takes smaller steps, or the network grows sure of itself on a few outliers.
FULL_RATE_FROM = 900
# How many configurations' worth of evidence it takes to move the network from its untrained, theory-like answer.
SHAPE_PRIOR = 5.0
# A configuration with this many auctions counts for half as much as one with very many.
HALF_WEIGHT_AUCTIONS = 3.0


@dataclass(frozen=True)
class Kernel:
    """What the process learned about its covariance, and from how many configurations."""

    variances: dict[Term, float]
    typical_price: float
    learned_from: int


@dataclass(frozen=True)
class Predictor:
    """`embeddings` covers the history's products. All else is derived from the four fields when first needed."""

    history: History
    embeddings: pd.DataFrame
    kernel: Kernel
    network: ShapeNetwork

    @classmethod
    @one_thread()
    def fit(cls, history: History, embeddings: pd.DataFrame, seed: int, terms: dict[Term, float] | None = None) -> Self:
        configurations = history.configurations
        typical_price = float(np.median(prize(configurations)))
        traits = Traits.of(configurations, Amounts.of(configurations), embeddings, typical_price)
        kernel = Kernel(learn_variances(traits, Evidence.of(history), terms or TERMS), typical_price, len(history))
        with seeded(seed):
            untrained = cls(history, embeddings.loc[configurations["product"].unique()], kernel, ShapeNetwork())
        return untrained.trained(np.arange(len(history)), EPOCHS, LEARNING_RATE, seed)

    @cached_property
    def support(self) -> Support:
        return Support.of(self.history.configurations)

    @cached_property
    def _own(self) -> tuple[Traits, Placement]:
        return self._describe(self.history.configurations, self.embeddings)

    @cached_property
    @one_thread()
    def _prior(self) -> Prior:
        return Prior(self._own[0], self.kernel.variances)

    @cached_property
    @one_thread()
    def _posterior(self) -> Posterior:
        return Posterior(self._prior, Evidence.of(self.history))

    @cached_property
    def _precise_network(self) -> ShapeNetwork:
        return copy.deepcopy(self.network).double().requires_grad_(False)

    def predict(self, listings: pd.DataFrame, embeddings: pd.DataFrame) -> WeibullMixture:
        traits, placement = self._describe(listings, embeddings)
        return self._mixture(Inputs.of(traits, placement, self._posterior.predict(traits), torch.float64))

    def contrast_variance(self, listings: pd.DataFrame, others: pd.DataFrame, embeddings: pd.DataFrame) -> np.ndarray:
        """The variance of the difference in log mean duration between each listing and the same row of `others`."""
        (left, here), (right, there) = self._describe(listings, embeddings), self._describe(others, embeddings)
        return self._posterior.contrast_variance(left, right) + (here.variance**0.5 - there.variance**0.5) ** 2

    def predict_without(self, positions: np.ndarray) -> WeibullMixture:
        """Forecasts of the history's configurations at `positions`, by a process that has seen none of them."""
        traits, placement = (
            self._own[0].take(positions),
            self.support.place(self.history.configurations.iloc[positions]),
        )
        return self._mixture(Inputs.of(traits, placement, self._posterior.leave_out(positions), torch.float64))

    def recounted(self, count: np.ndarray) -> Self:
        """The same model of the same auctions, with each entry of the history standing for `count` of them."""
        return self._sharing(replace(self, history=replace(self.history, count=count)), "_own", "_prior")

    def trained(self, positions: np.ndarray, epochs: int, learning_rate: float, seed: int) -> Self:
        """A copy whose network has been trained further, on the configurations at the sorted `positions`."""
        inputs = Inputs.of(*self._own, self._posterior.leave_one_out(), torch.float32).take(positions)
        history = self.history.take(positions)
        likelihood, auctions = MixtureLikelihood.of(history), history.total()
        weight = torch.tensor(auctions / (auctions + HALF_WEIGHT_AUCTIONS), dtype=torch.float32)
        weight, prior = weight / weight.mean(), SHAPE_PRIOR / weight.sum()
        network = copy.deepcopy(self.network)

        def loss(rows: torch.Tensor) -> torch.Tensor:
            mixture, departure = network(inputs.take(rows))
            return (weight[rows] * likelihood.take(rows).nll(mixture) + prior * departure).mean()

        learning_rate *= np.clip(len(self.history) / FULL_RATE_FROM, 0.15, 1)
        epochs = max(epochs, FEWEST_STEPS // math.ceil(len(history) / BATCH_SIZE))
        schedule = Schedule(
            epochs=epochs, batch_size=BATCH_SIZE, learning_rate=learning_rate, weight_decay=WEIGHT_DECAY
        )
        train(network, loss, len(history), schedule, seed)
        return self._sharing(replace(self, network=network), "_own", "_prior", "_posterior")

    def _sharing(self, other: Self, *names: str) -> Self:
        """`other`, spared the work of deriving again what has not changed."""
        vars(other).update({name: getattr(self, name) for name in names})
        return other

    def _describe(self, listings: pd.DataFrame, embeddings: pd.DataFrame) -> tuple[Traits, Placement]:
        placement = self.support.place(listings)
        if self.embeddings.columns.empty:
            listings, embeddings = listings.assign(product=""), self.embeddings
        return Traits.of(listings, placement.nearest, embeddings, self.kernel.typical_price), placement

    def _mixture(self, inputs: Inputs) -> WeibullMixture:
        mixture: WeibullMixture = self._precise_network(inputs)[0]
        return mixture.double()
