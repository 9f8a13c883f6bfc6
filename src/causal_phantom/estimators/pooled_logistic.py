"""G-computation for the time to an event, as in chapter 17 of Hernán and Robins's "What If".

A logistic regression gives the chance of the event in each period, and another that of a competing event. The table
with a row for each person and period is never built: arrays here are [person, period].
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from causal_phantom.estimators.classical import contrast
from causal_phantom.estimators.follow_up import CENSORED, COMPETING, EVENT, follow_up
from causal_phantom.estimators.glm import weighted_gram
from causal_phantom.estimators.newton import maximise
from causal_phantom.estimators.problem import Problem
from causal_phantom.scoring.scores import Effect

_PERIODS = 12


class _Hazards(NamedTuple):
    coefficients: np.ndarray
    """An intercept for each period, then those of the design."""
    influence: np.ndarray
    """[person, coefficient]."""


def pooled_logistic(problem: Problem, code: int) -> Effect:
    return contrast(problem, code, *problem.shared("pooled logistic", lambda: _standardised_risks(problem)))


def _standardised_risks(problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    followed = follow_up(problem)
    ends = followed.period_ends(followed.events != CENSORED, _PERIODS)
    last, periods, events = ends.searchsorted(followed.times)[:, None], np.arange(len(ends)), followed.events[:, None]
    # Someone who is lost within a period counts for the share of it that was seen, as in a life table.
    starts = np.r_[0, ends[:-1]]
    seen = ((followed.times[:, None] - starts) / (ends - starts)).clip(0, 1)
    at_risk = np.where(events == CENSORED, seen, periods <= last)
    event, competing = ((periods == last) & (events == cause) for cause in (EVENT, COMPETING))

    # The periods' intercepts take the place of the control's.
    design, free = problem.design[:, 1:], len(ends) + len(problem.arms) - 1
    models = [_fit(design, event, at_risk, free)]
    if competing.any():
        models.append(_fit(design, competing, at_risk * ~event, free))
    by_arm = [_risk(problem.design_under(code)[:, 1:], models) for code in range(len(problem.arms))]
    return np.array([risk for risk, _ in by_arm]), np.column_stack([influence for _, influence in by_arm])


def _log_odds(design: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    intercepts, slopes = np.split(coefficients, [-design.shape[1]])
    return intercepts + (design @ slopes)[:, None]


def _gradient(design: np.ndarray, by_log_odds: np.ndarray) -> np.ndarray:
    """From derivatives by each log-odds to the derivatives of their sum by each coefficient."""
    return np.r_[by_log_odds.sum(0), by_log_odds.sum(1) @ design]


def _fit(design: np.ndarray, ended: np.ndarray, at_risk: np.ndarray, free: int) -> _Hazards:
    def likelihood(coefficients: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        log_odds = _log_odds(design, coefficients)
        chances = expit(log_odds)
        variances = at_risk * chances * (1 - chances)
        mixed = variances.T @ design
        return (
            (at_risk * (ended * log_odds - np.logaddexp(0, log_odds))).sum(),
            _gradient(design, at_risk * (ended - chances)),
            np.block([[np.diag(variances.sum(0)), mixed], [mixed.T, weighted_gram(design, variances.sum(1))]]),
        )

    coefficients, inverse_information = maximise(likelihood, ended.shape[1] + design.shape[1], free)
    residuals = at_risk * (ended - expit(_log_odds(design, coefficients)))
    return _Hazards(coefficients, np.c_[residuals, residuals.sum(1)[:, None] * design] @ inverse_information)


def _risk(design: np.ndarray, models: list[_Hazards]) -> tuple[float, np.ndarray]:
    """The mean risk by the horizon, and each person's influence on it. The event's model comes first."""
    chances = [expit(_log_odds(design, model.coefficients)) for model in models]
    staying = np.prod([1 - chance for chance in chances], axis=0)
    risks = chances[0] * np.c_[np.ones(len(design)), staying.cumprod(1)[:, :-1]]
    later = risks.sum(1, keepdims=True) - risks.cumsum(1)
    # Either ending takes away from the risk in later periods, and the event adds to that of its own.
    by_log_odds = [-chance * later for chance in chances]
    by_log_odds[0] += risks * (1 - chances[0])
    influences = [
        model.influence @ _gradient(design, slopes) for model, slopes in zip(models, by_log_odds, strict=True)
    ]
    return risks.sum(1).mean(), np.sum(influences, axis=0) / len(design)
