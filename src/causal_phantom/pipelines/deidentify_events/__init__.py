"""De-identified event tables. They hold real people, and stay private."""

from causal_phantom.pipelines.deidentify_events.pipeline import create_pipeline

__all__ = ["create_pipeline"]
