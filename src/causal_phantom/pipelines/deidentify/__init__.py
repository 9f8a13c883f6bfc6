"""The cohort without what would identify its people."""

from causal_phantom.pipelines.deidentify.pipeline import create_pipeline

__all__ = ["create_pipeline"]
