from adapt_kedro.pipelines.forecast.pipeline import create_pipeline

__all__ = ["create_pipeline"]
