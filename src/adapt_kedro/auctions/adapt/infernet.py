"""InferNet: a network from a configuration to its bidders' parameters, trained on equation (4)."""

import math

import numpy as np
import pandas as pd
import torch
from sklearn.preprocessing import StandardScaler
from torch import Tensor, nn

from adapt_kedro.auctions.adapt.descriptions import describer
from adapt_kedro.auctions.adapt.game_likelihood import GameLikelihood
from adapt_kedro.auctions.adapt.settings import InferNetSettings
from adapt_kedro.auctions.records import History, prize, sites_of
from adapt_kedro.auctions.theory.parameters import RANGES, Bidders, Game
from adapt_kedro.learning.threads import one_thread
from adapt_kedro.learning.training import seeded, train

# Near rational bidders, but away from the points (δ = 1, σ = 0) at which the loss has no slope.
START = {"loss_aversion": 1.0, "weighting": 0.95, "sunk_cost_share": 0.1}
DROPOUT = 0.15


class InferNet(nn.Module):
    """`embeddings` is a table of vectors indexed by product."""

    def __init__(self, game: Game, training: pd.DataFrame, embeddings: pd.DataFrame, settings: InferNetSettings):
        super().__init__()
        self.game = game
        self.describe = describer(training, embeddings, settings.embedding_components)
        terms, self.sites = _terms(training), sites_of(training).unique()
        self.scaler, self.seen = StandardScaler().fit(terms), (terms.min(0), terms.max(0))
        output = nn.Linear(settings.width, len(game.free))
        nn.init.zeros_(output.weight)
        nn.init.zeros_(output.bias)
        self.layers = nn.Sequential(
            nn.Linear(self.inputs(training.head(1)).shape[1], settings.width),
            nn.ReLU(),
            _Dropout(),
            nn.Linear(settings.width, settings.width),
            nn.ReLU(),
            output,
        )

    def inputs(self, configurations: pd.DataFrame) -> Tensor:
        # Beyond the rules seen, bidders are taken to stay as they were; the equilibrium does the extrapolating.
        terms = self.scaler.transform(_terms(configurations).clip(*self.seen))
        # Another site's fee may be in another currency. Every other term is a ratio.
        terms[~sites_of(configurations).isin(self.sites), 0] = 0
        return torch.tensor(np.hstack([self.describe(configurations), terms]), dtype=torch.float32)

    def forward(self, inputs: Tensor, value: Tensor) -> Bidders:
        outputs = zip(self.game.free, self.layers(inputs).double().T, strict=True)
        return self.game.bidders(len(inputs), **{name: _bounded(name, raw, value) for name, raw in outputs})

    @torch.no_grad()
    def infer(self, configurations: pd.DataFrame) -> Bidders:
        return self(self.inputs(configurations), torch.tensor(prize(configurations)))


class _Dropout(nn.Module):
    """Dropout with a generator of its own, since fits in other threads would disturb the global one."""

    def __init__(self) -> None:
        super().__init__()
        self.generator = torch.Generator().manual_seed(torch.initial_seed())

    def forward(self, x: Tensor) -> Tensor:
        return x * (torch.rand(x.shape, generator=self.generator) > DROPOUT) / (1 - DROPOUT) if self.training else x


@one_thread()
def fit_infernet(
    game: Game, known: History, held_out: np.ndarray, embeddings: pd.DataFrame, settings: InferNetSettings, seed: int
) -> InferNet:
    """`held_out` marks the configurations on which training stops early."""
    with seeded(seed):
        network = InferNet(game, known.configurations, embeddings, settings)
    inputs, likelihood = network.inputs(known.configurations), GameLikelihood.of(known)

    def losses(rows: Tensor) -> Tensor:
        batch = likelihood.take(rows)
        return batch.nll(network(inputs[rows], batch.terms.prize))

    train(network, losses, known.weights, held_out, settings, seed)
    return network


def _terms(configurations: pd.DataFrame) -> np.ndarray:
    fee, increment = configurations["bid_fee"].to_numpy(), configurations["bid_increment"].to_numpy()
    ratios = np.log(prize(configurations) / fee), increment / (fee + increment), increment == 0
    return np.column_stack([np.log(fee), *ratios])


def _bounded(name: str, raw: Tensor, value: Tensor) -> Tensor:
    low, high = RANGES[name]
    if name == "risk_aversion":
        # The output is α·v, whose effect is the same on a cheap prize as on a dear one.
        return high * torch.tanh(2 * raw / (high * value))
    start = (START[name] - low) / (high - low)
    return low + (high - low) * torch.sigmoid(raw + math.log(start / (1 - start)))
