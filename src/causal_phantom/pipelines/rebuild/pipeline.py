"""The stage `rebuild`. It borrows the ordinary nodes, with drawn rows in place of the training rows."""

from kedro.pipeline import Node, Pipeline

from causal_phantom.pipelines import audit, outcomes
from causal_phantom.pipelines.outcomes.nodes import fit_outcomes
from causal_phantom.pipelines.rebuild.nodes import fit_noisy_model, generate_private_patients, release_with_guarantee


def create_pipeline() -> Pipeline:
    nodes = [
        Node(
            fit_noisy_model,
            inputs={"answers": "noisy_answers", "choice": "params:generator", "seed": "params:seed"},
            outputs=["generator", "drawn_rows", "study"],
            name="fit_noisy_model",
        ),
        Node(
            generate_private_patients,
            inputs={"generator": "generator", "study": "study", "rows": "params:release.rows", "seed": "params:seed"},
            outputs="generated_patients",
            name="generate_private_patients",
        ),
        Node(
            fit_outcomes,
            inputs={"train": "drawn_rows", "study": "study", "settings": "params:outcome", "seed": "params:seed"},
            outputs="outcome_model",
            name="fit_outcomes",
        ),
        Node(
            release_with_guarantee,
            inputs={
                "answers": "noisy_answers",
                "candidate": "candidate_release",
                "replicates": "replicates",
                "study": "study",
                "model": "outcome_model",
                "network": "params:outcome",
            },
            outputs=["datasheet", "guarantee_report", "manifest", "published_release"],
            name="release_with_guarantee",
        ),
    ]
    borrowed = outcomes.create_pipeline().only_nodes_with_outputs(
        "assignment_model", "synthetic_patients", "replicates"
    )
    borrowed += audit.create_pipeline().only_nodes_with_outputs("candidate_release")
    return Pipeline([*nodes, borrowed], namespace="rebuild", prefix_datasets_with_namespace=False)
