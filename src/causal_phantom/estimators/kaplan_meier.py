"""The risk by the horizon from Kaplan-Meier curves, in Aalen and Johansen's form that allows a competing event."""

from typing import NamedTuple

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


class _Risk(NamedTuple):
    estimate: float
    error: float
    clipped: int = 0


def crude(problem: Problem, code: int) -> Effect:
    def risk(arm: int) -> _Risk:
        followed = _of_arm(problem, arm)
        return _cumulative_incidence(followed, np.ones((len(followed.times), 1)), np.array([followed.horizon]))

    return _difference(problem.arms[code], risk(code), risk(0))


def weighted(problem: Problem, code: int) -> Effect:
    treatment = treatment_weights(problem)

    def risk(arm: int) -> _Risk:
        followed, rows = _of_arm(problem, arm), problem.codes == arm
        ends = followed.period_ends(followed.lost, _PERIODS)
        censoring = _censoring_weights(followed, problem.features[rows], ends)
        found = _cumulative_incidence(followed, treatment.values[rows, None] * censoring.values, ends)
        return found._replace(clipped=int((treatment.clipped[rows] | censoring.clipped).sum()))

    return _difference(problem.arms[code], risk(code), problem.shared("weighted risk of the control", lambda: risk(0)))


def _of_arm(problem: Problem, code: int) -> FollowUp:
    times, events, horizon = follow_up(problem)
    followed = FollowUp(times[problem.codes == code], events[problem.codes == code], horizon)
    if followed.lost[followed.times == followed.times.max()].any():
        raise InputError("nobody in the arm, or nobody in the control, is followed to the horizon")
    return followed


def _difference(arm: str, treated: _Risk, control: _Risk) -> Effect:
    effect = with_interval(arm, treated.estimate - control.estimate, np.hypot(treated.error, control.error))
    return effect._replace(clipped=treated.clipped + control.clipped)


def _censoring_weights(followed: FollowUp, features: np.ndarray, ends: np.ndarray) -> Weights:
    """[person, period]: one over the chance of not being lost yet, from a Cox model of the covariates."""
    times, lost = followed.times, followed.lost
    if not lost.any():
        return Weights(np.ones((len(times), len(ends))), np.zeros(len(times), bool))
    distinct, slots = np.unique(times, return_inverse=True)
    # An event comes before a loss at the same time.
    model = CoxModel(features, slots + lost / 2, lost, free=0, ridge=_CENSORING_RIDGE)
    people, hazards = model.baseline_hazards()
    steps, periods = np.bincount(slots[people], hazards, len(distinct)), ends.searchsorted(distinct)
    mean_so_far = np.bincount(periods, steps.cumsum() - steps) / np.bincount(periods)
    uncensored = np.exp(-np.outer(np.exp(features @ model.coefficients), mean_so_far))
    clipped = uncensored[np.arange(len(times)), periods[slots]] < _LEAST_UNCENSORED
    return Weights(1 / uncensored.clip(min=_LEAST_UNCENSORED), clipped)


def _cumulative_incidence(followed: FollowUp, weights: np.ndarray, ends: np.ndarray) -> _Risk:
    """`weights` is [person, period], for the periods that finish at `ends`."""
    times, events, _ = followed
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
    return _Risk(risks[-1], float(np.linalg.norm(observed - (weights * expected).sum(1))))
