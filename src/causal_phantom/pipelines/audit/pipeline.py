"""The stage `audit`."""

from kedro.pipeline import Node, Pipeline

from causal_phantom.pipelines.audit.nodes import assemble_candidate, audit_release


def create_pipeline() -> Pipeline:
    nodes = [
        Node(
            assemble_candidate,
            inputs={
                "patients": "synthetic_patients",
                "truth": "synthetic_truth",
                "replicates": "replicates",
                "study": "study",
            },
            outputs="candidate_release",
            name="assemble_candidate",
        ),
        Node(
            audit_release,
            inputs={
                "candidate": "candidate_release",
                "replicates": "replicates",
                "train": "train",
                "holdout": "holdout",
                "generator": "generator",
                "study": "study",
                "settings": "params:audit",
                "seed": "params:seed",
            },
            outputs="audit",
            name="audit_release",
        ),
    ]
    return Pipeline(nodes, namespace="audit", prefix_datasets_with_namespace=False)
