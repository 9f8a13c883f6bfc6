"""The source, as a folder of typed Parquet tables."""

from causal_phantom.pipelines.source.pipeline import create_pipeline

__all__ = ["create_pipeline"]
