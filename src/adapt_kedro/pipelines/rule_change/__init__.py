from adapt_kedro.pipelines.rule_change.pipeline import create_pipeline

__all__ = ["create_pipeline"]
