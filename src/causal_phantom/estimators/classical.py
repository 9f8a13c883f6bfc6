"""The two estimators that every analysis starts with."""

import numpy as np
from scipy import stats

from causal_phantom.estimators.problem import Problem
from causal_phantom.scoring.scores import Effect

_Z = stats.norm.ppf(0.975)


def with_interval(arm: str, estimate: float, error: float) -> Effect:
    return Effect(arm, estimate, estimate - _Z * error, estimate + _Z * error)


def contrast(problem: Problem, code: int, means: np.ndarray, influence: np.ndarray) -> Effect:
    """From each arm's mean, and each person's influence on it."""
    error = float(np.linalg.norm(influence[:, code] - influence[:, 0]))
    return with_interval(problem.arms[code], means[code] - means[0], error)


def crude(problem: Problem, code: int) -> Effect:
    treated, control = (problem.outcome[problem.codes == arm] for arm in (code, 0))
    return with_interval(
        problem.arms[code], treated.mean() - control.mean(), np.hypot(stats.sem(treated), stats.sem(control))
    )


def regression(problem: Problem, code: int) -> Effect:
    def fit() -> tuple[np.ndarray, np.ndarray]:
        design = problem.design
        spread = design @ np.linalg.pinv(design.T @ design, 1e-10, hermitian=True)
        weights = spread.T @ problem.outcome
        leverage = np.einsum("ij,ij->i", spread, design).clip(max=0.99)
        residuals = (problem.outcome - design @ weights) / np.sqrt(1 - leverage)  # HC2
        return weights, spread[:, : len(problem.arms)] * residuals[:, None]

    return contrast(problem, code, *problem.shared("regression", fit))
