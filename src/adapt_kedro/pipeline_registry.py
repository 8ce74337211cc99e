"""The project's pipelines: a folder of `pipelines/` each."""

from kedro.framework.project import find_pipelines
from kedro.pipeline import Pipeline

from adapt_kedro.runs.session import DEFAULT_PIPELINE


def register_pipelines() -> dict[str, Pipeline]:
    # Kedro imports only those that a run asks for.
    pipelines = find_pipelines(raise_errors=True)
    if DEFAULT_PIPELINE in pipelines:
        pipelines["__default__"] = pipelines[DEFAULT_PIPELINE]
    return pipelines
