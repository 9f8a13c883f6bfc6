"""Where Kedro looks for pipelines."""

from kedro.pipeline import Pipeline

from causal_phantom.pipelines.graph import pipelines


def register_pipelines() -> dict[str, Pipeline]:
    return pipelines()
