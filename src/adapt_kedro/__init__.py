"""Forecasts for markets of strategic bidders."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from adapt_kedro.auctions.adapt.model import Adapt
    from adapt_kedro.auctions.decisions.alternatives import Advice
    from adapt_kedro.auctions.decisions.listings import forecast_revenue
    from adapt_kedro.auctions.decisions.planning.plan import plan, plan_gain
    from adapt_kedro.auctions.decisions.recommendations import recommend
    from adapt_kedro.auctions.decisions.totals import forecast_total
    from adapt_kedro.auctions.experiments.contract import check_method
    from adapt_kedro.auctions.experiments.money_backtest.rolling import backtest_revenue
    from adapt_kedro.auctions.experiments.money_backtest.stretches import Rolling
    from adapt_kedro.auctions.experiments.predictions import load_predictions
    from adapt_kedro.auctions.experiments.stored_networks import load_adapt
    from adapt_kedro.auctions.forecaster.model import Forecaster
    from adapt_kedro.auctions.forecaster.settings import ForecasterSettings
    from adapt_kedro.auctions.reader import read_auctions, read_listings
    from adapt_kedro.auctions.theory.equilibrium import equilibrium_log_pmf
    from adapt_kedro.auctions.theory.parameters import Game
    from adapt_kedro.errors import InputError
    from adapt_kedro.runs.catalog import open_catalog
    from adapt_kedro.supply_chain.forecaster.model import PriceForecaster

__all__ = [
    "Adapt",
    "Advice",
    "Forecaster",
    "ForecasterSettings",
    "Game",
    "InputError",
    "PriceForecaster",
    "Rolling",
    "backtest_revenue",
    "check_method",
    "equilibrium_log_pmf",
    "forecast_revenue",
    "forecast_total",
    "load_adapt",
    "load_predictions",
    "open_catalog",
    "plan",
    "plan_gain",
    "read_auctions",
    "read_listings",
    "recommend",
]

_HOMES = {
    "Adapt": "auctions.adapt.model",
    "Advice": "auctions.decisions.alternatives",
    "Forecaster": "auctions.forecaster.model",
    "ForecasterSettings": "auctions.forecaster.settings",
    "Game": "auctions.theory.parameters",
    "InputError": "errors",
    "PriceForecaster": "supply_chain.forecaster.model",
    "Rolling": "auctions.experiments.money_backtest.stretches",
    "backtest_revenue": "auctions.experiments.money_backtest.rolling",
    "check_method": "auctions.experiments.contract",
    "equilibrium_log_pmf": "auctions.theory.equilibrium",
    "forecast_revenue": "auctions.decisions.listings",
    "forecast_total": "auctions.decisions.totals",
    "load_adapt": "auctions.experiments.stored_networks",
    "load_predictions": "auctions.experiments.predictions",
    "open_catalog": "runs.catalog",
    "plan": "auctions.decisions.planning.plan",
    "plan_gain": "auctions.decisions.planning.plan",
    "read_auctions": "auctions.reader",
    "read_listings": "auctions.reader",
    "recommend": "auctions.decisions.recommendations",
}


def __getattr__(name: str) -> Any:
    # On first use, so that reading a table does not wait for torch, nor a forecast for Kedro.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
