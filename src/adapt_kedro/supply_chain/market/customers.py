"""Customers: the requests that they send, and the first-price auction for each."""

import numpy as np

from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.market.messages import REQUEST

NOBODY = -1


def draw_demand(rng: np.random.Generator) -> np.ndarray:
    """The mean number of requests by day and segment: a bounded level that follows a drifting trend."""
    demand = np.zeros((rules.DAYS, len(rules.SEGMENT_SIZE)))
    level = rng.integers(rules.LEAST_DEMAND, rules.MOST_DEMAND, endpoint=True).astype(float)
    trend = np.ones_like(level)
    for day in range(1, rules.DAYS):
        step = rng.uniform(-rules.TREND_STEP, rules.TREND_STEP, len(trend))
        trend = np.clip(trend + step, rules.LEAST_TREND, 1 / rules.LEAST_TREND)
        unbounded = level * trend
        demand[day] = level = np.clip(unbounded, rules.LEAST_DEMAND, rules.MOST_DEMAND)
        trend[level != unbounded] = 1
    return demand


def draw_requests(rng: np.random.Generator) -> list[np.ndarray]:
    """Each day's requests. Nothing that the makers do changes them."""
    counts = rng.poisson(draw_demand(rng))
    day, segment = (np.repeat(index.ravel(), counts.ravel()) for index in np.indices(counts.shape))

    def uniform(bounds: tuple[int, int]) -> np.ndarray:
        return rng.integers(*bounds, size=len(day), endpoint=True)

    requests = np.zeros(len(day), REQUEST)
    for each in range(counts.shape[1]):
        requests["product"][segment == each] = rng.choice(np.flatnonzero(each == rules.SEGMENT), counts[:, each].sum())
    requests["quantity"] = uniform(rules.QUANTITY)
    requests["due"] = day + uniform(rules.LEAD_DAYS)
    requests["reserve"] = rules.BASE_PRICE[requests["product"]] * uniform(rules.RESERVE_PERCENT) // 100
    requests["penalty"] = requests["quantity"] * requests["reserve"] * uniform(rules.PENALTY_PERCENT) // 100
    return np.split(requests, np.cumsum(counts.sum(axis=1))[:-1])


def award(requests: np.ndarray, bids: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The winner and the price of each request (NOBODY and 0 if unsold), from whole-number bids by maker."""
    valid = (bids > 0) & (bids <= requests["reserve"])
    # A random fraction splits ties and cannot reorder whole numbers.
    winner = np.where(valid, bids + rng.random(bids.shape), np.inf).argmin(axis=0)
    sold = valid.any(axis=0)
    return np.where(sold, winner, NOBODY), np.where(sold, bids[winner, np.arange(len(requests))], 0)
