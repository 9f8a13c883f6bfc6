"""The stages, and the pipelines that they form."""

from collections.abc import Callable
from typing import Any

from kedro.pipeline import Node, Pipeline

from causal_phantom.pipelines.nodes import (
    comparing,
    evaluating,
    modelling,
    preparing,
    releasing,
    sharing_events,
    sourcing,
)


def _node(function: Callable[..., Any], inputs: str, outputs: str) -> Node:
    """Inputs that start with a colon are parameters. Every node that reads `:run` gets the run's record."""
    names = [f"params{name}" if name.startswith(":") else name for name in inputs.split()]
    made = outputs.split()
    return Node(function, names, made if len(made) > 1 else made[0], name=function.__name__)


def stages() -> dict[str, Pipeline]:
    world = "generated_patients study outcome_model"
    synthetic = "synthetic_patients synthetic_truth"
    nodes = {
        "source": [_node(sourcing.read_source, ":source :simulator :table :events :mappings :run", "source_tables")],
        "cohort": [
            _node(
                sourcing.build_cohort,
                "source_tables :source :table :events :mappings logins :cohort :codes :deidentify",
                "cohort cohort_study",
            ),
            _node(sourcing.describe_cohort, "cohort cohort_study :run", "cohort_page"),
        ],
        "deidentify": [
            _node(preparing.deidentify, "cohort cohort_study :deidentify :run", "deidentified deidentified_study")
        ],
        "split": [_node(preparing.split, "deidentified deidentified_study :split :run", "train holdout study")],
        "encode": [_node(modelling.fit_encoder, "train study :run", "encoder")],
        "generate": [
            _node(modelling.train_generator, "train encoder study :generator :run", "generator"),
            _node(modelling.generate_patients, "generator study :release :run", "generated_patients"),
        ],
        "outcomes": [
            _node(modelling.fit_outcomes, "train study :outcome :run", "outcome_model"),
            _node(modelling.fit_assignment, f"{world} :outcome :run", "assignment_model"),
            _node(modelling.draw_synthetic, f"{world} assignment_model :scenario :run", synthetic),
            _node(modelling.draw_hybrid, f"train {world} :scenario :run", "hybrid_patients hybrid_truth"),
            _node(
                modelling.draw_replicates,
                f"generator {world} assignment_model :scenario :scenarios :release :run",
                "replicates",
            ),
        ],
        "audit": [_node(releasing.audit_release, "train holdout replicates study :audit :run", "audit")],
        "release": [
            _node(
                releasing.write_reports,
                f"audit cohort study {synthetic} replicates generator outcome_model :run",
                "private_report public_report datasheet",
            ),
            _node(releasing.release, f"audit {synthetic} replicates study public_report datasheet :run", "manifest"),
        ],
        "evaluate": [
            _node(
                evaluating.estimate_effects,
                f"{synthetic} hybrid_patients hybrid_truth train generated_patients generator outcome_model "
                "assignment_model study :scenarios :evaluation :run",
                "estimates",
            ),
            _node(evaluating.rank_estimators, "estimates study :scenarios :run", "leaderboard leaderboard_page"),
        ],
        "contest": [_node(comparing.compare_generators, "train study :compare :audit :outcome :run", "comparison")],
        "ranking": [_node(comparing.rank_generators, "comparison study :use_cases :run", "ranking comparison_page")],
        "deidentify_events": [
            _node(
                sharing_events.deidentify_tables,
                ":source :simulator :events :deidentify :run",
                "deidentified_events id_crosswalk events_report",
            ),
            _node(sharing_events.deliver_tables, "deidentified_events events_report :run", "events_location"),
        ],
    }
    return {name: Pipeline(members) for name, members in nodes.items()}


def pipelines() -> dict[str, Pipeline]:
    named = stages()

    def joined(names: str) -> Pipeline:
        return Pipeline([named[name] for name in f"source cohort deidentify split {names}".split()])

    synthesize = joined("encode generate outcomes audit release")
    return named | {
        "synthesize": synthesize,
        "compare": joined("contest ranking"),
        "__default__": synthesize + named["evaluate"],
    }
