"""Generators against each other, on the training rows."""

from causal_phantom.pipelines.contest.pipeline import create_pipeline

__all__ = ["create_pipeline"]
