"""Newton's method for the likelihoods of the regressions. statsmodels gives the same fits, many times slower."""

from collections.abc import Callable

import numpy as np

RIDGE = 0.1
"""A penalty on the covariates' coefficients, too weak to matter unless a flag is redundant or separates the data."""
_NO_RIDGE = 1e-6  # keeps the coefficient of an empty arm finite
_MOST_STEPS = 100
_TOLERANCE = 1e-7

Likelihood = Callable[[np.ndarray], tuple[float, np.ndarray, np.ndarray]]
"""From coefficients to the log likelihood, its gradient and the information matrix."""


def maximise(likelihood: Likelihood, size: int, free: int, ridge: float = RIDGE) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients and the inverse of the information. The first `free` of them are not penalised."""
    penalties = np.where(np.arange(size) < free, _NO_RIDGE, ridge)
    coefficients, step, best = np.zeros(size), np.zeros(size), -np.inf
    for _ in range(_MOST_STEPS):
        tried = coefficients + step
        with np.errstate(all="ignore"):
            value, gradient, information = likelihood(tried)
        value -= float(penalties @ tried**2) / 2
        if not (np.isfinite(value) and value >= best - _TOLERANCE):
            step = step / 2
            continue
        coefficients, best, gradient = tried, value, gradient - penalties * tried
        information = information + np.diag(penalties)
        step = np.linalg.solve(information, gradient)
        if step @ gradient < _TOLERANCE:
            return coefficients + step, np.linalg.inv(information)
    raise ArithmeticError("the model did not converge")
