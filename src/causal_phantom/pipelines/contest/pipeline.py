"""The stage `contest`."""

from kedro.pipeline import Node, Pipeline

from causal_phantom.pipelines.contest.nodes import compare_generators


def create_pipeline() -> Pipeline:
    nodes = [
        Node(
            compare_generators,
            inputs={
                "train": "train",
                "study": "study",
                "checkpoints": "checkpoints",
                "settings": "params:compare",
                "audit": "params:audit",
                "network": "params:outcome",
                "privacy": "params:privacy",
                "seed": "params:seed",
            },
            outputs=["comparison", "comparison_rows"],
            name="compare_generators",
        ),
    ]
    return Pipeline(nodes, namespace="contest", prefix_datasets_with_namespace=False)
