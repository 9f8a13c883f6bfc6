"""The best generator for each use case. New weights need no new training."""

from causal_phantom.pipelines.ranking.pipeline import create_pipeline

__all__ = ["create_pipeline"]
