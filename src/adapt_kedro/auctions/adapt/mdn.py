"""MB-MDN: the paper's multi-branch mixture density network (its Figure 3), trained on equation (6)."""

from collections.abc import Sequence

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn

from adapt_kedro.auctions.adapt.mixture_likelihood import MixtureLikelihood
from adapt_kedro.auctions.adapt.weibull import WeibullMixture
from adapt_kedro.auctions.records import History
from adapt_kedro.auctions.theory.bins import BINS
from adapt_kedro.learning.threads import one_thread
from adapt_kedro.learning.training import Schedule, seeded, train

KERNEL_WIDTH, STRIDE = 9, 3
LOG_SHAPE_LIMIT = 2.5


class MdnSettings(Schedule):
    embedding_components: int = Field(32, ge=1, le=BINS)
    components: PositiveInt = 3
    channels: PositiveInt = 8
    epochs: PositiveInt = 60
    batch_size: PositiveInt = 128
    learning_rate: PositiveFloat = 0.01
    weight_decay: NonNegativeFloat = 0.1
    patience: PositiveInt = 15


def stack_inputs(vectors: Sequence[np.ndarray]) -> tuple[Tensor, Tensor]:
    """Rows of equal length L, padded with zeros, and the mask that is 1 on real entries."""
    stack = np.stack([np.pad(rows, ((0, 0), (0, BINS - rows.shape[1]))) for rows in vectors], axis=1)
    mask = np.stack([np.arange(BINS) < rows.shape[1] for rows in vectors])
    return torch.tensor(stack, dtype=torch.float32), torch.tensor(mask, dtype=torch.float32)


class MaskedBatchNorm(nn.Module):
    """Batch norm of each row of the stack over its real entries alone. Padding comes out as 0."""

    def __init__(self, mask: Tensor) -> None:
        super().__init__()
        self.lengths = mask.sum(1).int().tolist()
        self.norms = nn.ModuleList(nn.BatchNorm1d(1) for _ in self.lengths)

    def forward(self, stack: Tensor) -> Tensor:
        rows = zip(stack.split(1, dim=1), self.norms, self.lengths, strict=True)
        return torch.cat([nn.functional.pad(norm(row[..., :n]), (0, BINS - n)) for row, norm, n in rows], dim=1)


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

    def forward(self, stack: Tensor) -> WeibullMixture:
        # A fixed shift and scale bring softplus's outputs near 0, so that Adam's first steps do not overshoot.
        branches = ((self.blocks(stack) - 0.8) * 0.3).chunk(len(self.heads), dim=1)
        logits, log_shape, log_scale = (head(x).T.contiguous() for head, x in zip(self.heads, branches, strict=True))
        # A component that collapses onto one duration would otherwise gain without limit.
        shape = log_shape.clamp(-LOG_SHAPE_LIMIT, LOG_SHAPE_LIMIT).exp()
        return WeibullMixture(logits.log_softmax(0), shape, log_scale)

    @torch.no_grad()
    def predict(self, stack: Tensor) -> WeibullMixture:
        return self(stack).double()


def _head(features: int, start: Tensor) -> nn.Linear:
    head = nn.Linear(features, len(start))
    nn.init.zeros_(head.weight)
    head.bias.data.copy_(start)
    return head


@one_thread()
def fit_mdn(
    stacks: tuple[Tensor, Tensor],
    mask: Tensor,
    training: History,
    validation: History,
    settings: MdnSettings,
    seed: int,
) -> MultiBranchMdn:
    """`stacks` holds the inputs of the training and the validation configurations."""
    with seeded(seed):
        network = MultiBranchMdn(mask, float(np.log(training.average(training.duration)).mean()), settings)
    likelihood, held_out = MixtureLikelihood.of(training), MixtureLikelihood.of(validation)
    train(
        network,
        lambda rows: likelihood.take(rows).nll(network(stacks[0][rows])).mean(),
        len(training),
        settings,
        seed,
        lambda: held_out.nll(network(stacks[1])).mean(),
    )
    return network
