"""The kinds of model that a backtest takes, and how each is asked for a stretch's bids."""

import copy
from collections.abc import Callable, Mapping
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from adapt_kedro.auctions.decisions.batch import Batch
from adapt_kedro.auctions.decisions.totals import batch_total
from adapt_kedro.auctions.distributions import GRID
from adapt_kedro.auctions.experiments.money_backtest.stretches import Schedule
from adapt_kedro.auctions.experiments.tabulated import Tabulated
from adapt_kedro.auctions.forecaster.model import Forecaster
from adapt_kedro.auctions.revenue import LEVELS
from adapt_kedro.errors import InputError
from adapt_kedro.learning.plugins import call_with

STATISTICS = ["mean", *LEVELS]
RANGE = ["stretch", "revenue_p10", "revenue_p90"]

# From the past auctions and some listings, the `mean`, `p10`, `p50` and `p90` of each listing's bids.
Function = Callable[[pd.DataFrame, pd.DataFrame], Any]


@runtime_checkable
class Estimator(Protocol):
    """`predict` returns something with `cdf(n)`. Both get `embeddings`, and `predict` gets `days`, if named."""

    def fit(self, *arguments: Any, **named: Any) -> Any: ...
    def predict(self, *arguments: Any, **named: Any) -> Any: ...


def fit_and_forecast(
    name: str, model: Estimator, past: pd.DataFrame, schedules: list[Schedule], embeddings: pd.DataFrame | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each listing's bids and chance of being `sold`; and the range of each stretch's revenue, from a Forecaster."""
    model = Forecaster(**model.get_params()) if isinstance(model, Forecaster) else copy.deepcopy(model)
    call_with(model.fit, past.copy(), embeddings=embeddings)
    bids, ranges = [], []
    for stretch, listings, days in schedules:
        if isinstance(model, Forecaster):
            batch = Batch.of(model, listings, embeddings, days=days)
            bids.append(_statistics(name, batch.forecast, len(batch.merged)).iloc[batch.row])
            ranges.append({"stretch": stretch, **batch_total(batch)})
        else:
            forecast = call_with(model.predict, listings.reset_index(drop=True), embeddings=embeddings, days=days)
            bids.append(_checked(name, _statistics(name, forecast, len(listings)), listings))
    return pd.concat(bids), pd.DataFrame(ranges, columns=RANGE, dtype=float).astype({"stretch": int})


def ask(name: str, model: object, past: pd.DataFrame, listings: pd.DataFrame) -> pd.DataFrame:
    if not callable(model):
        raise InputError(
            f"The model {name!r} must be a Forecaster, or a function of (past, listings), or have fit and predict."
        )
    answer = model(past.copy(), listings.reset_index(drop=True))
    try:
        if isinstance(answer, pd.DataFrame | Mapping):
            bids = pd.DataFrame({statistic: np.asarray(answer[statistic], float) for statistic in STATISTICS})
        else:
            bids = pd.DataFrame(dict.fromkeys(STATISTICS, np.asarray(answer, float)))
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"The model {name!r} must return the bids of each listing: a table with the columns "
            f"{', '.join(STATISTICS)}, or one number a listing."
        ) from error
    # Such a model does not say how many auctions will get no bid, so as many are expected as there have been.
    return _checked(name, bids, listings).assign(sold=(past["duration"] > 0)[past["finished"]].mean())


def _statistics(name: str, forecast: Any, count: int) -> pd.DataFrame:
    if hasattr(forecast, "mean") and hasattr(forecast, "quantile"):
        columns = {"mean": forecast.mean(), **{column: forecast.quantile(at) for column, at in LEVELS.items()}}
    else:
        rounds = np.append(0, GRID)
        survival = Tabulated.of(forecast, count, name).survival_on(rounds)
        # E[N] is the sum of P(N > n) over whole n, which is half a bid more than the area under it.
        columns = {"mean": np.trapezoid(survival, rounds) + 0.5}
        for column, at in LEVELS.items():
            columns[column] = np.ceil([np.interp(at, 1 - row, rounds) for row in survival])
    return pd.DataFrame(columns).assign(sold=1 - getattr(forecast, "no_bid_probability", 0.0))


def _checked(name: str, bids: pd.DataFrame, listings: pd.DataFrame) -> pd.DataFrame:
    if len(bids) != len(listings):
        raise InputError(f"The model {name!r} returned {len(bids):,} forecasts for {len(listings):,} listings.")
    if not (finite := np.isfinite(bids).all(axis=1)).all():
        raise InputError(
            f"The model {name!r} has no finite forecast for {listings['product'].iloc[finite.argmin()]!r}."
        )
    return bids
