"""From the source to one row for each eligible patient."""

from causal_phantom.pipelines.cohort.pipeline import create_pipeline

__all__ = ["create_pipeline"]
