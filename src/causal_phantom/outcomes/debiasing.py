"""Solves for the effects w, free of the bias that regularising Phi leaves, as double machine learning does."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from causal_phantom.outcomes.folds import CrossFit

_NEWTON_STEPS = 25
_PRIOR_PRECISION = 0.25  # a weak normal prior (SD 2) keeps the log-odds finite in an arm that has no events


class Debiased(NamedTuple):
    intercept_shift: float
    effects: np.ndarray
    standard_errors: np.ndarray
    residuals: np.ndarray
    """The outcome's, out of fold."""


def debias(
    target: np.ndarray, phi: CrossFit, treated: np.ndarray, treatment_residuals: np.ndarray, binary: bool
) -> Debiased:
    """w is set so that the outcome's residuals are unrelated to the treatment's, which are the part of treatment
    that the covariates do not predict. It is then right when either Phi or the propensities are."""
    design, instruments = (np.c_[np.ones(len(target)), columns] for columns in (treated, treatment_residuals))
    prior = np.diag(np.r_[0, np.full(treated.shape[1], _PRIOR_PRECISION if binary else 0.0)])
    weights = np.r_[0.0, phi.free]
    # Newton's method. A linear model is solved by the first step, and the second gives its residuals.
    for _ in range(_NEWTON_STEPS if binary else 2):
        linear = phi.out_of_fold[:, 0] + design @ weights
        mean = expit(linear) if binary else linear
        slopes = mean * (1 - mean) if binary else np.ones(len(target))
        residuals = target - mean
        inverse = np.linalg.inv(instruments.T @ (slopes[:, None] * design) + prior)
        step = inverse @ (instruments.T @ residuals - prior @ weights)
        weights = weights + (step.clip(-1, 1) if binary else step)
    influence = (instruments * residuals[:, None]) @ inverse.T  # its squares sum to the sandwich variance
    return Debiased(float(weights[0]), weights[1:], np.sqrt((influence**2).sum(0))[1:], residuals)
