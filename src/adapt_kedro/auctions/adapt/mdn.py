"""MB-MDN: the paper's multi-branch mixture density network (its Figure 3), trained on equation (6)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn.functional import pad, softplus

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
    return torch.tensor(stack, dtype=torch.float32), torch.tensor(mask, dtype=torch.float32)


class MaskedBatchNorm(nn.Module):
    """Standardises each row of the stack over the batch and its real entries alone. Padding comes out as 0."""

    def __init__(self, mask: Tensor) -> None:
        super().__init__()
        self.lengths = mask.sum(1).int().tolist()
        self.norms = nn.ModuleList(nn.BatchNorm1d(1, affine=False) for _ in self.lengths)

    def forward(self, stack: Tensor) -> Tensor:
        normalised = torch.zeros_like(stack)
        for row, (norm, length) in enumerate(zip(self.norms, self.lengths, strict=True)):
            normalised[:, row, :length] = norm(stack[:, row, :length].reshape(1, 1, -1)).view(-1, length)
        return normalised


class MultiBranchMdn(nn.Module):
    """Masked batch norm, then a branch for each of w, k and β: convolution, batch norm, softplus and a linear head.

    The branches share no weights. They run as one product of matrices, with the batch on the last axis, because
    a network this small otherwise spends its time between operations.
    """

    def __init__(self, mask: Tensor, typical_log_duration: float, settings: MdnSettings) -> None:
        super().__init__()
        spread = torch.linspace(-1.5, 0.5, settings.components) if settings.components > 1 else torch.zeros(1)
        starts = torch.stack([torch.zeros_like(spread), torch.zeros_like(spread), typical_log_duration + spread])
        channels, positions = len(starts) * settings.channels, (BINS - KERNEL_WIDTH + 2) // STRIDE + 1
        self.mask, self.input_norm = mask.float(), MaskedBatchNorm(mask)
        self.input_scale, self.input_shift = nn.Parameter(torch.ones(len(mask))), nn.Parameter(torch.zeros(len(mask)))
        self.filters = nn.Conv1d(len(mask), channels, KERNEL_WIDTH, bias=False).weight
        self.norm = nn.BatchNorm1d(channels)
        self.heads = nn.Parameter(torch.zeros(*starts.shape, settings.channels * positions))
        self.head_biases = nn.Parameter(starts[..., None].clone())

    def forward(self, stack: Tensor, log_unit: Tensor | float = 0.0) -> WeibullMixture:
        """`log_unit` is the log of the number of bids in which each configuration's scales are measured."""
        features = softplus(self.norm(self.convolve(stack)[None]))
        features = features.view(len(self.heads), self.heads.shape[2], len(stack))
        # A fixed shift and scale bring softplus's outputs near 0, so that Adam's first steps do not overshoot.
        logits, log_shape, log_scale = torch.baddbmm(self.head_biases, self.heads * 0.3, features - 0.8)
        # A component that collapses onto one duration would otherwise gain without limit.
        shape = log_shape.clamp(-LOG_SHAPE_LIMIT, LOG_SHAPE_LIMIT).exp()
        return WeibullMixture(logits.log_softmax(0), shape, log_scale + log_unit)

    def convolve(self, stack: Tensor) -> Tensor:
        """filters * (scale·x + shift·mask) for the normalised stack x, with a column for each position and listing.

        The scale and the shift multiply the filters instead, so that no gradient has to pass back through the stack.
        """
        rows = torch.cat([self.input_norm(stack), self.mask.expand_as(stack)], dim=1)
        windows = pad(rows, (1, 1)).permute(1, 2, 0).contiguous().unfold(1, KERNEL_WIDTH, STRIDE).permute(0, 3, 1, 2)
        filters = torch.cat([self.filters * factor[:, None] for factor in (self.input_scale, self.input_shift)], dim=1)
        return filters.flatten(1) @ windows.reshape(len(filters[0]) * KERNEL_WIDTH, -1)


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
