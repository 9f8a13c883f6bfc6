"""The stage `outcomes`."""

from kedro.pipeline import Node, Pipeline

from causal_phantom.pipelines.outcomes.nodes import (
    draw_hybrid,
    draw_replicates,
    draw_synthetic,
    fit_assignment,
    fit_outcomes,
)


def create_pipeline() -> Pipeline:
    nodes = [
        Node(
            fit_outcomes,
            inputs={"train": "train", "study": "study", "settings": "params:outcome", "seed": "params:seed"},
            outputs="outcome_model",
            name="fit_outcomes",
        ),
        Node(
            fit_assignment,
            inputs={
                "patients": "generated_patients",
                "study": "study",
                "model": "outcome_model",
                "settings": "params:outcome",
                "seed": "params:seed",
            },
            outputs="assignment_model",
            name="fit_assignment",
        ),
        Node(
            draw_synthetic,
            inputs={
                "patients": "generated_patients",
                "study": "study",
                "model": "outcome_model",
                "assignment": "assignment_model",
                "scenario": "params:scenario",
                "seed": "params:seed",
            },
            outputs=["synthetic_patients", "synthetic_truth"],
            name="draw_synthetic",
        ),
        Node(
            draw_hybrid,
            inputs={
                "train": "train",
                "patients": "generated_patients",
                "study": "study",
                "model": "outcome_model",
                "scenario": "params:scenario",
                "seed": "params:seed",
            },
            outputs=["hybrid_patients", "hybrid_truth"],
            name="draw_hybrid",
        ),
        Node(
            draw_replicates,
            inputs={
                "generator": "generator",
                "patients": "generated_patients",
                "study": "study",
                "model": "outcome_model",
                "assignment": "assignment_model",
                "scenario": "params:scenario",
                "suite": "params:scenarios",
                "settings": "params:release",
                "seed": "params:seed",
            },
            outputs="replicates",
            name="draw_replicates",
        ),
    ]
    return Pipeline(nodes, namespace="outcomes", prefix_datasets_with_namespace=False)
