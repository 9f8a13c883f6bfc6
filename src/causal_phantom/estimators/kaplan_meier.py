"""The risk by the horizon from Kaplan-Meier curves, in Aalen and Johansen's form that allows a competing event."""

import numpy as np

from causal_phantom.core.errors import InputError
from causal_phantom.estimators.classical import with_interval
from causal_phantom.estimators.follow_up import CENSORED, EVENT, FollowUp, follow_up
from causal_phantom.estimators.partial_likelihood import CoxModel
from causal_phantom.estimators.problem import Problem
from causal_phantom.estimators.weights import Weights, treatment_weights
from causal_phantom.scoring.scores import Effect

_PERIODS = 10
_LEAST_UNCENSORED = 0.02
_CENSORING_RIDGE = 10.0  # often only a few people are lost


def crude(problem: Problem, code: int) -> Effect:
    followed = follow_up(problem)
    return _risk_difference(problem, code, followed, np.ones((len(problem.codes), 1)), np.array([followed.horizon]))


def weighted(problem: Problem, code: int) -> Effect:
    followed = follow_up(problem)
    ends = followed.period_ends(followed.lost, _PERIODS)
    treatment = treatment_weights(problem)
    censoring = problem.shared("censoring weights", lambda: _censoring_weights(problem, followed, ends))
    both = Weights(treatment.values[:, None] * censoring.values, treatment.clipped | censoring.clipped)
    effect = _risk_difference(problem, code, followed, both.values, ends)
    return effect._replace(clipped=both.count_clipped(problem, code))


def _censoring_weights(problem: Problem, followed: FollowUp, ends: np.ndarray) -> Weights:
    """[person, period]: one over the chance of not being lost yet, from a Cox model of the arm and the covariates."""
    times, lost, design = followed.times, followed.lost, problem.design[:, 1:]
    if not lost.any():
        return Weights(np.ones((len(times), len(ends))), np.zeros(len(times), bool))
    distinct, slots = np.unique(times, return_inverse=True)
    # An event comes before a loss at the same time.
    model = CoxModel(design, slots + lost / 2, lost, free=len(problem.arms) - 1, ridge=_CENSORING_RIDGE)
    people, hazards = model.baseline_hazards()
    steps, periods = np.bincount(slots[people], hazards, len(distinct)), ends.searchsorted(distinct)
    mean_so_far = np.bincount(periods, steps.cumsum() - steps) / np.bincount(periods)
    uncensored = np.exp(-np.outer(np.exp(design @ model.coefficients), mean_so_far))
    clipped = uncensored[np.arange(len(times)), periods[slots]] < _LEAST_UNCENSORED
    return Weights(1 / uncensored.clip(min=_LEAST_UNCENSORED), clipped)


def _risk_difference(problem: Problem, code: int, followed: FollowUp, weights: np.ndarray, ends: np.ndarray) -> Effect:
    def of_arm(arm: int) -> tuple[float, float]:
        rows = problem.codes == arm
        times = followed.times[rows]
        if followed.lost[rows][times == times.max()].any():
            raise InputError("nobody in the arm, or nobody in the control, is followed to the horizon")
        return _cumulative_incidence(times, followed.events[rows], weights[rows], ends)

    (treated, treated_error), (control, control_error) = of_arm(code), of_arm(0)
    return with_interval(problem.arms[code], treated - control, np.hypot(treated_error, control_error))


def _cumulative_incidence(
    times: np.ndarray, events: np.ndarray, weights: np.ndarray, ends: np.ndarray
) -> tuple[float, float]:
    """The risk and its standard error. `weights` is [person, period], for the periods that finish at `ends`."""
    distinct, slots = np.unique(times, return_inverse=True)
    periods = ends.searchsorted(distinct)
    in_period = periods[:, None] == np.arange(weights.shape[1])
    leaving = np.column_stack([np.bincount(slots, column) for column in weights.T])
    at_risk = leaving[::-1].cumsum(0)[::-1][in_period]
    last_weights = weights[np.arange(len(times)), periods[slots]]
    had_event, had_either = events == EVENT, events != CENSORED
    own, either = (np.bincount(slots, last_weights * ended) / at_risk for ended in (had_event, had_either))
    free = np.r_[1, np.cumprod(1 - either)[:-1]]
    risks = np.cumsum(free * own)

    # The delta method: the risk rises with `own` at the rate `free`, and falls with `either` at the rate `later`.
    later = (risks[-1] - risks) / (1 - either).clip(min=1e-12)
    observed = last_weights * (had_event * free[slots] - had_either * later[slots]) / at_risk[slots]
    expected = (in_period * ((free * own - later * either) / at_risk)[:, None]).cumsum(0)[slots]
    return risks[-1], float(np.linalg.norm(observed - (weights * expected).sum(1)))
