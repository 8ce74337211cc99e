from adapt_kedro.pipelines.domain_shift.pipeline import create_pipeline

__all__ = ["create_pipeline"]
