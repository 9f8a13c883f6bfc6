"""How each column becomes numbers that a generator can learn."""

from causal_phantom.pipelines.encode.pipeline import create_pipeline

__all__ = ["create_pipeline"]
