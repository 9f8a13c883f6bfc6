"""Under differential privacy: the whole release, from the noisy answers alone."""

from causal_phantom.pipelines.rebuild.pipeline import create_pipeline

__all__ = ["create_pipeline"]
