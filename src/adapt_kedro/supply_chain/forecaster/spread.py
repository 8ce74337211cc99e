"""The spread of a forecast: the size that four in five of its errors stay within.

    log spread = w · signs

The signs are what the networks expect their error to be, and what it has been so far in this game. On day t an agent
can hold the forecast of day t − 10 against the prices reported since, so no sign uses a later day or `mean_price`.
"""

from functools import cache

import numpy as np
import pandas as pd

from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.prediction.examples import INPUTS, estimated_price
from adapt_kedro.supply_chain.prediction.features import HORIZON, LAST_FORECAST_DAY
from adapt_kedro.supply_chain.prediction.predictors import Rows

COVERAGE = 0.8
# A day counts 1/e as much after this many days.
SHORT_MEMORY, LONG_MEMORY = 10, 40
# Added to an error before its logarithm is taken, as a share of the base price.
NEGLIGIBLE = 0.002
# Prices can collapse as makers empty their stores, within about this many days of the end.
CLOSING_DAYS = 8


def signs_of_error(rows: Rows, change: np.ndarray, expected_error: np.ndarray) -> np.ndarray:
    """A row of signs for each of `rows`, given the forecast `change` and the size of error that the networks expect."""
    by_game = list(pd.Series(rows.game).groupby(rows.game).indices.values())
    signs = np.vstack([_signs_in_game(rows[its], change[its], expected_error[its]) for its in by_game])
    return signs[np.argsort(np.concatenate(by_game))]


def _signs_in_game(rows: Rows, change: np.ndarray, expected_error: np.ndarray) -> np.ndarray:
    inputs = pd.DataFrame(rows.x, columns=INPUTS)
    day, product = rows.day, rows.product - 1

    def by_day(values: np.ndarray, days_later: int = 0) -> np.ndarray:
        matrix = np.full((rules.DAYS + days_later, rules.PRODUCTS), np.nan)
        matrix[day + days_later, product] = values
        return matrix[: rules.DAYS]

    def log_mean(values: np.ndarray, memory: int) -> np.ndarray:
        """Of the days so far. The networks' expectation counts as one day, and stands alone until there is another."""
        total, days = ((_fading(memory) @ each)[day, product] for each in (np.nan_to_num(values), ~np.isnan(values)))
        return np.log((total + expected_error) / (days + 1) + NEGLIGIBLE)

    reported = estimated_price(inputs).where(inputs["sold"] > 0).to_numpy()
    error = np.abs(by_day(reported) - by_day(reported + change, HORIZON))
    was_expected = np.where(np.isnan(error), np.nan, by_day(expected_error, HORIZON))
    is_reported = ~np.isnan(by_day(reported))
    last_report = np.maximum.accumulate(np.where(is_reported, np.arange(rules.DAYS)[:, None], -1))
    signs = {
        "constant": np.ones(len(day)),
        "expected error": np.log(expected_error),
        "the product's errors": log_mean(error, LONG_MEMORY),
        "the market's errors": log_mean(_market_mean(error), LONG_MEMORY),
        "the market's latest errors": log_mean(_market_mean(error), SHORT_MEMORY),
        "what was expected of them": log_mean(_market_mean(was_expected), LONG_MEMORY),
        "days without the product's price": np.log1p(day - last_report[day, product]),
        "share of recent days with a report": (_fading(SHORT_MEMORY) @ is_reported.any(axis=1))[day] / SHORT_MEMORY,
        "nearness of the end": np.exp(np.minimum(day - LAST_FORECAST_DAY, 0) / CLOSING_DAYS),
    }
    return np.column_stack(list(signs.values()))


@cache
def _fading(memory: int) -> np.ndarray:
    """The weight that each day (row) gives to each day (column): none to a later one."""
    days = np.arange(rules.DAYS)
    return np.tril(np.exp(-np.abs(days[:, None] - days) / memory))


def _market_mean(values: np.ndarray) -> np.ndarray:
    """Each day's mean over the products that have a value, for every product."""
    return np.broadcast_to(pd.DataFrame(values).mean(axis=1).to_numpy()[:, None], values.shape)


def fit_spread(signs: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """The weights w, by quantile regression of log |error|."""
    # Here, because predicting needs no more than NumPy.
    from scipy.optimize import minimize

    # On an orthonormal basis, since the signs are much alike.
    basis, triangle = np.linalg.qr(signs)
    log_error = np.log(np.abs(errors) + 1e-9)

    def pinball_loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        excess = log_error - basis @ weights
        slope = COVERAGE - (excess < 0)
        return slope @ excess, -slope @ basis

    best = minimize(pinball_loss, log_error @ basis, jac=True, method="L-BFGS-B")
    return np.linalg.lstsq(triangle, best.x)[0]
