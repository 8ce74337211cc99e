"""The project's pipelines, by name."""

from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module

from kedro.pipeline import Pipeline

from adapt_kedro.runs.session import DEFAULT_PIPELINE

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


class _Pipelines(Mapping[str, Pipeline]):
    """Imports a pipeline on first use, so that a forecast does not wait for the experiments' libraries."""

    def __getitem__(self, name: str) -> Pipeline:
        return _create(DEFAULT_PIPELINE if name == "__default__" else name)

    def __iter__(self) -> Iterator[str]:
        return iter(("__default__", *NAMES))

    def __len__(self) -> int:
        return len(NAMES) + 1


@cache
def _create(name: str) -> Pipeline:
    if name not in NAMES:
        raise KeyError(name)
    return import_module(f"adapt_kedro.pipelines.{name}").create_pipeline()


def register_pipelines() -> Mapping[str, Pipeline]:
    return _Pipelines()
