"""Mistakes that would otherwise show only after minutes of work."""

from pathlib import Path

from kedro.pipeline import Pipeline

from causal_phantom.audit.measuring import load_metrics
from causal_phantom.comparison.metrics.registry import METRICS
from causal_phantom.core.errors import InputError
from causal_phantom.estimators.registry import load_custom
from causal_phantom.kedro_ext.parameters import Parameters
from causal_phantom.kedro_ext.privacy_checks import check_privacy
from causal_phantom.release.replicates import released_scenarios


def check_early(parameters: Parameters, pipeline: Pipeline) -> None:
    made = pipeline.all_outputs()
    check_privacy(parameters, pipeline)
    if "generator" in made:
        parameters.generator.make(0)
    if made & {"audit", "advice", "comparison"}:
        load_metrics(parameters.audit.metrics)
    if "replicates" in made:
        _check_scenarios(parameters)
    if "estimates" in made:
        if parameters.evaluation.scenarios != "auto":
            parameters.scenarios.select(parameters.evaluation.scenarios)
        for target in parameters.evaluation.custom.values():
            load_custom(target)
    if "comparison" in made:
        _check_comparison(parameters)


def _check_scenarios(parameters: Parameters) -> None:
    roles = parameters.table.roles if parameters.source == "table" else None
    survival = bool(roles.event) if roles else parameters.cohort.design == "new_user"
    parameters.scenario.check(survival)
    released_scenarios(parameters.scenarios, parameters.release, survival)


def _check_comparison(parameters: Parameters) -> None:
    if taken := set(parameters.audit.metrics) & set(METRICS):
        raise InputError(f"audit.metrics names '{taken.pop()}', as a built-in metric is called. Choose another name.")
    parameters.use_cases.checked([*METRICS, *parameters.audit.metrics])
    for entrant in parameters.compare.generators:
        entrant.make(0)
    for path in (path for paths in parameters.compare.files.values() for path in paths):
        if not Path(path).is_file():
            raise InputError(f"The file '{path}' does not exist (compare.files).")
