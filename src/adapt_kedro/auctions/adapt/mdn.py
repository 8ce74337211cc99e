"""MB-MDN: the paper's multi-branch mixture density network (its Figure 3), trained on equation (6)."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from adapt_kedro.auctions.adapt.mixture_likelihood import MixtureLikelihood
from adapt_kedro.auctions.adapt.settings import MdnSettings
from adapt_kedro.auctions.adapt.weibull import WeibullMixture
from adapt_kedro.auctions.records import History
from adapt_kedro.auctions.theory.bins import BINS
from adapt_kedro.learning.threads import one_thread
from adapt_kedro.learning.training import seeded, train

KERNEL_WIDTH, STRIDE = 9, 3
LOG_SHAPE_LIMIT = 2.5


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

    def forward(self, stack: Tensor, log_unit: Tensor | float = 0.0) -> WeibullMixture:
        """`log_unit` is the log of the number of bids in which each configuration's scales are measured."""
        # A fixed shift and scale bring softplus's outputs near 0, so that Adam's first steps do not overshoot.
        branches = ((self.blocks(stack) - 0.8) * 0.3).chunk(len(self.heads), dim=1)
        logits, log_shape, log_scale = (head(x).T.contiguous() for head, x in zip(self.heads, branches, strict=True))
        # A component that collapses onto one duration would otherwise gain without limit.
        shape = log_shape.clamp(-LOG_SHAPE_LIMIT, LOG_SHAPE_LIMIT).exp()
        return WeibullMixture(logits.log_softmax(0), shape, log_scale + log_unit)

    @torch.no_grad()
    def predict(self, stack: Tensor, unit: np.ndarray) -> WeibullMixture:
        return self(stack, torch.tensor(unit).log()).double()


def _head(features: int, start: Tensor) -> nn.Linear:
    head = nn.Linear(features, len(start))
    nn.init.zeros_(head.weight)
    head.bias.data.copy_(start)
    return head


@one_thread()
def fit_mdn(
    stack: Tensor,
    mask: Tensor,
    unit: np.ndarray,
    known: History,
    held_out: np.ndarray,
    settings: MdnSettings,
    seed: int,
) -> MultiBranchMdn:
    """`stack` and `unit` have a row for each `known` configuration. Training stops early on those `held_out`."""
    with seeded(seed):
        network = MultiBranchMdn(mask, float(np.log(known.average(known.duration) / unit).mean()), settings)
    likelihood, log_unit = MixtureLikelihood.of(known), torch.tensor(np.log(unit), dtype=torch.float32)

    def losses(rows: Tensor) -> Tensor:
        return likelihood.take(rows).nll(network(stack[rows], log_unit[rows]))

    train(network, losses, known.weights, held_out, settings, seed)
    return network
