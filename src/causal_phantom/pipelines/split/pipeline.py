"""The stage `split`."""

from kedro.pipeline import Node, Pipeline

from causal_phantom.pipelines.split.nodes import split


def create_pipeline() -> Pipeline:
    nodes = [
        Node(
            split,
            inputs={
                "table": "deidentified",
                "study": "deidentified_study",
                "settings": "params:split",
                "seed": "params:seed",
            },
            outputs=["train", "holdout", "study", "columns"],
            name="split",
        ),
    ]
    return Pipeline(nodes, namespace="split", prefix_datasets_with_namespace=False)
