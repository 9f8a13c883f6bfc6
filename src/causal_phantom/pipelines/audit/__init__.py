"""The candidate release, and the gate's verdict on it."""

from causal_phantom.pipelines.audit.pipeline import create_pipeline

__all__ = ["create_pipeline"]
