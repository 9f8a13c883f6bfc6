"""The stage `deidentify`."""

from kedro.pipeline import Node, Pipeline

from causal_phantom.pipelines.deidentify.nodes import deidentify


def create_pipeline() -> Pipeline:
    nodes = [
        Node(
            deidentify,
            inputs={
                "cohort": "cohort",
                "study": "cohort_study",
                "plan": "column_plan",
                "settings": "params:deidentify",
                "secret": "params:deidentify.secret",
            },
            outputs=["deidentified", "deidentified_study"],
            name="deidentify",
        ),
    ]
    return Pipeline(nodes, namespace="deidentify", prefix_datasets_with_namespace=False)
