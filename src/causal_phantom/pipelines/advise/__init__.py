"""Under differential privacy: the gate as private advice, and the real rows that `evaluate` and `compare` need."""

from causal_phantom.pipelines.advise.pipeline import create_pipeline

__all__ = ["create_pipeline"]
