"""G-computation: one regression that suits the outcome, and its predictions for everyone under each arm."""

import numpy as np

from causal_phantom.estimators.classical import contrast
from causal_phantom.estimators.glm import IDENTITY, LOG, LOGIT, Link, fit_glm
from causal_phantom.estimators.problem import Problem
from causal_phantom.outcomes.families.choice import choose_family
from causal_phantom.scoring.scores import Effect


def g_computation(problem: Problem, code: int) -> Effect:
    return contrast(problem, code, *problem.shared("g-computation", lambda: _standardised_means(problem)))


def _link_and_targets(problem: Problem) -> tuple[Link, np.ndarray, float]:
    """Also what one unit of the targets is in the outcome's units."""
    values = problem.values
    family = choose_family(values)
    if family == "continuous":
        change = problem.outcome
        unit = change.std() or 1.0
        return IDENTITY, (change - change.mean()) / unit, unit
    if family in ("count", "positive"):
        return LOG, values / values.mean(), values.mean()
    return LOGIT, (values - values.min()) / np.ptp(values), np.ptp(values)


def _standardised_means(problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    link, targets, unit = _link_and_targets(problem)
    model = fit_glm(problem.design, targets, link, free=len(problem.arms))
    means, gradients = [], []
    for code in range(len(problem.arms)):
        design = problem.design_under(code)
        predicted = model.predict(design)
        means.append(predicted.mean())
        gradients.append(link.slope(predicted) @ design / len(design))
    return unit * np.array(means), unit * model.influence(problem.design, targets) @ np.transpose(gradients)
