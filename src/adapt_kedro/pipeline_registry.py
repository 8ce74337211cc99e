"""The project's pipelines, by name."""

from importlib import import_module

from kedro.pipeline import Pipeline

NAMES = ("supply_chain", "price_forecast")


def register_pipelines() -> dict[str, Pipeline]:
    import importlib.util

    found = [name for name in NAMES if importlib.util.find_spec(f"adapt_kedro.pipelines.{name}")]
    pipelines = {name: import_module(f"adapt_kedro.pipelines.{name}").create_pipeline() for name in found}
    return {"__default__": Pipeline([]), **pipelines}
