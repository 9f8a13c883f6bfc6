"""The outcome network, and the data sets with a known truth that are drawn from it."""

from causal_phantom.pipelines.outcomes.pipeline import create_pipeline

__all__ = ["create_pipeline"]
