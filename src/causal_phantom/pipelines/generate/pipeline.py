"""The stage `generate`."""

from kedro.pipeline import Node, Pipeline

from causal_phantom.pipelines.generate.nodes import generate_patients, train_generator


def create_pipeline() -> Pipeline:
    nodes = [
        Node(
            train_generator,
            inputs={
                "train": "train",
                "encoder": "encoder",
                "study": "study",
                "choice": "params:generator",
                "released_rows": "params:release.rows",
                "seed": "params:seed",
            },
            outputs="generator",
            name="train_generator",
        ),
        Node(
            generate_patients,
            inputs={"generator": "generator", "study": "study", "rows": "params:release.rows", "seed": "params:seed"},
            outputs="generated_patients",
            name="generate_patients",
        ),
    ]
    return Pipeline(nodes, namespace="generate", prefix_datasets_with_namespace=False)
