"""Equation (2), solved for the log-odds z that an auction stops after round n.

With q = 1 − u the chance of stopping, h = σ·(n − 1)·b sunk, and m = v − n·d − b the winner's margin:

    π(q)·f(m − h) + π(1 − q)·f(−b − h) = f(−h)

Let A = f(−h) − f(−b − h), B = f(m − h) − f(−h) and C = −f(−h), all positive. Dividing by π(1 − q) gives

    B·exp(δz) + C·D(z) = A,    D(z) = (1 − π(q) − π(1 − q)) / π(1 − q) ≥ 0.

No term cancels another, so the whole equation can be taken in logs. D is 0 at δ = 1, and z = log A − log B.
"""

import torch
from torch import Tensor

from adapt_kedro.auctions.theory.parameters import Bidders, Utility
from adapt_kedro.errors import InputError

# The last Newton step squares the error that is left.
TOLERANCE = 1e-5
MOST_STEPS = 200
# Beyond this |z| exponentials underflow, and log D is a straight line.
LINEAR_BEYOND = 600.0
# Stands for a sunk cost of 0 without changing any sum, so that log C keeps its slope in σ.
NOTHING_SUNK = 1e-200


def stop_log_odds(
    rounds: Tensor, prize: Tensor, fee: Tensor, increment: Tensor, bidders: Bidders, utility: Utility | None = None
) -> Tensor:
    """z for `rounds` before the last; differentiable in `bidders`. All arguments are float64, and broadcast."""
    delta = bidders.weighting
    margin = prize - fee - rounds * increment
    sunk = bidders.sunk_cost_share * fee * (rounds - 1) + NOTHING_SUNK
    if utility is None:
        log_a, log_b, log_c = _cara_terms(margin, fee, sunk, bidders)
    else:
        log_a, log_b, log_c = _terms(utility, margin, fee, sunk, bidders)
    if bool((delta == 1).all()):
        return (log_a - log_b) / delta
    log_b, log_c = log_b - log_a, log_c - log_a
    with torch.no_grad():
        root = _solve(*(value.reshape(-1) for value in torch.broadcast_tensors(log_b, log_c, delta)))
    # One more Newton step, this time recorded, carries the gradient that the implicit function theorem gives.
    root = root.reshape(log_b.shape)
    residual, slope = _residual(root, log_b, log_c, delta)
    return root - residual / slope


def _terms(utility: Utility, margin: Tensor, fee: Tensor, sunk: Tensor, bidders: Bidders) -> tuple[Tensor, ...]:
    """log A, log B and log C, from any utility function."""
    winning, losing, leaving = (utility(amount - sunk, bidders) for amount in (margin, -fee, torch.zeros_like(fee)))
    terms = torch.stack(torch.broadcast_tensors(leaving - losing, winning - leaving, -leaving))
    # Where the utility has all but levelled off, a difference keeps no digits.
    rounding = (leaving.detach().abs() * 1e-15).clamp(min=NOTHING_SUNK)
    if not bool((terms.isfinite() & (terms > -10 * rounding)).all()):
        name = getattr(utility, "__name__", "utility")
        raise InputError(f"The utility function {name} must be finite, rise with the amount, and be 0 at 0.")
    return torch.maximum(terms, rounding).log().unbind()


def _cara_terms(margin: Tensor, fee: Tensor, sunk: Tensor, bidders: Bidders) -> tuple[Tensor, ...]:
    """The same for the paper's f, in forms that neither overflow nor cancel."""
    alpha, log_lambda = bidders.risk_aversion, bidders.loss_aversion.log()
    log_a = log_lambda + _log_utility(fee, alpha) - alpha * sunk
    log_c = log_lambda + _log_utility(sunk, alpha)
    net = margin - sunk
    ahead = net > 0
    log_gain = _log_utility(torch.where(ahead, net, margin), alpha)
    log_b = torch.where(ahead, torch.logaddexp(log_gain, log_c), log_lambda + alpha * net + log_gain)
    return log_a, log_b, log_c


def _log_utility(amount: Tensor, alpha: Tensor) -> Tensor:
    """log((1 − exp(−α·x)) / α) for x > 0, smooth through α = 0."""
    exponent = alpha * amount
    size = exponent.abs()
    near_zero = size < 1e-6
    size = torch.where(near_zero, 1.0, size)
    correction = torch.where(near_zero, -0.5 * exponent, (torch.expm1(-size) / -size).log() - exponent.clamp(max=0))
    return amount.log() + correction


def _residual(z: Tensor, log_b: Tensor, log_c: Tensor, delta: Tensor) -> tuple[Tensor, Tensor]:
    """log(B·exp(δz) + C·D(z)) with A = 1, and its slope in z."""
    size = z.abs()
    held = size.clamp(max=LINEAR_BEYOND)
    weighted, plain = torch.exp(-delta * held), torch.exp(-held)
    log1p_weighted = weighted.log1p()
    # y = −log(π(q) + π(1 − q)), and D = (1 + exp(δz))·(exp(y) − 1).
    y = (1 / delta - 1) * (log1p_weighted - delta * plain.log1p())
    distorted = y > 0
    growth = torch.where(distorted, y, 1.0).expm1()
    log_d = delta * z.clamp(min=0) + log1p_weighted + growth.log() - delta.clamp(max=1) * (size - held)
    first, second = log_b + delta * z, torch.where(distorted, log_c + log_d, -torch.inf)
    residual = torch.logaddexp(first, second)
    with torch.no_grad():
        weighted_share, sign = weighted / (1 + weighted), z.sign()
        y_slope = (1 - delta) * (plain / (1 + plain) - weighted_share) * (1 + 1 / growth)
        log_d_slope = delta / 2 + sign * (delta * (0.5 - weighted_share) + y_slope)
        slope = torch.lerp(log_d_slope, delta.expand_as(z), torch.exp(first - residual))
    return residual, slope.clamp(min=1e-12)


def _solve(log_b: Tensor, log_c: Tensor, delta: Tensor) -> Tensor:
    """Newton's method inside a shrinking bracket, on the entries that have yet to converge."""
    high = -log_b / delta
    low = torch.full_like(high, -torch.inf)
    # D(z) tends to (1/δ − 1)·exp(δz) as stopping becomes unlikely.
    z = -torch.logaddexp(log_b, log_c + (1 / delta - 1).clamp(min=0).log()) / delta
    root, index = z.clone(), torch.arange(len(z))
    for _ in range(MOST_STEPS):
        residual, slope = _residual(z, log_b, log_c, delta)
        above = residual > 0
        low, high = torch.where(above, low, z), torch.where(above, z, high)
        step = residual / slope
        # A step of this size leaves an error of about its square.
        settled = (step * step < TOLERANCE) | (high - low < TOLERANCE**2)
        z = z - step
        inside = (z > low) & (z <= high)
        z = torch.where(inside | settled, z.clamp(low, high), (low + high) / 2)
        root[index] = z
        open_ = torch.nonzero(~settled).squeeze(1)
        if not len(open_):
            return root
        index, z, low, high, log_b, log_c, delta = (v[open_] for v in (index, z, low, high, log_b, log_c, delta))
    raise ArithmeticError(f"Equation (2) did not converge for {len(index)} rounds.")
