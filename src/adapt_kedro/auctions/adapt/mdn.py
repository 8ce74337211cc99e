"""MB-MDN: the paper's multi-branch mixture density network (its Figure 3), trained on equation (6)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from adapt_kedro.auctions.adapt.descriptions import Describer
from adapt_kedro.auctions.adapt.mixture_likelihood import MixtureLikelihood
from adapt_kedro.auctions.adapt.settings import MdnSettings
from adapt_kedro.auctions.adapt.variants import EMBEDDING
from adapt_kedro.auctions.adapt.weibull import WeibullMixture
from adapt_kedro.auctions.records import History, theory_bids
from adapt_kedro.auctions.theory.bins import BINS
from adapt_kedro.learning.states import State
from adapt_kedro.learning.threads import one_thread
from adapt_kedro.learning.training import load_weights, seeded, train, weights_of

KERNEL_WIDTH, STRIDE = 9, 3
LOG_SHAPE_LIMIT = 2.5

# For each game, its `Equilibrium.masses` for the configurations at hand.
Masses = Mapping[str, np.ndarray]


def stack_inputs(vectors: Sequence[np.ndarray]) -> tuple[Tensor, Tensor]:
    """Rows of equal length L, padded with zeros, and the mask that is 1 on real entries."""
    stack = np.stack([np.pad(rows, ((0, 0), (0, BINS - rows.shape[1]))) for rows in vectors], axis=1)
    mask = np.stack([np.arange(BINS) < rows.shape[1] for rows in vectors])
    return torch.tensor(stack, dtype=torch.float32).contiguous(), torch.tensor(mask, dtype=torch.float32)


class MaskedBatchNorm(nn.Module):
    """Batch norm of each row of the stack over its real entries alone. Padding comes out as 0."""

    def __init__(self, mask: Tensor) -> None:
        super().__init__()
        self.mask, self.lengths = mask, mask.sum(1).int().tolist()
        # The scale and shift stand apart, so that no gradient has to pass back through the norms.
        self.norms = nn.ModuleList(nn.BatchNorm1d(1, affine=False) for _ in self.lengths)
        self.scale, self.shift = nn.Parameter(torch.ones(len(mask), 1)), nn.Parameter(torch.zeros(len(mask), 1))

    def forward(self, stack: Tensor) -> Tensor:
        normalised = torch.zeros_like(stack)
        for row, (norm, length) in enumerate(zip(self.norms, self.lengths, strict=True)):
            normalised[:, row, :length] = norm(stack[:, row, :length].reshape(1, 1, -1)).view(-1, length)
        return self.scale * normalised + self.shift * self.mask


class MultiBranchMdn(nn.Module):
    """The branches for w, k and β share no weights. Their convolutions run as one call, which is twice as quick."""

    def __init__(self, mask: Tensor, typical_log_duration: float, settings: MdnSettings) -> None:
        super().__init__()
        spread = torch.linspace(-1.5, 0.5, settings.components) if settings.components > 1 else torch.zeros(1)
        starts = (torch.zeros_like(spread), torch.zeros_like(spread), typical_log_duration + spread)
        channels, positions = len(starts) * settings.channels, (BINS - KERNEL_WIDTH + 2) // STRIDE + 1
        self.blocks = nn.Sequential(
            MaskedBatchNorm(mask),
            nn.Conv1d(len(mask), channels, KERNEL_WIDTH, STRIDE, padding=1, bias=False),
            nn.BatchNorm1d(channels),
            nn.Softplus(),
            nn.Flatten(),
        )
        self.heads = nn.ModuleList(_head(settings.channels * positions, start) for start in starts)

    def forward(self, stack: Tensor, log_unit: Tensor | float = 0.0) -> WeibullMixture:
        """`log_unit` is the log of the number of bids in which each configuration's scales are measured."""
        # A fixed shift and scale bring softplus's outputs near 0, so that Adam's first steps do not overshoot.
        branches = ((self.blocks(stack) - 0.8) * 0.3).chunk(len(self.heads), dim=1)
        logits, log_shape, log_scale = (head(x).T.contiguous() for head, x in zip(self.heads, branches, strict=True))
        # A component that collapses onto one duration would otherwise gain without limit.
        shape = log_shape.clamp(-LOG_SHAPE_LIMIT, LOG_SHAPE_LIMIT).exp()
        return WeibullMixture(logits.log_softmax(0), shape, log_scale + log_unit)


def _head(features: int, start: Tensor) -> nn.Linear:
    head = nn.Linear(features, len(start))
    nn.init.zeros_(head.weight)
    head.bias.data.copy_(start)
    return head


@dataclass(frozen=True)
class Inputs:
    """What MB-MDN reads of a configuration: a row for each game or the embedding, and the unit of its scales."""

    names: tuple[str, ...]
    describe: Describer | None
    in_theory_time: bool

    def stack(self, configurations: pd.DataFrame, embeddings: pd.DataFrame, masses: Masses) -> tuple[Tensor, Tensor]:
        # As P(N > n), an auction longer than any in training looks like the longest; as masses, like none at all.
        vectors = {game: 1 - masses[game].cumsum(axis=1) for game in self.names if game != EMBEDDING}
        if self.describe is not None:
            vectors[EMBEDDING] = self.describe(configurations, embeddings)[:, :BINS]
        return stack_inputs([vectors[name] for name in self.names])

    def unit(self, configurations: pd.DataFrame) -> np.ndarray:
        return theory_bids(configurations) if self.in_theory_time else np.ones(len(configurations))


@dataclass(frozen=True)
class FittedMdn:
    inputs: Inputs
    network: MultiBranchMdn
    settings: MdnSettings

    @torch.no_grad()
    @one_thread()
    def predict(self, configurations: pd.DataFrame, embeddings: pd.DataFrame, masses: Masses) -> WeibullMixture:
        stack, _ = self.inputs.stack(configurations, embeddings, masses)
        return self.network(stack, torch.tensor(self.inputs.unit(configurations)).log()).double()

    def to_state(self) -> State:
        return {
            "inputs": list(self.inputs.names),
            "describe": self.inputs.describe and self.inputs.describe.to_state(),
            "in_theory_time": self.inputs.in_theory_time,
            "settings": self.settings.model_dump(),
            "weights": weights_of(self.network),
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        describe = state["describe"] and Describer.from_state(state["describe"])
        inputs, settings = Inputs(tuple(state["inputs"]), describe, state["in_theory_time"]), state["settings"]
        lengths = [min(describe.width, BINS) if name == EMBEDDING else BINS for name in inputs.names]
        with seeded(0):
            network = MultiBranchMdn(torch.arange(BINS) < torch.tensor(lengths)[:, None], 0, MdnSettings(**settings))
        load_weights(network, state["weights"])
        return cls(inputs, network, MdnSettings(**settings))


@one_thread()
def fit_mdn(
    names: tuple[str, ...],
    known: History,
    held_out: np.ndarray,
    embeddings: pd.DataFrame,
    masses: Masses,
    theory_time: bool,
    settings: MdnSettings,
    seed: int,
) -> FittedMdn:
    """The network whose inputs are `names`. Training stops early on the `known` configurations that are `held_out`."""
    seen = known.configurations
    describe = Describer.of(seen, embeddings, settings.embedding_components) if EMBEDDING in names else None
    # With the embedding alone it is the paper's machine learning without theory.
    inputs = Inputs(names, describe, theory_time and set(names) != {EMBEDDING})
    (stack, mask), unit = inputs.stack(seen, embeddings, masses), inputs.unit(seen)
    with seeded(seed):
        network = MultiBranchMdn(mask, float(np.log(known.average(known.duration) / unit).mean()), settings)
    likelihood, log_unit = MixtureLikelihood.of(known), torch.tensor(np.log(unit), dtype=torch.float32)

    def losses(rows: Tensor) -> Tensor:
        return likelihood.take(rows).nll(network(stack[rows], log_unit[rows]))

    train(network, losses, known.weights, held_out, settings, seed)
    return FittedMdn(inputs, network, settings)
