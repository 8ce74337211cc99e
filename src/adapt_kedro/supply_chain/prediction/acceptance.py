"""The Offer Acceptance Predictor: a particle filter per product on the price that a bid must beat.

A particle is a normal distribution F of that price, in fractions of the base price, and

    P(a bid b wins) = mean over particles of 1 − F(b − shift)

where the shift is the predicted ten-day change, interpolated linearly. A day's likelihood has a factor per request:

    won at b                     1 − F(b)
    lost at b                    F(min(b, high)) − F(low)
    no bid, reserve r            F(min(r, high)) − F(low) + 1 − F(r)     (sold within the range, or unsold)

Where `low` or `high` was a rival's price, one request's factor is the density there instead, summed over the requests
that it could have been.
"""

import numpy as np
from scipy.special import ndtr

from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.compiled import compiled
from adapt_kedro.supply_chain.prediction.trading_day import TradingDay

PARTICLES = 100
PRICE_GRID = np.linspace(0, 1.5, 151)

# A particle's mean moves at its own pace, which resampling tunes to the market, and now and then jumps.
LEAST_PACE, MOST_PACE, JUMP, JUMP_CHANCE = 0.003, 0.05, 0.06, 0.04
LEAST_SPREAD, MOST_SPREAD = 0.005, 0.4
# The daily change in the logarithm of a particle's spread and pace.
STRETCH = 0.15
# The chance of an outcome that a particle does not explain. Without it one odd sale would rule out every particle.
OUTLIER = 0.01
# Reported prices are whole numbers, so an end of the range stands for a narrow band.
BAND = 0.002

# The filter evaluates the normal distribution 30 million times a game; a table is ten times faster than erf.
_WIDEST_Z, _SURE_Z, _STEPS_PER_Z = 6, 4, 64
_NORMAL_TABLE = ndtr(np.arange(-_WIDEST_Z * _STEPS_PER_Z, _WIDEST_Z * _STEPS_PER_Z + 2) / _STEPS_PER_Z)
_NORMAL_RISE = np.diff(_NORMAL_TABLE)


class AcceptancePredictor:
    """`mean` and `spread`, by product and particle, describe the day after the last one observed."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self.mean = rng.uniform(0.7, 1.3, (rules.PRODUCTS, PARTICLES))
        self.spread = np.exp(rng.uniform(np.log(0.02), np.log(0.2), self.mean.shape))
        self._pace = np.full_like(self.mean, 0.02)

    def observe(self, day: TradingDay) -> None:
        weights = np.ones_like(self.mean)
        # One particle restarts at the reported range, so that a filter which has lost the market finds it again.
        sold = ~np.isnan(day.low)
        self.mean[sold, 0] = (day.low + day.high)[sold] / 2
        self.spread[sold, 0] = np.maximum((day.high - day.low)[sold] / 3, LEAST_SPREAD)
        weights[sold, 0] = OUTLIER
        _weigh(self.mean, self.spread, day.low, day.high, day.product, day.reserve, day.bid, day.won, weights)
        self._resample(weights)
        self._move()

    def curves(self) -> np.ndarray:
        """P(win) by product at each price of PRICE_GRID, for a request whose reserve allows that price."""
        chance = np.zeros((rules.PRODUCTS, len(PRICE_GRID)))
        _mix(self.mean, self.spread, PRICE_GRID, chance)
        return chance

    def _resample(self, weights: np.ndarray) -> None:
        # Systematic resampling. Adding the row's number lets one search serve every product.
        rows = np.arange(rules.PRODUCTS)[:, None]
        cumulative = weights.cumsum(axis=1)
        points = (np.arange(PARTICLES) + self._rng.uniform(0.001, 0.999, rows.shape)) / PARTICLES
        chosen = np.searchsorted((cumulative / cumulative[:, -1:] + rows).ravel(), points + rows)
        self.mean, self.spread, self._pace = (each.ravel()[chosen] for each in (self.mean, self.spread, self._pace))

    def _move(self) -> None:
        step, widen, quicken = self._rng.standard_normal((3, *self.mean.shape))
        self._pace = np.clip(self._pace * np.exp(STRETCH * quicken), LEAST_PACE, MOST_PACE)
        size = np.where(self._rng.random(self.mean.shape) < JUMP_CHANCE, JUMP, self._pace)
        self.mean = np.clip(self.mean + size * step, PRICE_GRID[0], PRICE_GRID[-1])
        self.spread = np.clip(self.spread * np.exp(STRETCH * widen), LEAST_SPREAD, MOST_SPREAD)


def win_chance(curves: np.ndarray, product: np.ndarray, price: np.ndarray) -> np.ndarray:
    """`curves` read at any prices, with `product` broadcast against `price`."""
    position = np.clip(price / PRICE_GRID[1], 0, len(PRICE_GRID) - 1)
    left = np.minimum(position.astype(np.int64), len(PRICE_GRID) - 2)
    below = curves[product, left]
    return below + (position - left) * (curves[product, left + 1] - below)


@compiled(fastmath=True)
def _normal_cdf(z: float) -> float:
    position = (min(max(z, -_WIDEST_Z), _WIDEST_Z) + _WIDEST_Z) * _STEPS_PER_Z
    left = np.uint32(position)  # unsigned, so that indexing need not wrap around
    return _NORMAL_TABLE[left] + (position - left) * _NORMAL_RISE[left]


@compiled(fastmath=True)
def _mix(mean: np.ndarray, spread: np.ndarray, prices: np.ndarray, chance: np.ndarray) -> None:
    step = prices[1]
    for product in range(len(mean)):
        curve = chance[product]
        for particle in range(PARTICLES):
            centre, width = mean[product, particle], spread[product, particle]
            # Below this band a bid surely wins, and above it surely loses.
            first = min(max(int((centre - _SURE_Z * width) / step), 0), len(prices))
            last = min(int((centre + _SURE_Z * width) / step) + 1, len(prices))
            for index in range(np.uint32(first)):
                curve[index] += 1 / PARTICLES
            scale = 1 / width
            for index in range(np.uint32(first), np.uint32(last)):
                curve[index] += _normal_cdf((centre - prices[index]) * scale) / PARTICLES


@compiled(error_model="numpy")
def _weigh(
    mean: np.ndarray,
    spread: np.ndarray,
    lows: np.ndarray,
    highs: np.ndarray,
    products: np.ndarray,
    reserves: np.ndarray,
    bids: np.ndarray,
    won: np.ndarray,
    weights: np.ndarray,
) -> None:
    under_low, under_high = np.empty(PARTICLES), np.empty(PARTICLES)
    # Sums of 1 / factor over the requests that could have set the low and the high.
    could_be_low, could_be_high = np.empty(PARTICLES), np.empty(PARTICLES)
    for product in range(len(mean)):
        centre, scale, weight = mean[product], spread[product], weights[product]
        # With no sale the range is empty, which leaves "no rival met the reserve".
        sold = not np.isnan(lows[product])
        low, high = (lows[product], highs[product]) if sold else (-1.0, -1.0)
        rival_low, rival_high = sold, high > low
        for each in range(PARTICLES):
            under_low[each] = _normal_cdf((low - BAND - centre[each]) / scale[each])
            under_high[each] = _normal_cdf((high + BAND - centre[each]) / scale[each])
            could_be_low[each] = could_be_high[each] = OUTLIER
        for request in range(len(products)):
            if products[request] != product:
                continue
            has_bid = bids[request] <= reserves[request]
            limit = bids[request] if has_bid else reserves[request]
            if won[request]:
                rival_low, rival_high = rival_low and limit > low, rival_high and limit < high
            total = 0.0
            for each in range(PARTICLES):
                under = _normal_cdf((limit - centre[each]) / scale[each])
                in_range = max(min(under, under_high[each]) - under_low[each], 0)
                factor = OUTLIER + (1 - under if won[request] else in_range if has_bid else in_range + 1 - under)
                if not won[request]:
                    could_be_low[each] += (limit >= low) / factor
                    could_be_high[each] += (limit >= high) / factor
                weight[each] *= factor
                total += weight[each]
            for each in range(PARTICLES):
                weight[each] /= total
        for each in range(PARTICLES):
            if rival_low:
                weight[each] *= _density(low, centre[each], scale[each]) * could_be_low[each]
            if rival_high:
                weight[each] *= _density(high, centre[each], scale[each]) * could_be_high[each]


@compiled()
def _density(price: float, centre: float, scale: float) -> float:
    """The normal's, up to a constant, with heavier tails that keep pulling on particles that a jump left behind."""
    z = (price - centre) / scale
    return (np.exp(-z * z / 2) + OUTLIER / (1 + z * z)) / scale
