"""Propensities from logistic regression, and the inverse weights of any propensities."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from causal_phantom.estimators.glm import LOGIT, Glm, fit_glm
from causal_phantom.estimators.problem import Problem

LEAST_PROPENSITY = 0.01


class Weights(NamedTuple):
    values: np.ndarray
    clipped: np.ndarray
    """For each person, whether a weight was capped."""

    def count_clipped(self, problem: Problem, code: int) -> int:
        return int(self.clipped[problem.pair(code)[0]].sum())


def with_intercept(features: np.ndarray) -> np.ndarray:
    return np.c_[np.ones(len(features)), features]


def pair_model(problem: Problem, code: int) -> Glm:
    """The chance of the arm, among those who got it or the control."""
    rows, treated = problem.pair(code)
    return problem.shared(
        ("pair model", code), lambda: fit_glm(with_intercept(problem.features[rows]), treated, LOGIT, free=1)
    )


def inverse_weights(problem: Problem, log_odds: list[np.ndarray]) -> Weights:
    """One over each person's chance of their own arm, from the log-odds of each other arm against the control."""
    codes = problem.codes
    own = softmax(np.column_stack([np.zeros(len(codes)), *log_odds]), axis=1)[np.arange(len(codes)), codes]
    # In a small arm every propensity is low, and the usual limit would undo the adjustment.
    least = np.minimum(LEAST_PROPENSITY, np.bincount(codes) / len(codes) / 10)[codes]
    return Weights(1 / np.maximum(own, least), own < least)


def treatment_weights(problem: Problem) -> Weights:
    design = with_intercept(problem.features)
    return inverse_weights(
        problem, [design @ pair_model(problem, code).coefficients for code in range(1, len(problem.arms))]
    )
