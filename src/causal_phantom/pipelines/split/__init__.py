"""The training rows, and the holdout that only the gate sees."""

from causal_phantom.pipelines.split.pipeline import create_pipeline

__all__ = ["create_pipeline"]
