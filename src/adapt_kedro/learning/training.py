"""The training loop that InferNet and MB-MDN share."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from adapt_kedro.learning.schedule import Schedule
from adapt_kedro.learning.states import Arrays

# One far-off duration can give a gradient large enough to freeze Adam's step size, or to overflow.
MOST_GRADIENT = 2.0
# A refit starts near a good point, so its learning rate starts at this share of the first.
REFIT_RATE = 0.25

_GLOBAL_GENERATOR = threading.Lock()


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Layers built inside start from `seed`, whatever other threads do, and the caller's generator is untouched."""
    with _GLOBAL_GENERATOR, torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield


def weights_of(model: nn.Module) -> Arrays:
    return {name: value.numpy() for name, value in model.state_dict().items()}


def load_weights(model: nn.Module, weights: Arrays) -> None:
    """The model is then ready to predict."""
    model.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    model.eval()


class _AdamW:
    """Torch's function without its class, whose first use imports the compiler: two seconds in every worker."""

    def __init__(self, vector: Tensor, weight_decay: float) -> None:
        self.vector, self.weight_decay = vector, weight_decay
        self.mean, self.square, self.steps = torch.zeros_like(vector), torch.zeros_like(vector), torch.zeros(())

    def step(self, gradient: Tensor, rate: float) -> None:
        adamw(
            [self.vector], [gradient], [self.mean], [self.square], [], [self.steps],
            lr=rate, beta1=0.9, beta2=0.99, eps=1e-8, weight_decay=self.weight_decay,
            amsgrad=False, maximize=False, fused=True,
        )  # fmt: skip


def train(
    model: nn.Module,
    losses: Callable[[Tensor], Tensor],
    weights: np.ndarray,
    held_out: np.ndarray,
    schedule: Schedule,
    seed: int,
) -> None:
    """Minimise the weighted mean of `losses(row numbers)`: stopping early on the rows `held_out`, and then on all."""
    generator, parameters = torch.Generator().manual_seed(seed), list(model.parameters())
    # The parameters become views of one vector, since a step's time goes by the number of tensors and not their size.
    vector = nn.utils.parameters_to_vector(parameters).detach()
    nn.utils.vector_to_parameters(vector, parameters)
    optimiser = _AdamW(vector, schedule.weight_decay)
    relative = torch.tensor(weights / weights.mean(), dtype=torch.float32)
    training, validation = (torch.from_numpy(np.flatnonzero(mask)) for mask in (~held_out, held_out))

    def passes(rows: Tensor, epochs: int, rate: float) -> Iterator[int]:
        # Batches of even size, because batch norm fails on a last batch of one row.
        batches = math.ceil(len(rows) / schedule.batch_size)
        for epoch in range(epochs):
            model.train()
            cooled = rate * (1 + math.cos(math.pi * epoch / epochs)) / 2
            for batch in rows[torch.randperm(len(rows), generator=generator)].tensor_split(batches):
                gradients = torch.autograd.grad((losses(batch) * relative[batch]).mean(), parameters)
                if math.isfinite(size := nn.utils.get_total_norm(gradients, foreach=True)):
                    gradient = torch.cat([part.flatten() for part in gradients])
                    optimiser.step(gradient * (MOST_GRADIENT / (size + 1e-6)).clamp(max=1), cooled)
            model.eval()
            yield epoch

    best_loss, best_epoch, best_state = math.inf, 0, None
    for epoch in passes(training, schedule.epochs, schedule.learning_rate):
        with torch.no_grad():
            current = float((losses(validation) * relative[validation]).mean())
        if current < best_loss:
            best_loss, best_epoch = current, epoch
            best_state = {name: value.clone() for name, value in model.state_dict().items()}
        elif epoch - best_epoch >= schedule.patience:
            break
    if best_state is not None:
        model.load_state_dict(best_state)
    refit_epochs = min(schedule.refit_epochs, schedule.epochs)
    for _ in passes(torch.arange(len(weights)), refit_epochs, REFIT_RATE * schedule.learning_rate):
        pass
