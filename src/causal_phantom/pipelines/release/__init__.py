"""The reports, which are written whatever the verdict, and the release, which needs a pass."""

from causal_phantom.pipelines.release.pipeline import create_pipeline

__all__ = ["create_pipeline"]
