"""A forecast as its user sees it: one distribution of the duration N for each listing."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import ArrayLike
from scipy.optimize.elementwise import find_root
from scipy.special import gammaincc, gammaln
from torch import Tensor

from adapt_kedro.auctions.adapt.weibull import CHUNK, WeibullMixture
from adapt_kedro.errors import InputError
from adapt_kedro.learning.threads import map_chunks

# The mean adds this many rounds one by one, and the rest as an integral.
ROUNDS_SUMMED = 6


@dataclass(frozen=True)
class Forecast:
    """Each method takes a scalar or one value a listing, and returns one value a listing.

    Arguments broadcast against the listings: a column such as `[[0.1], [0.9]]` gives a row of results for each value.
    A live auction's forecast is of its total duration, given that it has reached `bids_so_far`.
    """

    mixture: WeibullMixture
    bids_so_far: np.ndarray
    # Whether each listing's price, fee or increment lies outside the range that the model has seen.
    extrapolation: np.ndarray

    def __len__(self) -> int:
        return len(self.bids_so_far)

    def log_pmf(self, n: ArrayLike) -> np.ndarray:
        """log P(N = n)."""

        def evaluate(mixture: WeibullMixture, first: Tensor, n: Tensor) -> Tensor:
            possible = (n >= first) & (n == n.floor()) & n.isfinite()
            log_pmf = mixture.log_probability(torch.where(possible, n, first)) - mixture.log_survival(first - 1)
            return torch.where(possible, log_pmf, -torch.inf)

        return self._map(evaluate, n)

    def pmf(self, n: ArrayLike) -> np.ndarray:
        return np.exp(self.log_pmf(n))

    def cdf(self, n: ArrayLike) -> np.ndarray:
        """P(N ≤ n)."""
        return self._map(_cdf, n)

    def quantile(self, level: ArrayLike) -> np.ndarray:
        """The least whole n with `cdf(n) ≥ level`, as a float; infinite at level 1."""
        if not np.all((np.asarray(level) >= 0) & (np.asarray(level) <= 1)):
            raise InputError("A quantile's level must be from 0 to 1.")
        return self._map(_quantile, level)

    def mean(self) -> np.ndarray:
        return self._map(lambda mixture, first, _: _mean(mixture, first), 0)

    def sample(self, size: int = 1, seed: int | None = None) -> np.ndarray:
        """Durations, with shape (size, listings)."""
        return self.quantile(np.random.default_rng(seed).random((size, len(self))))

    def _map(self, function: Callable[[WeibullMixture, Tensor, Tensor], Tensor], values: ArrayLike) -> np.ndarray:
        given = np.asarray(values, dtype=float)
        if np.isnan(given).any():
            raise InputError("A forecast cannot be evaluated at a missing value.")
        if given.ndim and len(self) != 1 and given.shape[-1] not in (1, len(self)):
            raise InputError(
                f"Give a scalar, or one value for each of the {len(self)} listings; not {given.shape[-1]}."
            )
        rows, given = np.broadcast_arrays(np.arange(len(self)), given)
        if not rows.size:
            return np.empty(rows.shape)
        first = torch.tensor(self.bids_so_far.clip(min=1), dtype=torch.float64)
        chunks = zip(*(torch.tensor(part.ravel()).split(CHUNK) for part in (rows, given)), strict=True)
        results = map_chunks(lambda row, value: function(self.mixture.take(row), first[row], value), list(chunks))
        return torch.cat(results).numpy().reshape(rows.shape)


def _cdf(mixture: WeibullMixture, first: Tensor, n: Tensor) -> Tensor:
    log_tail = mixture.log_survival(n.floor()) - mixture.log_survival(first - 1)
    return torch.where(n < first, 0.0, -torch.expm1(log_tail.clamp(max=0)))


def _quantile(mixture: WeibullMixture, first: Tensor, level: Tensor) -> Tensor:
    """Solves for the continuous x with the wanted cumulative hazard; on log scales that is nearly a straight line."""
    hazard = -(mixture.log_survival(first - 1) + torch.log1p(-level.clamp(1e-12, 1 - 1e-16)))
    # The mixture's solution lies between its components'.
    each = mixture.log_scale + hazard.log() / mixture.shape

    def excess(log_x: np.ndarray, row: np.ndarray) -> np.ndarray:
        part = mixture if len(row) == len(level) else mixture.take(torch.from_numpy(row))
        return (-part.log_tail(torch.from_numpy(log_x)) / hazard[row]).clamp(min=1e-300).log().numpy()

    bracket = each.amin(0).numpy() - 0.01, each.amax(0).numpy() + 0.01
    log_x = find_root(excess, bracket, args=(np.arange(len(level)),), tolerances={"xatol": 1e-9}).x
    # Rounding to the nearer of two candidates and checking it keeps quantile(cdf(n)) equal to n.
    n = torch.maximum((torch.from_numpy(log_x).exp() - 0.5).round(), first)
    n = n + (_cdf(mixture, first, n) < level)
    return torch.where(level == 1, torch.inf, torch.where(level == 0, first, n))


def _mean(mixture: WeibullMixture, first: Tensor) -> Tensor:
    """first + Σ_{n ≥ first} P(N > n) / P(N ≥ first), with the sum's tail as an incomplete gamma function."""
    log_reached = mixture.log_survival(first - 1)
    head = sum((mixture.log_survival(first + step) - log_reached).exp() for step in range(ROUNDS_SUMMED))
    log_hazard = mixture.log_hazard((first + ROUNDS_SUMMED).log())
    order, hazard = (1 / mixture.shape).numpy(), log_hazard.exp().numpy()
    # Past this hazard the incomplete gamma function underflows, and its leading term serves.
    far = hazard > 500
    near = np.log(gammaincc(order, np.where(far, 1, hazard))) + gammaln(order)
    log_gamma = torch.from_numpy(np.where(far, (order - 1) * log_hazard.numpy() - hazard, near))
    log_area = mixture.log_weight + mixture.log_scale - mixture.shape.log() + log_gamma
    return first + head + (log_area.logsumexp(0) - log_reached).exp()
