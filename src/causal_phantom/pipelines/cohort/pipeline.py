"""The stage `cohort`."""

from kedro.pipeline import Node, Pipeline

from causal_phantom.pipelines.cohort.nodes import build_cohort, describe_cohort, tabulate_cohort


def create_pipeline() -> Pipeline:
    nodes = [
        Node(
            build_cohort,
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
            },
            outputs=["cohort", "cohort_study"],
            name="build_cohort",
        ),
        Node(
            tabulate_cohort,
            inputs={"cohort": "cohort", "study": "cohort_study"},
            outputs={
                "attrition": "cohort_attrition",
                "baseline": "baseline",
                "data_quality": "data_quality",
                "code_matches": "code_matches",
            },
            name="tabulate_cohort",
        ),
        Node(
            describe_cohort,
            inputs={"cohort": "cohort", "study": "cohort_study", "baseline": "baseline"},
            outputs="cohort_page",
            name="describe_cohort",
        ),
    ]
    return Pipeline(nodes, namespace="cohort", prefix_datasets_with_namespace=False)
