"""Forecasts for markets of strategic bidders."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from adapt_kedro.auctions.decisions.alternatives import Advice
    from adapt_kedro.auctions.decisions.listings import forecast_revenue
    from adapt_kedro.auctions.decisions.recommendations import recommend
    from adapt_kedro.auctions.decisions.totals import forecast_total
    from adapt_kedro.auctions.experiments.money_backtest.rolling import backtest_revenue
    from adapt_kedro.auctions.experiments.money_backtest.stretches import Rolling
    from adapt_kedro.auctions.forecaster.model import Forecaster
    from adapt_kedro.auctions.forecaster.settings import ForecasterSettings
    from adapt_kedro.auctions.reader import read_auctions, read_listings
    from adapt_kedro.auctions.theory.equilibrium import equilibrium_log_pmf
    from adapt_kedro.errors import InputError
    from adapt_kedro.runs.catalog import open_catalog
    from adapt_kedro.supply_chain.forecaster.model import PriceForecaster

__all__ = [
    "Advice",
    "Forecaster",
    "ForecasterSettings",
    "InputError",
    "PriceForecaster",
    "Rolling",
    "backtest_revenue",
    "equilibrium_log_pmf",
    "forecast_revenue",
    "forecast_total",
    "open_catalog",
    "read_auctions",
    "read_listings",
    "recommend",
]

_HOMES = {
    "Advice": "auctions.decisions.alternatives",
    "Forecaster": "auctions.forecaster.model",
    "ForecasterSettings": "auctions.forecaster.settings",
    "InputError": "errors",
    "PriceForecaster": "supply_chain.forecaster.model",
    "Rolling": "auctions.experiments.money_backtest.stretches",
    "backtest_revenue": "auctions.experiments.money_backtest.rolling",
    "equilibrium_log_pmf": "auctions.theory.equilibrium",
    "forecast_revenue": "auctions.decisions.listings",
    "forecast_total": "auctions.decisions.totals",
    "open_catalog": "runs.catalog",
    "read_auctions": "auctions.reader",
    "read_listings": "auctions.reader",
    "recommend": "auctions.decisions.recommendations",
}


def __getattr__(name: str) -> Any:
    # On first use, so that reading a table does not wait for torch, nor a forecast for Kedro.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
