"""Solves for the effects w, free of the bias that regularising Phi leaves, as double machine learning does."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from causal_phantom.outcomes.families.base import shifted

_NEWTON_STEPS = 25
_PRIOR_PRECISION = 0.25  # a weak normal prior (SD 2) keeps the log-odds finite in an arm that has no events
_NUDGE = 1e-4


class Debiased(NamedTuple):
    intercept_shift: float
    effects: np.ndarray
    standard_errors: np.ndarray
    residuals: np.ndarray
    """The outcome's, out of fold."""


def debias(
    target: np.ndarray,
    expected: Callable[[np.ndarray], np.ndarray],
    parameters: np.ndarray,
    first_effects: np.ndarray,
    treated: np.ndarray,
    treatment_residuals: np.ndarray,
    linear: bool,
) -> Debiased:
    """w is set so that the outcome's residuals are unrelated to the treatment's, which are the part of treatment
    that the covariates do not predict. `parameters` are out of fold, and their location is that without treatment.

    In a `linear` model, w is then right when either Phi or the propensities are. Otherwise it needs Phi: good
    propensities alone keep the difference in means, but not the log-odds or the log hazard ratio behind it.
    """
    design, instruments = (np.c_[np.ones(len(target)), columns] for columns in (treated, treatment_residuals))
    # The prior is weighed against a yes or no, whose SD is at most a half.
    precision = 0.0 if linear else _PRIOR_PRECISION * max(1, 2 * target.std())
    prior = np.diag(np.r_[0, np.full(treated.shape[1], precision)])
    weights = np.r_[0.0, first_effects]
    for _ in range(_NEWTON_STEPS):
        mean = expected(shifted(parameters, design @ weights))
        slopes = (expected(shifted(parameters, design @ weights + _NUDGE)) - mean) / _NUDGE
        residuals = target - mean
        inverse = np.linalg.inv(instruments.T @ (slopes[:, None] * design) + prior)
        step = inverse @ (instruments.T @ residuals - prior @ weights)
        weights = weights + (step if linear else step.clip(-1, 1))
        if np.abs(step).max() < 1e-8:
            break
    influence = (instruments * residuals[:, None]) @ inverse.T  # its squares sum to the sandwich variance
    return Debiased(float(weights[0]), weights[1:], np.sqrt((influence**2).sum(0))[1:], residuals)
