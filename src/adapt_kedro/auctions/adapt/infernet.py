"""InferNet: a network from a configuration to its bidders' parameters, trained on equation (4)."""

import math

import numpy as np
import pandas as pd
import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn

from adapt_kedro.auctions.adapt.game_likelihood import GameLikelihood
from adapt_kedro.auctions.records import History, prize
from adapt_kedro.auctions.theory.parameters import RANGES, Bidders, Game
from adapt_kedro.learning.projection import Projection
from adapt_kedro.learning.threads import one_thread
from adapt_kedro.learning.training import Schedule, seeded, train

# Near rational bidders, but away from the points (δ = 1, σ = 0) at which the loss has no slope.
START = {"loss_aversion": 1.0, "weighting": 0.95, "sunk_cost_share": 0.1}
DROPOUT = 0.15


class InferNetSettings(Schedule):
    embedding_components: PositiveInt = 64
    width: PositiveInt = 32
    epochs: PositiveInt = 60
    batch_size: PositiveInt = 128
    learning_rate: PositiveFloat = 0.03
    weight_decay: NonNegativeFloat = 0.5
    patience: PositiveInt = 30


class InferNet(nn.Module):
    """`embeddings` is always a table of vectors indexed by product."""

    def __init__(self, game: Game, training: pd.DataFrame, embeddings: pd.DataFrame, settings: InferNetSettings):
        super().__init__()
        self.game = game
        self.reduce = Projection.principal(
            embeddings.loc[training["product"]].to_numpy(), settings.embedding_components
        )
        terms = _terms(training)
        self.standardise, self.seen = Projection.standard(terms), (terms.min(0), terms.max(0))
        output = nn.Linear(settings.width, len(game.free))
        nn.init.zeros_(output.weight)
        nn.init.zeros_(output.bias)
        self.layers = nn.Sequential(
            nn.Linear(settings.embedding_components + terms.shape[1], settings.width),
            nn.ReLU(),
            _Dropout(),
            nn.Linear(settings.width, settings.width),
            nn.ReLU(),
            output,
        )

    def inputs(self, configurations: pd.DataFrame, embeddings: pd.DataFrame) -> Tensor:
        # Beyond the rules seen, bidders are taken to stay as they were; the equilibrium does the extrapolating.
        terms = self.standardise(_terms(configurations).clip(*self.seen))
        reduced = self.reduce(embeddings.loc[configurations["product"]].to_numpy())
        return torch.tensor(np.hstack([reduced, terms]), dtype=torch.float32)

    def forward(self, inputs: Tensor, value: Tensor) -> Bidders:
        outputs = zip(self.game.free, self.layers(inputs).double().T, strict=True)
        return self.game.bidders(len(inputs), **{name: _bounded(name, raw, value) for name, raw in outputs})

    @torch.no_grad()
    def infer(self, configurations: pd.DataFrame, embeddings: pd.DataFrame) -> Bidders:
        return self(self.inputs(configurations, embeddings), torch.tensor(prize(configurations)))


class _Dropout(nn.Module):
    """Dropout with a generator of its own, since fits in other threads would disturb the global one."""

    def __init__(self) -> None:
        super().__init__()
        self.generator = torch.Generator().manual_seed(torch.initial_seed())

    def forward(self, x: Tensor) -> Tensor:
        return x * (torch.rand(x.shape, generator=self.generator) > DROPOUT) / (1 - DROPOUT) if self.training else x


@one_thread()
def fit_infernet(
    game: Game, training: History, validation: History, embeddings: pd.DataFrame, settings: InferNetSettings, seed: int
) -> InferNet:
    with seeded(seed):
        network = InferNet(game, training.configurations, embeddings, settings)
    (inputs, likelihood), held_out = (
        (network.inputs(part.configurations, embeddings), GameLikelihood.of(part)) for part in (training, validation)
    )

    def loss(inputs: Tensor, likelihood: GameLikelihood) -> Tensor:
        return likelihood.nll(network(inputs, likelihood.terms.prize)).mean()

    train(
        network,
        lambda rows: loss(inputs[rows], likelihood.take(rows)),
        len(training),
        settings,
        seed,
        lambda: loss(*held_out),
    )
    return network


def _terms(configurations: pd.DataFrame) -> np.ndarray:
    fee, increment = configurations["bid_fee"].to_numpy(), configurations["bid_increment"].to_numpy()
    return np.column_stack([np.log(prize(configurations)), np.log(fee), increment / (fee + increment), increment == 0])


def _bounded(name: str, raw: Tensor, value: Tensor) -> Tensor:
    low, high = RANGES[name]
    if name == "risk_aversion":
        # The output is α·v, whose effect is the same on a cheap prize as on a dear one.
        return high * torch.tanh(2 * raw / (high * value))
    start = (START[name] - low) / (high - low)
    return low + (high - low) * torch.sigmoid(raw + math.log(start / (1 - start)))
