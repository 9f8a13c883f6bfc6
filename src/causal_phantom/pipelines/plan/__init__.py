"""What each column is, and what is still in doubt."""

from causal_phantom.pipelines.plan.pipeline import create_pipeline

__all__ = ["create_pipeline"]
