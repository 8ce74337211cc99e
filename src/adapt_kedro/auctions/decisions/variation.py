"""How much one auction's bids vary by luck."""

import numpy as np

from adapt_kedro.auctions.forecaster.forecast import Forecast

# The quantiles over which the variance is summed, and the cumulative hazard that they reach.
POINTS, REACH = 48, 7.0


def squared_variation(forecast: Forecast) -> np.ndarray:
    """Var(N) / E[N]² for each listing, from its start."""
    # Even steps in the square root of the cumulative hazard reach into the tail, where the variance lies.
    edges = np.linspace(0, REACH**0.5, POINTS + 1) ** 2
    weights = -np.diff(np.append(np.exp(-edges[:-1]), 0))
    bids = forecast.distinct.inverse(forecast.row[:, None], (edges[1:] + edges[:-1]) / 2)
    return bids**2 @ weights / (bids @ weights) ** 2 / (1 - forecast.no_bid_probability) - 1
