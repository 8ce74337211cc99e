"""SA-Avg and SA-Unified: a game's parameters by simulated annealing, with all chains advanced together."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from adapt_kedro.auctions.adapt.game_likelihood import GameLikelihood
from adapt_kedro.auctions.adapt.settings import Annealing
from adapt_kedro.auctions.records import History
from adapt_kedro.auctions.theory.parameters import RANGES, RATIONAL, Bidders, Game
from adapt_kedro.learning.threads import one_thread

# α acts through α·v, so on a $2,000 prize 1e-4 already matters. The search is even in asinh(α / this).
FINE_RISK_AVERSION = 1e-4
ACCEPTANCE_RATE = 0.3


def anneal_each(game: Game, history: History, settings: Annealing, seed: int = 0) -> Bidders:
    """Each configuration's own parameters, from its own auctions alone. SA-Avg is their mean over a training set."""
    likelihood = GameLikelihood.of(history)
    best, _ = _anneal(game, likelihood.nll, len(history), settings, seed)
    return best


def anneal_unified(game: Game, history: History, settings: Annealing, seed: int) -> Bidders:
    """SA-Unified: the one set of parameters that best fits every configuration."""
    likelihood = GameLikelihood.of(history)

    def loss(bidders: Bidders) -> Tensor:
        return likelihood.nll(bidders.take((..., None))).mean(1)

    best, losses = _anneal(game, loss, settings.unified_chains, settings, seed)
    return best.take(losses.argmin()[None])


@one_thread()
def _anneal(
    game: Game, loss: Callable[[Bidders], Tensor], chains: int, settings: Annealing, seed: int
) -> tuple[Bidders, Tensor]:
    """Metropolis chains on the unit cube, from rational bidders. Returns the best point that each chain visited."""
    generator = torch.Generator().manual_seed(seed)
    low, high = torch.stack([_warp(name, torch.tensor(RANGES[name], dtype=torch.float64)) for name in game.free]).T
    start = torch.stack([_warp(name, torch.tensor(RATIONAL[name], dtype=torch.float64)) for name in game.free])

    def bidders(point: Tensor) -> Bidders:
        columns = zip(game.free, torch.lerp(low, high, point).T, strict=True)
        return game.bidders(chains, **{name: _unwarp(name, column) for name, column in columns})

    point = ((start - low) / (high - low)).expand(chains, -1)
    current = loss(bidders(point))
    best, best_loss = point, current
    stride = torch.full((chains, 1), 0.1, dtype=torch.float64)
    cooling = math.log(settings.last_temperature / settings.first_temperature) / settings.steps
    for step in range(settings.steps):
        temperature = settings.first_temperature * math.exp(cooling * step)
        # Cauchy steps suit parameters whose effects differ in size, and now and then leap between basins.
        jump = torch.empty(point.shape, dtype=torch.float64).cauchy_(generator=generator)
        proposal = 1 - ((point + stride * jump).remainder(2) - 1).abs()  # reflected at the walls
        proposed = loss(bidders(proposal))
        accepted = torch.rand(chains, generator=generator).log() * temperature < current - proposed
        point, current = torch.where(accepted[:, None], proposal, point), torch.where(accepted, proposed, current)
        best, best_loss = torch.where((current < best_loss)[:, None], point, best), torch.minimum(current, best_loss)
        stride = (stride * torch.exp(0.2 * (accepted[:, None].double() - ACCEPTANCE_RATE))).clamp(max=0.5)
    return bidders(best), best_loss


def _warp(name: str, value: Tensor) -> Tensor:
    if name == "risk_aversion":
        return (value / FINE_RISK_AVERSION).asinh()
    return value.log() if name == "loss_aversion" else value


def _unwarp(name: str, value: Tensor) -> Tensor:
    if name == "risk_aversion":
        return value.sinh() * FINE_RISK_AVERSION
    return value.exp() if name == "loss_aversion" else value
