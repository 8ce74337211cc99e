from adapt_kedro.pipelines.supply_chain.pipeline import create_pipeline

__all__ = ["create_pipeline"]
