"""The network that turns a belief about a listing's mean duration into a whole distribution.

It gives a Weibull mixture relative to the mean. Doubt about the mean is then integrated out: each component is
repeated at Gauss-Hermite nodes.
"""

from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from adapt_kedro.auctions.adapt.weibull import WeibullMixture
from adapt_kedro.auctions.forecaster.kernels import Traits
from adapt_kedro.auctions.forecaster.process import Belief
from adapt_kedro.auctions.forecaster.support import Placement

FEATURES, WIDTH = 7, 48
# Untrained logits, log shapes and log scales over the mean, which make a nearly exponential duration, as GT1's is.
START = ((-1.0, 0.0, 0.0), (0.1, 0.2, 0.35), (-1.5, -0.1, 0.45))
NODES = 5
# The share of the doubt that widens each component instead of spreading the nodes, so that no gaps open between them.
SMOOTHING = 0.3
GUMBEL_VARIANCE = np.pi**2 / 6


class Inputs(NamedTuple):
    features: Tensor
    log_mean: Tensor
    variance: Tensor
    extrapolation_variance: Tensor

    @classmethod
    def of(cls, traits: Traits, placement: Placement, belief: Belief, dtype: torch.dtype) -> Self:
        # Fixed scales, not fitted ones, so that an update can widen the ranges without moving what was learned.
        rounds = placement.nearest.log_theory + belief.excess
        features = [
            traits.log_price / 1.2,
            traits.log_pace,
            traits.no_increment,
            (rounds - 5) / 1.5,
            *belief.mean.T * 1.5,
        ]
        columns = np.column_stack(features), placement.log_theory + belief.excess, belief.variance, placement.variance
        return cls(*(torch.tensor(column, dtype=dtype) for column in columns))

    def take(self, rows: Any) -> Self:
        return type(self)(*(column[rows] for column in self))


class ShapeNetwork(nn.Module):
    start: Tensor
    nodes: Tensor
    log_node_weights: Tensor

    def __init__(self) -> None:
        super().__init__()
        nodes, weights = np.polynomial.hermite_e.hermegauss(NODES)
        constants = {"start": START, "nodes": nodes, "log_node_weights": np.log(weights / weights.sum())}
        for name, value in constants.items():
            self.register_buffer(name, torch.tensor(value, dtype=torch.float32))
        output = nn.Linear(WIDTH, self.start.numel() + 1)
        nn.init.zeros_(output.weight)
        nn.init.zeros_(output.bias)
        self.layers = nn.Sequential(nn.Linear(FEATURES, WIDTH), nn.SiLU(), nn.Linear(WIDTH, WIDTH), nn.SiLU(), output)

    def forward(self, inputs: Inputs) -> tuple[WeibullMixture, Tensor]:
        """The mixture, and each row's squared departure from the untrained network."""
        departure = self.layers(inputs.features).T
        logits, log_shape, log_scale = departure[:-1].unflatten(0, self.start.shape) + self.start[..., None]
        log_weight, shape = logits.log_softmax(0), log_shape.clamp(-1.5, 2.5).exp()
        variance = inputs.variance * departure[-1].clamp(-3, 3).exp() + inputs.extrapolation_variance

        # The log of a Weibull has variance π²/(6k²) and mean log β − γ/k.
        widened = (shape**-2 + SMOOTHING * variance / GUMBEL_VARIANCE).rsqrt()
        centred = log_scale + inputs.log_mean + np.euler_gamma * (1 / widened - 1 / shape)
        spread = centred + self.nodes[:, None, None] * ((1 - SMOOTHING) * variance).sqrt()
        fields = log_weight + self.log_node_weights[:, None, None], widened.expand_as(spread), spread
        return WeibullMixture(*(field.flatten(0, 1) for field in fields)), departure.square().sum(0)
