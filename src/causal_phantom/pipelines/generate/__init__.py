"""Synthetic patients, with a treatment but no outcome yet."""

from causal_phantom.pipelines.generate.pipeline import create_pipeline

__all__ = ["create_pipeline"]
