"""The stage `release`."""

from kedro.pipeline import Node, Pipeline

from causal_phantom.pipelines.release.nodes import (
    measure_influence,
    record_attempt,
    release,
    tabulate_results,
    write_reports,
)


def create_pipeline() -> Pipeline:
    nodes = [
        Node(
            record_attempt,
            inputs={"cohort": "cohort", "audit": "audit"},
            outputs="attempt",
            name="record_attempt",
        ),
        Node(
            tabulate_results,
            inputs={"candidate": "candidate_release", "study": "study"},
            outputs={"effects": "true_effects", "attrition": "attrition"},
            name="tabulate_results",
        ),
        Node(
            measure_influence,
            inputs={"train": "train", "study": "study", "seed": "params:seed"},
            outputs="covariate_influence",
            name="measure_influence",
        ),
        Node(
            write_reports,
            inputs={
                "audit": "audit",
                "attempt": "attempt",
                "study": "study",
                "candidate": "candidate_release",
                "influence": "covariate_influence",
                "replicates": "replicates",
                "generator": "generator",
                "model": "outcome_model",
            },
            outputs={"private": "private_report", "public": "public_report", "datasheet": "datasheet"},
            name="write_reports",
        ),
        Node(
            release,
            inputs={
                "audit": "audit",
                "candidate": "candidate_release",
                "replicates": "replicates",
                "study": "study",
                "report": "public_report",
                "datasheet": "datasheet",
                "parameters": "parameters",
            },
            outputs=["published_release", "manifest"],
            name="release",
        ),
    ]
    return Pipeline(nodes, namespace="release", prefix_datasets_with_namespace=False)
