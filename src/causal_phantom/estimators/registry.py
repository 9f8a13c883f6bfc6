"""The built-in estimators, the user's own, and how either is run."""

import time
import warnings
from collections.abc import Callable, Iterable
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import AfterValidator

from causal_phantom.core.errors import InputError, safe_reason
from causal_phantom.core.roles import PATIENT_ID, Roles
from causal_phantom.estimators.problem import Problem
from causal_phantom.runtime.plugins import load_named
from causal_phantom.scoring.scores import Effect
from causal_phantom.scoring.submissions import as_table, effects_from_table

_EVERYONE = "Average effect in everyone"
_PAIR = "Average effect in the arm and the control"
_CONSTANT = f"{_EVERYONE}, assuming that it is the same for all"
_RISK = "Risk difference at the horizon in everyone"
_HAZARD = "Hazard ratio up to the horizon in everyone"
_NO_DOWHY = "DoWhy is not installed. Run: pip install --ignore-requires-python 'dowhy>=0.14'"


class Entry(NamedTuple):
    function: str
    """Takes a Problem and an arm's code, and returns an Effect."""
    estimand: str
    interval: str
    survival: bool = False
    """Whether it is for the time to an event. No estimator suits both kinds of study."""
    clips: bool = False
    """Whether it limits extreme propensities. It must then count the people affected."""


ESTIMATORS = {
    "doubly_robust_forest": Entry(
        "econml_adapters:doubly_robust_forest", _EVERYONE, "Normal, from the doubly robust scores", clips=True
    ),
    "stratification": Entry("dowhy_adapters:stratification", f"{_PAIR}, in the strata kept", "None"),
    "matching": Entry("dowhy_adapters:matching", _PAIR, "None"),
    "weighting": Entry("dowhy_adapters:weighting", _PAIR, "None", clips=True),
    "crude": Entry("classical:crude", f"{_EVERYONE}, assuming randomisation", "Normal, unequal variances"),
    "regression": Entry("classical:regression", _CONSTANT, "Sandwich (HC2)"),
    "linear_dml": Entry("econml_adapters:linear_dml", _CONSTANT, "Sandwich (HC1)"),
    "doubly_robust_linear": Entry(
        "econml_adapters:doubly_robust_linear", _EVERYONE, "Normal, from the doubly robust scores", clips=True
    ),
    "causal_forest": Entry("econml_adapters:causal_forest", _PAIR, "Normal, from the doubly robust scores", clips=True),
    "t_learner": Entry("econml_adapters:t_learner", _EVERYONE, "None"),
    "x_learner": Entry("econml_adapters:x_learner", _EVERYONE, "None"),
    "g_computation": Entry("g_computation:g_computation", _EVERYONE, "Sandwich, by the delta method"),
    "aipw": Entry("cross_fitted:aipw", _EVERYONE, "Normal, from the influence function", clips=True),
    "tmle": Entry("cross_fitted:tmle", _EVERYONE, "Normal, from the influence function", clips=True),
    "overlap_weights": Entry(
        "overlap:overlap_weights", f"{_PAIR}, weighted towards those who could have got either", "Sandwich"
    ),
    "kaplan_meier": Entry(
        "kaplan_meier:crude", f"{_RISK}, assuming randomisation", "Normal, as Greenwood's", survival=True
    ),
    "weighted_kaplan_meier": Entry(
        "kaplan_meier:weighted", _RISK, "Sandwich, with the weights fixed", survival=True, clips=True
    ),
    "cox_crude": Entry("cox:crude", f"{_HAZARD}, assuming randomisation", "Sandwich", survival=True),
    "cox_adjusted": Entry("cox:adjusted", f"{_HAZARD}, given the covariates", "Wald", survival=True),
    "cox_weighted": Entry("cox:weighted", _HAZARD, "Sandwich, with the weights fixed", survival=True, clips=True),
    "pooled_logistic": Entry("pooled_logistic:pooled_logistic", _RISK, "Sandwich, by the delta method", survival=True),
}
PAPER_ESTIMATORS = list(ESTIMATORS)[:4]


def _known(name: str) -> str:
    if name not in ESTIMATORS:
        raise ValueError(f"unknown estimator '{name}'. Choose from: {', '.join(ESTIMATORS)}")
    return name


EstimatorName = Annotated[str, AfterValidator(_known)]


def suited(names: Iterable[str], roles: Roles) -> list[str]:
    """The estimators that suit the study's kind of outcome. The user's own always do."""
    return [name for name in names if name not in ESTIMATORS or ESTIMATORS[name].survival == bool(roles.event)]


def load_custom(target: str) -> Callable[..., Any]:
    """A function, or the `estimate` method of a class, named as module:attribute."""
    found: Any = load_named(target)
    try:
        return found().estimate if isinstance(found, type) else found
    except (AttributeError, TypeError) as error:
        raise InputError(f"Cannot load the estimator '{target}': {error}.") from None


def run_estimator(name: str, problem: Problem, custom: str | None = None) -> tuple[list[Effect], float]:
    """An effect or a failure for each arm, and the processor seconds, shared fits included."""
    if not custom and not suited([name], problem.roles):
        reason = "not for the time to an event" if problem.roles.event else "only for the time to an event"
        return [Effect(arm, failure=reason) for arm in problem.arms[1:]], 0.0
    if not custom and ESTIMATORS[name].function.startswith("dowhy") and find_spec("dowhy") is None:
        return [Effect(arm, failure=_NO_DOWHY) for arm in problem.arms[1:]], 0.0
    function = load_custom(custom) if custom else resolve_name(f"{__package__}.{ESTIMATORS[name].function}")
    problem.borrowed.clear()
    start = time.process_time()
    with warnings.catch_warnings(action="ignore"):  # poor overlap and the like show in the scores
        effects = (
            _own(function, problem)
            if custom
            else [_one_arm(function, problem, code) for code in range(1, len(problem.arms))]
        )
    return effects, time.process_time() - start + sum(problem.borrowed.values())


def _one_arm(function: Callable[[Problem, int], Effect], problem: Problem, code: int) -> Effect:
    arm = problem.arms[code]
    if min(np.sum(problem.codes == code), np.sum(problem.codes == 0)) < 2:
        return Effect(arm, failure="under two patients in the arm or the control")
    try:
        return function(problem, code)
    except Exception as error:
        return Effect(arm, failure=safe_reason(error))


def _own(function: Callable[..., Any], problem: Problem) -> list[Effect]:
    roles, patients = problem.roles, problem.patients
    survival = {"event": roles.event, "horizon": roles.horizon} if roles.event else {}
    try:
        answer = function(
            patients.copy(),
            treatment=roles.treatment,
            control=roles.control,
            outcome=roles.outcome,
            covariates=problem.covariates,
            **survival,
        )
        return effects_from_table(as_table(answer), problem.arms, patients[PATIENT_ID])
    except Exception as error:
        return [Effect(arm, failure=safe_reason(error)) for arm in problem.arms[1:]]
