"""InferNet: a network from a configuration to its bidders' parameters, trained on equation (4)."""

import math
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from adapt_kedro.auctions.adapt.descriptions import Describer
from adapt_kedro.auctions.adapt.game_likelihood import GameLikelihood
from adapt_kedro.auctions.adapt.settings import InferNetSettings
from adapt_kedro.auctions.records import History, prize, sites_of
from adapt_kedro.auctions.theory.parameters import RANGES, Bidders, Game
from adapt_kedro.learning.states import State
from adapt_kedro.learning.threads import one_thread
from adapt_kedro.learning.training import load_weights, seeded, train, weights_of

# Near rational bidders, but away from the points (δ = 1, σ = 0) at which the loss has no slope.
START = {"risk_aversion": 0.0, "loss_aversion": 1.0, "weighting": 0.95, "sunk_cost_share": 0.1}
DROPOUT = 0.15


class Amounts(NamedTuple):
    """The fee and the ratios of amounts, standardised as in training."""

    mean: np.ndarray
    scale: np.ndarray
    least: np.ndarray
    most: np.ndarray
    sites: list[str]

    @classmethod
    def of(cls, training: pd.DataFrame) -> Self:
        from sklearn.preprocessing import StandardScaler

        terms = _terms(training)
        scaler = StandardScaler().fit(terms)
        return cls(scaler.mean_, scaler.scale_, terms.min(0), terms.max(0), sites_of(training).unique().tolist())

    def __call__(self, configurations: pd.DataFrame) -> np.ndarray:
        # Beyond the rules seen, bidders are taken to stay as they were; the equilibrium does the extrapolating.
        terms = (_terms(configurations).clip(self.least, self.most) - self.mean) / self.scale
        # Another site's fee may be in another currency. Every other term is a ratio.
        terms[~sites_of(configurations).isin(self.sites), 0] = 0
        return terms


class InferNet(nn.Module):
    """Here and below, `embeddings` is a table of vectors indexed by product."""

    def __init__(self, game: Game, describe: Describer, amounts: Amounts, width: int) -> None:
        super().__init__()
        self.game, self.describe, self.amounts, self.width = game, describe, amounts, width
        output = nn.Linear(width, len(game.free))
        nn.init.zeros_(output.weight)
        nn.init.zeros_(output.bias)
        self.layers = nn.Sequential(
            nn.Linear(describe.width + len(amounts.mean), width),
            nn.ReLU(),
            _Dropout(),
            nn.Linear(width, width),
            nn.ReLU(),
            output,
        )

    def inputs(self, configurations: pd.DataFrame, embeddings: pd.DataFrame) -> Tensor:
        columns = self.describe(configurations, embeddings), self.amounts(configurations)
        return torch.tensor(np.hstack(columns), dtype=torch.float32)

    def forward(self, inputs: Tensor, value: Tensor) -> Bidders:
        outputs = zip(self.game.free, self.layers(inputs).double().T, strict=True)
        return self.game.bidders(len(inputs), **{name: _bounded(self.game, name, raw, value) for name, raw in outputs})

    @torch.no_grad()
    @one_thread()
    def infer(self, configurations: pd.DataFrame, embeddings: pd.DataFrame) -> Bidders:
        return self(self.inputs(configurations, embeddings), torch.tensor(prize(configurations)))

    def to_state(self) -> State:
        parts = {"describe": self.describe.to_state(), "amounts": self.amounts._asdict(), "width": self.width}
        return parts | {"weights": weights_of(self)}

    @classmethod
    def from_state(cls, state: State, game: Game) -> Self:
        with seeded(0):
            network = cls(game, Describer.from_state(state["describe"]), Amounts(**state["amounts"]), state["width"])
        load_weights(network, state["weights"])
        return network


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
    describe = Describer.of(known.configurations, embeddings, settings.embedding_components)
    with seeded(seed):
        network = InferNet(game, describe, Amounts.of(known.configurations), settings.width)
    inputs, likelihood = network.inputs(known.configurations, embeddings), GameLikelihood.of(known)

    def losses(rows: Tensor) -> Tensor:
        batch = likelihood.take(rows)
        return batch.nll(network(inputs[rows], batch.terms.prize), game.utility)

    train(network, losses, known.weights, held_out, settings, seed)
    return network


def _terms(configurations: pd.DataFrame) -> np.ndarray:
    fee, increment = configurations["bid_fee"].to_numpy(), configurations["bid_increment"].to_numpy()
    ratios = np.log(prize(configurations) / fee), increment / (fee + increment), increment == 0
    return np.column_stack([np.log(fee), *ratios])


def _bounded(game: Game, name: str, raw: Tensor, value: Tensor) -> Tensor:
    low, high = game.ranges.get(name, RANGES[name])
    if name == "risk_aversion" and name not in game.ranges:
        # The output is α·v, whose effect is the same on a cheap prize as on a dear one.
        return high * torch.tanh(2 * raw / (high * value))
    start = (START[name] - low) / (high - low) if low < START[name] < high else 0.5
    return low + (high - low) * torch.sigmoid(raw + math.log(start / (1 - start)))
