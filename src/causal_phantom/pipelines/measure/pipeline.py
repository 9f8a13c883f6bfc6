"""The stage `measure`."""

from kedro.pipeline import Node, Pipeline

from causal_phantom.pipelines.measure.nodes import build_private_cohort, declare, spend_budget


def create_pipeline() -> Pipeline:
    nodes = [
        Node(
            build_private_cohort,
            inputs={
                "source_tables": "source_tables",
                "source": "params:source",
                "table": "params:table",
                "events": "params:events",
                "mappings": "params:mappings",
                "logins": "logins",
                "settings": "params:cohort",
                "codes": "params:codes",
                "opt_out": "params:deidentify.opt_out",
                "missing": "params:columns.missing",
                "domain": "params:privacy.domain",
            },
            outputs=["cohort", "cohort_study"],
            name="build_private_cohort",
        ),
        Node(
            declare,
            inputs={
                "cohort": "cohort",
                "study": "cohort_study",
                "source": "params:source",
                "table": "params:table",
                "design": "params:cohort",
                "codes": "params:codes",
                "columns": "params:columns",
                "deidentify": "params:deidentify",
                "privacy": "params:privacy",
            },
            outputs=["measured_rows", "unmeasured_rows", "declaration", "cohort_attrition"],
            name="declare",
        ),
        Node(
            spend_budget,
            inputs={"rows": "measured_rows", "declaration": "declaration", "settings": "params:privacy"},
            outputs="noisy_answers",
            name="spend_budget",
        ),
    ]
    return Pipeline(nodes, namespace="measure", prefix_datasets_with_namespace=False)
