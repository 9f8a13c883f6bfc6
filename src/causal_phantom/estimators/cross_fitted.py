"""AIPW and TMLE: two ways to correct the same predicted outcomes with the same inverse propensity weights."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from causal_phantom.estimators.classical import with_interval
from causal_phantom.estimators.nuisance import cross_fit
from causal_phantom.estimators.problem import Problem
from causal_phantom.scoring.scores import Effect

_MARGIN = 1e-4  # of the outcome's range, to keep log-odds finite

Correction = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
"""From one arm's predictions, the outcomes and the arm's weights, to predictions with no weighted error."""


def aipw(problem: Problem, code: int) -> Effect:
    return _corrected_effect(problem, code, _augmented)


def tmle(problem: Problem, code: int) -> Effect:
    return _corrected_effect(problem, code, _targeted)


def _augmented(expected: np.ndarray, outcome: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return expected + np.average(outcome - expected, weights=weights)


def _targeted(expected: np.ndarray, outcome: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A shift in log-odds, which keeps every prediction within the outcome's range (Gruber and van der Laan, 2010)."""
    low, span = outcome.min(), np.ptp(outcome) or 1.0
    log_odds = logit(((expected - low) / span).clip(_MARGIN, 1 - _MARGIN))
    observed = np.clip(np.average((outcome - low) / span, weights=weights), 1e-9, 1 - 1e-9)
    shift = brentq(lambda shift: np.average(expit(log_odds + shift), weights=weights) - observed, -40, 40)
    return low + span * expit(log_odds + shift)


def _corrected_effect(problem: Problem, code: int, correct: Correction) -> Effect:
    nuisance, outcome = problem.shared("cross-fit", lambda: cross_fit(problem)), problem.outcome

    def scores(arm: int) -> np.ndarray:
        weights = nuisance.weights.values * (problem.codes == arm)
        expected = correct(nuisance.expected[:, arm], outcome, weights)
        return expected + weights / weights.mean() * (outcome - expected)

    differences = scores(code) - scores(0)
    effect = with_interval(problem.arms[code], differences.mean(), differences.std(ddof=1) / np.sqrt(len(outcome)))
    return effect._replace(clipped=nuisance.weights.count_clipped(problem, code))
