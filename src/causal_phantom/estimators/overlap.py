"""Overlap weights (Li, Morgan and Zaslavsky, 2018): each person counts by their chance of the other arm."""

import numpy as np

from causal_phantom.estimators.classical import with_interval
from causal_phantom.estimators.problem import Problem
from causal_phantom.estimators.weights import pair_model, with_intercept
from causal_phantom.scoring.scores import Effect


def overlap_weights(problem: Problem, code: int) -> Effect:
    rows, treated = problem.pair(code)
    outcome, design, model = problem.outcome[rows], with_intercept(problem.features[rows]), pair_model(problem, code)
    propensity = model.predict(design)
    weights, overlap = np.abs(treated - propensity), propensity * (1 - propensity)
    totals = np.bincount(treated, weights)
    means = np.bincount(treated, weights * outcome) / totals
    residuals = (outcome - means[treated]) / totals[treated]
    # The second term allows for the propensities being fitted. Without it the interval is far too wide.
    influence = (treated - propensity) * residuals - model.influence(design, treated) @ ((overlap * residuals) @ design)
    effect = with_interval(problem.arms[code], means[1] - means[0], float(np.linalg.norm(influence)))
    return effect._replace(estimand="ato", rows=rows, weights=overlap)
