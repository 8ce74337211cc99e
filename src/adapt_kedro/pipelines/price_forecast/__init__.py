from adapt_kedro.pipelines.price_forecast.pipeline import create_pipeline

__all__ = ["create_pipeline"]
