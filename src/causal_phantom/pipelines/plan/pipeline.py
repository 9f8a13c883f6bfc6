"""The stage `plan`."""

from kedro.pipeline import Node, Pipeline

from causal_phantom.pipelines.plan.nodes import plan_columns


def create_pipeline() -> Pipeline:
    nodes = [
        Node(
            plan_columns,
            inputs={
                "cohort": "cohort",
                "study": "cohort_study",
                "settings": "params:columns",
                "privacy": "params:deidentify",
                "text_columns": "params:table.text_columns",
                "family": "params:outcome.family",
            },
            outputs="column_plan",
            name="plan_columns",
        ),
    ]
    return Pipeline(nodes, namespace="plan", prefix_datasets_with_namespace=False)
