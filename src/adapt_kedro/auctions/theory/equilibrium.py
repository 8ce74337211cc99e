"""Equation (1): the distribution of the duration that a game's equilibrium implies."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torch.nn.functional import logsigmoid

from adapt_kedro.auctions.distributions import HORIZON
from adapt_kedro.auctions.records import History, prize
from adapt_kedro.auctions.theory.bins import EDGES, bin_masses
from adapt_kedro.auctions.theory.indifference import stop_log_odds
from adapt_kedro.auctions.theory.parameters import Bidders, Utility
from adapt_kedro.errors import InputError
from adapt_kedro.learning.threads import one_thread

# Rounds solved at a time: few enough to stay in the processor's cache.
BLOCK = 32_768


class Stakes(NamedTuple):
    """v, b, d and the last round that theory allows, for every configuration."""

    prize: Tensor
    fee: Tensor
    increment: Tensor
    last_round: Tensor

    @classmethod
    def of(cls, configurations: pd.DataFrame) -> Self:
        fee, increment = (configurations[name].to_numpy(float) for name in ("bid_fee", "bid_increment"))
        return cls.from_amounts(prize(configurations), fee, increment)

    @classmethod
    def from_amounts(cls, value: np.ndarray, fee: np.ndarray, increment: np.ndarray) -> Self:
        # Whole billionths, because in floats 30.75 − 200 × 0.15 − 0.75 is not 0.
        v, b, d = (np.rint(amount * 1e9).astype(np.int64) for amount in (value, fee, increment))
        last = np.where(d > 0, -((b - v) // np.maximum(d, 1)), np.where(v > b, HORIZON, 1)).clip(1, HORIZON)
        return cls(*(torch.tensor(column, dtype=torch.float64) for column in (value, fee, increment, last)))

    def take(self, index: Any) -> Self:
        return type(self)(*(value[index] for value in self))


@dataclass(frozen=True)
class Equilibrium:
    """p_n = (1 − u_{n+1})·Π_{t ≤ n} u_t for each configuration."""

    terms: Stakes
    bidders: Bidders
    utility: Utility | None = None

    def log_odds(self, index: Any, rounds: Tensor) -> Tensor:
        """The log-odds of stopping after `rounds`, which lie before the last, for the configurations at `index`."""
        terms = self.terms.take(index)
        return stop_log_odds(rounds, terms.prize, terms.fee, terms.increment, self.bidders.take(index), self.utility)

    def tables(self, lengths: np.ndarray) -> Iterator[tuple[np.ndarray, Tensor, Tensor]]:
        """Groups of configurations, with log P(N ≥ n) and log P(N = n) for n = 1 to at least their `lengths`."""
        order = np.argsort(-lengths, kind="stable")
        order = order[lengths[order] > 0]
        while len(order):
            longest = int(lengths[order[0]])
            rows, order = np.split(order, [max(1, BLOCK // longest)])
            index = torch.from_numpy(rows)[:, None]
            rounds = torch.arange(1, longest + 1, dtype=torch.float64)
            last = self.terms.last_round[index]
            # An auction whose first round is its last has no equation to solve, and a margin that is not positive.
            solvable = torch.nonzero(last[:, 0] > 1).squeeze(1)
            parts = torch.minimum(rounds, last - 1)[solvable].split(BLOCK, dim=1)
            z = torch.zeros(len(rows), longest, dtype=torch.float64)
            z[solvable] = torch.cat([self.log_odds(index[solvable], part) for part in parts], dim=1)
            log_reached = torch.nn.functional.pad(logsigmoid(-z[:, :-1]).cumsum(1), (1, 0))
            log_reached = log_reached.masked_fill(rounds > last, -torch.inf)
            yield rows, log_reached, log_reached + logsigmoid(z).masked_fill(rounds >= last, 0.0)

    def log_probability(self, row: np.ndarray, duration: np.ndarray, finished: np.ndarray) -> Tensor:
        """Exact log P(N = n), or log P(N ≥ n) where not `finished`."""
        possible = np.flatnonzero((duration >= 1) & (duration <= self.terms.last_round.numpy()[row]))
        possible = possible[np.argsort(row[possible], kind="stable")]
        lengths = np.zeros(len(self.terms.prize), np.int64)
        np.maximum.at(lengths, row[possible], duration[possible])
        entries = np.split(possible, np.searchsorted(row[possible], np.arange(1, len(lengths))))
        result = torch.full((len(row),), -torch.inf, dtype=torch.float64)
        for rows, log_reached, log_pmf in self.tables(lengths):
            wanted = np.concatenate([entries[position] for position in rows])
            at = np.repeat(np.arange(len(rows)), [len(entries[position]) for position in rows]), duration[wanted] - 1
            result[wanted] = torch.where(torch.from_numpy(finished[wanted]), log_pmf[at], log_reached[at])
        return result

    def log_likelihood(self, history: History) -> np.ndarray:
        return self.log_probability(history.row, history.duration, history.finished).numpy()

    def survival_on(self, grid: np.ndarray) -> np.ndarray:
        """P(N > n) for every configuration at the rising whole numbers `grid`.

        Each step of the grid is summed by a two-point rule, so the cost does not grow with the durations.
        """
        ends = torch.tensor(grid, dtype=torch.float64)
        widths = torch.diff(ends, prepend=ends.new_zeros(1))
        points = (ends - (widths - 1) / 2)[:, None] + ((widths**2 - 1) / 12).sqrt()[:, None] * torch.tensor([-1, 1])
        running = ends < self.terms.last_round[:, None]
        log_step = torch.full(running.shape, -torch.inf, dtype=torch.float64)
        for cells in torch.nonzero(running).split(BLOCK // 2):
            row, step = cells.T
            log_step[row, step] = logsigmoid(-self.log_odds(row[:, None], points[step])).mean(1) * widths[step]
        return log_step.cumsum(1).exp().numpy()

    @one_thread()
    def masses(self) -> np.ndarray:
        """Each configuration's probability of ending in each bin: what MB-MDN reads of a game."""
        return bin_masses(self.survival_on(EDGES)).astype(np.float32)


def equilibrium_log_pmf(
    durations: ArrayLike | Tensor,
    retail_price: ArrayLike,
    bid_fee: ArrayLike,
    bid_increment: ArrayLike,
    risk_aversion: ArrayLike | Tensor = 0.0,
    loss_aversion: ArrayLike | Tensor = 1.0,
    weighting: ArrayLike | Tensor = 1.0,
    sunk_cost_share: ArrayLike | Tensor = 0.0,
    utility: Utility | None = None,
) -> Any:
    """log P(N = n) in equilibrium, by equations (1) and (2). The defaults are GT1; all arguments broadcast.

    The result is a NumPy array, or a tensor with gradients if one of the bidders' parameters is a tensor.
    A duration that theory rules out gives −inf. `utility` is as in a `Game`.
    """
    given = (retail_price, bid_fee, bid_increment, risk_aversion, loss_aversion, weighting, sunk_cost_share)
    tensors = (value.double() if isinstance(value, Tensor) else torch.tensor(np.array(value, float)) for value in given)
    columns = torch.stack(torch.broadcast_tensors(*tensors), dim=-1)
    settings, row = columns.reshape(-1, len(given)), np.arange(columns[..., 0].numel())
    rounds = np.asarray(durations, float)
    _check(rounds, *settings.detach().numpy().T)
    if not settings.requires_grad and len(settings) > 1:
        distinct, row = np.unique(settings.numpy(), axis=0, return_inverse=True)
        settings = torch.from_numpy(distinct)
    row, rounds = np.broadcast_arrays(row.reshape(columns.shape[:-1]), rounds.clip(0, HORIZON + 1).astype(np.int64))
    game = Equilibrium(Stakes.from_amounts(*settings[:, :3].detach().numpy().T), Bidders(*settings[:, 3:].T), utility)
    result = game.log_probability(row.ravel(), rounds.ravel(), np.ones(row.size, bool)).reshape(row.shape)
    return result if any(isinstance(value, Tensor) for value in given[3:]) else result.numpy()[()]


def _check(durations: np.ndarray, *settings: np.ndarray) -> None:
    price, fee, increment, alpha, loss_aversion, delta, sigma = settings
    rules = {
        "durations must be whole numbers": durations == np.floor(durations),
        "retail_price must be above 0 and at most 1e9": (price > 0) & (price <= 1e9),
        "bid_fee must be above 0 and at most 1e9": (fee > 0) & (fee <= 1e9),
        "bid_increment must be from 0 to 1e9": (increment >= 0) & (increment <= 1e9),
        "risk_aversion must be finite": np.isfinite(alpha),
        "loss_aversion must be above 0 and finite": (loss_aversion > 0) & np.isfinite(loss_aversion),
        "weighting must be from 0.28 to 3": (delta >= 0.28) & (delta <= 3),
        "sunk_cost_share must be from 0 to 1": (sigma >= 0) & (sigma <= 1),
    }
    if broken := [rule for rule, holds in rules.items() if not holds.all()]:
        raise InputError("; ".join(broken) + ".")
