"""The stage `advise`. Nothing that it makes leads to the release."""

from kedro.pipeline import Node, Pipeline

from causal_phantom.pipelines import outcomes
from causal_phantom.pipelines.advise.nodes import advise, conform_rows


def create_pipeline() -> Pipeline:
    """In three namespaces, since one box that both reads reports and makes training rows has no layer in kedro-viz."""
    nodes = [
        Node(
            conform_rows,
            inputs={"measured": "measured_rows", "unmeasured": "unmeasured_rows", "answers": "noisy_answers"},
            outputs=["train", "holdout"],
            name="conform_rows",
            namespace="conform",
        ),
        Node(
            advise,
            inputs={
                "candidate": "candidate_release",
                "replicates": "replicates",
                "train": "train",
                "holdout": "holdout",
                "generator": "generator",
                "study": "study",
                "manifest": "manifest",  # only so that the audit waits until the release is out
                "settings": "params:audit",
                "seed": "params:seed",
            },
            outputs=["advice", "private_report"],
            name="advise",
            namespace="advise",
        ),
    ]
    return Pipeline(nodes) + outcomes.create_pipeline().only_nodes_with_outputs("hybrid_patients")
