"""Hazard ratios from Cox models. A competing event ends follow-up, so they are of the event's own hazard."""

import numpy as np

from causal_phantom.core.errors import InputError
from causal_phantom.estimators.classical import with_interval
from causal_phantom.estimators.follow_up import EVENT, FollowUp, follow_up
from causal_phantom.estimators.partial_likelihood import CoxModel
from causal_phantom.estimators.problem import Problem
from causal_phantom.estimators.weights import treatment_weights
from causal_phantom.scoring.scores import Effect, Estimand


def crude(problem: Problem, code: int) -> Effect:
    return _marginal(problem, code, np.ones(len(problem.codes)))


def weighted(problem: Problem, code: int) -> Effect:
    weights = treatment_weights(problem)
    return _marginal(problem, code, weights.values)._replace(clipped=weights.count_clipped(problem, code))


def adjusted(problem: Problem, code: int) -> Effect:
    times, events, _ = _with_events_in_both(problem, code)
    # The baseline hazard takes the place of the control's intercept.
    model = problem.shared(
        "adjusted cox", lambda: CoxModel(problem.design[:, 1:], times, events == EVENT, free=len(problem.arms) - 1)
    )
    error = np.sqrt(model.inverse_information[code - 1, code - 1])
    return _ratio(problem.arms[code], model.coefficients[code - 1], error, "conditional_hazard_ratio")


def _marginal(problem: Problem, code: int, weights: np.ndarray) -> Effect:
    times, events, _ = _with_events_in_both(problem, code)
    rows, treated = problem.pair(code)
    model = CoxModel(treated[:, None], times[rows], events[rows] == EVENT, free=1, weights=weights[rows])
    return _ratio(problem.arms[code], model.coefficients[0], float(np.linalg.norm(model.influence())), "hazard_ratio")


def _with_events_in_both(problem: Problem, code: int) -> FollowUp:
    followed = follow_up(problem)
    if not np.isin([0, code], problem.codes[followed.events == EVENT]).all():
        raise InputError("the arm or the control has no event by the horizon")
    return followed


def _ratio(arm: str, log_ratio: float, error: float, estimand: Estimand) -> Effect:
    logs = with_interval(arm, log_ratio, error)
    return Effect(arm, np.exp(logs.estimate), np.exp(logs.lower), np.exp(logs.upper), estimand)
