"""The project's pipelines, by name."""

from importlib import import_module

from kedro.pipeline import Pipeline

NAMES = (
    "domain_shift",
    "reproduce",
    "backtest",
    "train",
    "forecast",
    "recommend",
    "rule_change",
    "supply_chain",
    "price_forecast",
)


def register_pipelines() -> dict[str, Pipeline]:
    pipelines = {name: import_module(f"adapt_kedro.pipelines.{name}").create_pipeline() for name in NAMES}
    return {"__default__": pipelines["domain_shift"], **pipelines}
