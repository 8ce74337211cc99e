"""A mixture density network (Bishop, 1994) with no game in it."""

from typing import Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from adapt_kedro.auctions.adapt.weibull import WeibullMixture
from adapt_kedro.auctions.experiments.scores import LOG_FLOOR
from adapt_kedro.auctions.peers.inputs import Inputs, Rows
from adapt_kedro.auctions.peers.peer import Model, Peer, Settings
from adapt_kedro.auctions.records import History, theory_bids

WIDTH, COMPONENTS, BATCH, RATE, MEMBERS = 96, 5, 512, 5e-3, 4
COMMONEST_ITEMS, EPOCHS = (0, 70), (5, 12, 30, 75, 180)


class MixtureNetwork(Peer):
    """The average of four networks, each of which gives a mixture of five Weibulls."""

    def try_settings(self, training: History, validation: History, inputs: Inputs) -> dict[Settings, float]:
        tried: dict[Settings, float] = {}
        for commonest in (0,) if inputs.across_sites else COMMONEST_ITEMS:
            features = inputs.features(training, commonest=commonest)
            rows, held = (_tensors(*Rows.of(part, features)) for part in (training, validation))
            # It is trained for longer until that stops paying.
            last = np.inf
            for epochs in EPOCHS:
                tried[commonest, epochs] = Network.trained(rows, epochs, seed=0).loss(*held).item()
                if tried[commonest, epochs] > last:
                    break
                last = tried[commonest, epochs]
        return tried

    def train(self, history: History, inputs: Inputs, settings: Settings) -> Model:
        commonest, epochs = settings
        features = inputs.features(history, commonest=commonest)
        rows = _tensors(*Rows.of(history, features))
        members = [Network.trained(rows, epochs, seed) for seed in range(MEMBERS)]

        @torch.no_grad()
        def predict(listings: pd.DataFrame) -> WeibullMixture:
            mixtures = (member.mixture(*_tensors(features(listings), theory_bids(listings))) for member in members)
            return WeibullMixture(*map(torch.cat, zip(*mixtures, strict=True))).double()

        return predict


class Network(nn.Sequential):
    """Two hidden layers. Its Weibulls are in theory's time."""

    def __init__(self, features: int) -> None:
        hidden = nn.Linear(features, WIDTH), nn.SiLU(), nn.Linear(WIDTH, WIDTH), nn.SiLU()
        super().__init__(*hidden, nn.Linear(WIDTH, 3 * COMPONENTS))

    def mixture(self, inputs: Tensor, unit: Tensor) -> WeibullMixture:
        logits, log_shape, log_scale = self(inputs).T.contiguous().chunk(3)
        start = torch.linspace(-2, 1, COMPONENTS)[:, None]
        return WeibullMixture(logits.log_softmax(0), log_shape.clamp(-2.5, 2.5).exp(), log_scale + start + unit.log())

    def loss(self, inputs: Tensor, duration: Tensor, finished: Tensor, unit: Tensor, weight: Tensor) -> Tensor:
        return -(self.mixture(inputs, unit).log_probability(duration, finished).clamp(min=LOG_FLOOR) * weight).mean()

    @classmethod
    def trained(cls, rows: list[Tensor], epochs: int, seed: int) -> Self:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            network = cls(rows[0].shape[1])
            optimiser = torch.optim.AdamW(network.parameters(), RATE, weight_decay=0.01, fused=True)
            schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, epochs)
            for _ in range(epochs):
                for batch in torch.randperm(len(rows[0])).split(BATCH):
                    optimiser.zero_grad()
                    network.loss(*(column[batch] for column in rows)).backward()
                    nn.utils.clip_grad_norm_(network.parameters(), 2.0)
                    optimiser.step()
                schedule.step()
        return network


def _tensors(*arrays: np.ndarray) -> list[Tensor]:
    return [torch.tensor(array, dtype=torch.float32) for array in arrays]
