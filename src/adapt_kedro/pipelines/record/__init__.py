from adapt_kedro.pipelines.record.pipeline import create_pipeline

__all__ = ["create_pipeline"]
