"""Under differential privacy: the cohort, and the noisy answers that are all that the release may know of it."""

from causal_phantom.pipelines.measure.pipeline import create_pipeline

__all__ = ["create_pipeline"]
