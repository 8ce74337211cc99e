from adapt_kedro.pipelines.recommend.pipeline import create_pipeline

__all__ = ["create_pipeline"]
