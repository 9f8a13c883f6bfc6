"""The stage `encode`."""

from kedro.pipeline import Node, Pipeline

from causal_phantom.pipelines.encode.nodes import fit_encoder


def create_pipeline() -> Pipeline:
    nodes = [
        Node(
            fit_encoder,
            inputs={"train": "train", "study": "study", "seed": "params:seed"},
            outputs="encoder",
            name="fit_encoder",
        ),
    ]
    return Pipeline(nodes, namespace="encode", prefix_datasets_with_namespace=False)
