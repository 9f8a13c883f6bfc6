"""Estimators against the truth."""

from causal_phantom.pipelines.evaluate.pipeline import create_pipeline

__all__ = ["create_pipeline"]
