"""Equation (4) in a form quick enough to fit on.

    log p_n = z_n + Σ_{t ≤ n} log sigmoid(−z_t)

z is smooth in the round t, so each configuration's two sums over its auctions become weighted sums over a few
fractional rounds. The rounds and weights depend on the data alone and are worked out once.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from adapt_kedro.auctions.records import History
from adapt_kedro.auctions.theory.equilibrium import Stakes
from adapt_kedro.auctions.theory.indifference import stop_log_odds
from adapt_kedro.auctions.theory.parameters import Bidders, Utility
from adapt_kedro.learning.quadrature import two_point_rule

# Each cell costs two solutions of equation (2).
CELLS = 5


@dataclass(frozen=True)
class GameLikelihood:
    """Auctions that outlast theory's last round are left out: no parameter can give them any probability."""

    terms: Stakes
    rounds: Tensor
    weights: Tensor

    @classmethod
    def of(cls, history: History) -> Self:
        terms = Stakes.of(history.configurations)
        last = terms.last_round.numpy()
        last_of = last[history.row]
        share = history.share * (history.duration <= last_of)
        stopped = history.finished & (history.duration < last_of)
        played = np.where(share > 0, history.duration - ~stopped, 0)
        longest = np.ones(len(history))
        np.maximum.at(longest, history.row, played)
        edges = _cell_edges(longest, last)[history.row]

        cells = len(history) * CELLS
        length = np.minimum(played[:, None], edges[:, 1:]) - edges[:, :-1]
        entry, cell = np.nonzero(length > 0)
        length, start, cell = length[entry, cell], edges[entry, cell], history.row[entry] * CELLS + cell
        running = two_point_rule(cell, share[entry] * length, start + (length + 1) / 2, cells, (length**2 - 1) / 12)
        ends = stopped[entry] & (start + length == played[entry])
        stopping = two_point_rule(cell[ends], share[entry][ends], played[entry][ends], cells)

        rounds, weights = (np.stack(pair).reshape(2, len(history), -1) for pair in zip(running, stopping, strict=True))
        rounds = rounds.clip(1, longest[:, None])
        # Where round 1 is the last, every weight is 0; a larger prize only keeps equation (2) solvable.
        terms = terms._replace(prize=torch.where(terms.last_round > 1, terms.prize, 2 * terms.fee + terms.increment))
        return cls(terms, *(torch.from_numpy(np.concatenate(part, axis=1)) for part in (rounds, weights)))

    def __len__(self) -> int:
        return len(self.rounds)

    def take(self, index: Any) -> Self:
        return type(self)(self.terms.take(index), self.rounds[index], self.weights[index])

    def nll(self, bidders: Bidders, utility: Utility | None = None) -> Tensor:
        """Each configuration's mean negative log-likelihood. `bidders` may have leading dimensions of its own."""
        terms = self.terms.take((..., None))
        z = stop_log_odds(self.rounds, terms.prize, terms.fee, terms.increment, bidders.take((..., None)), utility)
        running, stopping = z.chunk(2, dim=-1)
        return -(torch.cat([logsigmoid(-running), stopping], dim=-1) * self.weights).sum(-1)


def _cell_edges(longest: np.ndarray, last: np.ndarray) -> np.ndarray:
    """Whole rounds from 0 to `longest`, closer where z bends most: at the start, and just before the last round."""
    before, after = longest[:, None] / 2, np.maximum(last, longest)[:, None] + 1
    first, final = before / after, (longest[:, None] + before) / (after - longest[:, None])
    odds = first * (final / first) ** np.linspace(0, 1, CELLS + 1)
    return np.rint((odds * after - before) / (1 + odds))
