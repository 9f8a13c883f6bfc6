"""Where Kedro looks for pipelines: each stage alone, and the stages joined."""

from kedro.framework.project import find_pipelines, pipelines
from kedro.pipeline import Pipeline

from causal_phantom.pipelines import (
    advise,
    audit,
    cohort,
    contest,
    deidentify,
    deidentify_events,
    encode,
    evaluate,
    generate,
    measure,
    outcomes,
    plan,
    ranking,
    rebuild,
    release,
    source,
    split,
)


def register_pipelines() -> dict[str, Pipeline]:
    stages = {
        "source": source.create_pipeline(),
        "cohort": cohort.create_pipeline(),
        "plan": plan.create_pipeline(),
        "deidentify": plan.create_pipeline() + deidentify.create_pipeline(),  # the plan follows its settings
        "split": split.create_pipeline(),
        "encode": encode.create_pipeline(),
        "generate": generate.create_pipeline(),
        "outcomes": outcomes.create_pipeline(),
        "audit": audit.create_pipeline(),
        "release": release.create_pipeline(),
        "evaluate": evaluate.create_pipeline(),
        "contest": contest.create_pipeline(),
        "ranking": ranking.create_pipeline(),
        "deidentify_events": deidentify_events.create_pipeline(),
        "measure": measure.create_pipeline(),
        "rebuild": rebuild.create_pipeline(),
        "advise": advise.create_pipeline(),
    }

    def joined(*names: str) -> Pipeline:
        return Pipeline([stages[name] for name in names])

    prepare = joined("source", "cohort", "deidentify", "split")
    synthesize = prepare + joined("encode", "generate", "outcomes", "audit", "release")
    return stages | {
        "synthesize": synthesize,
        "synthesize_private": joined("source", "measure", "rebuild", "advise"),
        "compare": prepare + joined("contest", "ranking"),
        "__default__": synthesize + stages["evaluate"],
    }


def project_pipelines() -> dict[str, Pipeline]:
    """For the registry of a user's project: the built-in pipelines, and those in its own pipelines/ folder."""
    pipelines.set_requested(None)  # or Kedro would look for a built-in pipeline in that folder too
    built_in, own = register_pipelines(), find_pipelines(raise_errors=True)
    return built_in | own | {"__default__": sum(own.values(), built_in["__default__"])}
