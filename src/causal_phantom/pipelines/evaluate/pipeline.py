"""The stage `evaluate`."""

from kedro.pipeline import Node, Pipeline

from causal_phantom.pipelines.evaluate.nodes import estimate_effects, rank_estimators


def create_pipeline() -> Pipeline:
    nodes = [
        Node(
            estimate_effects,
            inputs={
                "synthetic_patients": "synthetic_patients",
                "synthetic_truth": "synthetic_truth",
                "hybrid_patients": "hybrid_patients",
                "hybrid_truth": "hybrid_truth",
                "train": "train",
                "generated_patients": "generated_patients",
                "generator": "generator",
                "model": "outcome_model",
                "assignment": "assignment_model",
                "study": "study",
                "checkpoints": "checkpoints",
                "suite": "params:scenarios",
                "settings": "params:evaluation",
                "seed": "params:seed",
            },
            outputs="estimates",
            name="estimate_effects",
        ),
        Node(
            rank_estimators,
            inputs={"estimates": "estimates", "study": "study", "suite": "params:scenarios"},
            outputs=["leaderboard", "leaderboard_page"],
            name="rank_estimators",
        ),
    ]
    return Pipeline(nodes, namespace="evaluate", prefix_datasets_with_namespace=False)
