"""The training loop that InferNet, MB-MDN and the Forecaster share."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.optim.adam import adam

from adapt_kedro.learning.options import Options

_GLOBAL_GENERATOR = threading.Lock()


class Schedule(Options):
    """Adam for at most `epochs` passes, stopped after `patience` passes that leave the validation loss no better."""

    epochs: PositiveInt
    batch_size: PositiveInt
    learning_rate: PositiveFloat
    weight_decay: NonNegativeFloat = 0.0
    patience: PositiveInt = 10


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Layers built inside start from `seed`, whatever other threads do, and the caller's generator is untouched."""
    with _GLOBAL_GENERATOR, torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield


def train(
    model: nn.Module,
    loss: Callable[[Tensor], Tensor],
    rows: int,
    schedule: Schedule,
    seed: int,
    validation_loss: Callable[[], Tensor] | None = None,
) -> None:
    """Minimise `loss(batch of row numbers)`, and leave `model` at its best validation loss, or else its last step."""
    generator = torch.Generator().manual_seed(seed)
    optimiser = _Adam(list(model.parameters()), schedule.weight_decay)
    # Batches of even size, because batch norm fails on a last batch of one row.
    batches = math.ceil(rows / schedule.batch_size)
    best_loss, best_epoch, best_state = math.inf, 0, None
    for epoch in range(schedule.epochs):
        model.train()
        rate = schedule.learning_rate * (1 + math.cos(math.pi * epoch / schedule.epochs)) / 2
        for batch in torch.randperm(rows, generator=generator).tensor_split(batches):
            optimiser.step(loss(batch), rate)
        model.eval()
        if validation_loss is None:
            continue
        with torch.no_grad():
            current = float(validation_loss())
        if current < best_loss:
            best_loss, best_epoch = current, epoch
            best_state = {name: value.clone() for name, value in model.state_dict().items()}
        elif epoch - best_epoch >= schedule.patience:
            break
    if best_state is not None:
        model.load_state_dict(best_state)


class _Adam:
    """torch's own Adam step, without `torch.optim.Adam`, which spends over a second importing the compiler."""

    def __init__(self, parameters: list[nn.Parameter], weight_decay: float) -> None:
        self.parameters: list[Tensor] = list(parameters)
        self.weight_decay = weight_decay
        self.means, self.squares = ([torch.zeros_like(value) for value in parameters] for _ in range(2))
        self.steps = [torch.zeros(()) for _ in parameters]

    def step(self, loss: Tensor, rate: float) -> None:
        gradients = [value.contiguous() for value in torch.autograd.grad(loss, self.parameters, materialize_grads=True)]
        # One far-off duration can give a gradient large enough to freeze Adam's step size, or to overflow.
        norm = float(nn.utils.get_total_norm(gradients, foreach=True))
        if not math.isfinite(norm):
            return
        with torch.no_grad():
            adam(
                self.parameters, gradients, self.means, self.squares, [], self.steps,
                fused=True, grad_scale=torch.tensor(max(1.0, norm / 2)), decoupled_weight_decay=True, amsgrad=False,
                beta1=0.9, beta2=0.99, lr=rate, weight_decay=self.weight_decay, eps=1e-8, maximize=False,
            )  # fmt: skip
