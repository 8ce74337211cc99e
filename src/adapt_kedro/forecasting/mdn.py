"""MB-MDN: the paper's multi-branch mixture density network (its Figure 3), trained on equation (6)."""

from collections.abc import Sequence

import numpy as np
import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from adapt_kedro.auctions.records import History
from adapt_kedro.forecasting.likelihood import MixtureLikelihood
from adapt_kedro.forecasting.weibull import WeibullMixture
from adapt_kedro.games.bins import BINS
from adapt_kedro.training import Schedule, one_thread, seeded, train

# The kernel width and stride of the branches for w, k and β.
BRANCHES = ((9, 3), (9, 3), (9, 3))
LOG_SHAPE_LIMIT = 2.5


class MdnSettings(Schedule):
    embedding_components: int = Field(32, ge=1, le=BINS)
    components: PositiveInt = 3
    channels: PositiveInt = 8
    epochs: PositiveInt = 60
    batch_size: PositiveInt = 128
    learning_rate: float = 0.01
    weight_decay: float = 0.1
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
    def __init__(self, mask: Tensor, typical_log_duration: float, settings: MdnSettings) -> None:
        super().__init__()
        self.normalise = MaskedBatchNorm(mask)
        spread = torch.linspace(-1.5, 0.5, settings.components) if settings.components > 1 else torch.zeros(1)
        starts = (torch.zeros_like(spread), torch.zeros_like(spread), typical_log_duration + spread)
        self.branches = nn.ModuleList(
            _branch(len(mask), settings.channels, *kernel, start)
            for kernel, start in zip(BRANCHES, starts, strict=True)
        )

    def forward(self, stack: Tensor) -> WeibullMixture:
        normalised = self.normalise(stack)
        logits, log_shape, log_scale = (branch(normalised).T.contiguous() for branch in self.branches)
        # A component that collapses onto one duration would otherwise gain without limit.
        return WeibullMixture(
            logits.log_softmax(0), log_shape.clamp(-LOG_SHAPE_LIMIT, LOG_SHAPE_LIMIT).exp(), log_scale
        )

    @torch.no_grad()
    def predict(self, stack: Tensor) -> WeibullMixture:
        return self(stack).double()


def _branch(rows: int, channels: int, width: int, stride: int, start: Tensor) -> nn.Sequential:
    output = nn.Linear(channels * ((BINS - width + 2) // stride + 1), len(start))
    nn.init.zeros_(output.weight)
    output.bias.data.copy_(start)
    convolution = nn.Conv1d(rows, channels, width, stride, padding=1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm1d(channels), nn.Softplus(), nn.Flatten(), _Centre(), output)


class _Centre(nn.Module):
    """A fixed shift and scale that bring softplus's outputs near 0, so that Adam's first steps do not overshoot."""

    def forward(self, x: Tensor) -> Tensor:
        return (x - 0.8) * 0.3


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
