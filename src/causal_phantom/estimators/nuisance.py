"""Cross-fitted models of the outcome and the treatment: a regression, then boosted trees for what it missed.

Trees alone follow straight lines and products badly, and their errors would leave confounding behind.
"""

from collections.abc import Callable
from typing import NamedTuple

import lightgbm
import numpy as np

from causal_phantom.estimators.glm import IDENTITY, LOGIT, Link, fit_glm
from causal_phantom.estimators.problem import Problem
from causal_phantom.estimators.weights import Weights, inverse_weights, with_intercept

_FOLDS = 3
_RIDGE = 10.0
_SCREENING_TREES = 15
_CURVED_FEATURES = 8
_MOST_TREES = 200
_PATIENCE = 8
_TREES = {
    "learning_rate": 0.2,
    "num_leaves": 6,
    "min_data_in_leaf": 20,
    "lambda_l2": 10.0,
    "max_bin": 63,
    "num_threads": 1,
    "deterministic": True,
    "force_row_wise": True,
    "verbose": -1,
}


class Nuisance(NamedTuple):
    """Each person's values come from models that were fitted on other people."""

    expected: np.ndarray
    """[person, arm]: the outcome."""
    weights: Weights


def cross_fit(problem: Problem) -> Nuisance:
    folds = _folds(problem.codes, np.random.default_rng(problem.seed))
    log_odds = [_log_odds(problem, code, folds) for code in range(1, len(problem.arms))]
    return Nuisance(_expected_outcomes(problem, folds), inverse_weights(problem, log_odds))


def _folds(codes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each person's fold. Every arm is spread evenly over them."""
    return np.lexsort((rng.random(len(codes)), codes)).argsort() % _FOLDS


def _expected_outcomes(problem: Problem, folds: np.ndarray) -> np.ndarray:
    outcome, arms = problem.outcome, len(problem.arms)
    binary = np.isin(outcome, (0, 1)).all()
    link, centre, unit = (LOGIT, 0.0, 1.0) if binary else (IDENTITY, outcome.mean(), outcome.std() or 1.0)
    expected = np.empty((len(outcome), arms))
    for fold in range(_FOLDS):
        held_out = folds == fold
        predict = _learn(problem.design, (outcome - centre) / unit, link, arms, held_out)
        for code in range(arms):
            expected[held_out, code] = link.mean(predict(problem.design_under(code)[held_out]))
    return centre + unit * expected


def _log_odds(problem: Problem, code: int, folds: np.ndarray) -> np.ndarray:
    """Of the arm against the control, for everyone."""
    rows, treated = problem.pair(code)
    design, log_odds = with_intercept(problem.features), np.full(len(folds), -np.inf)
    for fold in range(_FOLDS if treated.any() else 0):
        predict = _learn(design[rows], treated, LOGIT, 1, folds[rows] == fold)
        log_odds[folds == fold] = predict(design[folds == fold])
    return log_odds


def _learn(
    design: np.ndarray, targets: np.ndarray, link: Link, free: int, held_out: np.ndarray
) -> Callable[[np.ndarray], np.ndarray]:
    """A predictor on the link's scale. The held-out people decide only how many trees it has."""
    if held_out.all() or not held_out.any():
        raise ArithmeticError("too few patients for cross-fitting")
    curved = _curved_features(design[~held_out], targets[~held_out], link, free)
    split_on = np.r_[np.arange(free), curved]
    expanded = _with_products(design, curved)
    coefficients = fit_glm(expanded[~held_out], targets[~held_out], link, free, _RIDGE).coefficients
    training, checking = (
        lightgbm.Dataset(design[np.ix_(rows, split_on)], targets[rows], init_score=expanded[rows] @ coefficients)
        for rows in (~held_out, held_out)
    )
    stopping = lightgbm.early_stopping(_PATIENCE, verbose=False)
    trees = lightgbm.train(_settings(link), training, _MOST_TREES, valid_sets=[checking], callbacks=[stopping])

    def predict(rows: np.ndarray) -> np.ndarray:
        missed = trees.predict(rows[:, split_on], raw_score=True, num_threads=1)
        return _with_products(rows, curved) @ coefficients + missed

    return predict


def _curved_features(design: np.ndarray, targets: np.ndarray, link: Link, free: int) -> np.ndarray:
    """The columns in which a few trees find the most that a linear model misses."""
    linear = design @ fit_glm(design, targets, link, free, _RIDGE).coefficients
    trees = lightgbm.train(_settings(link), lightgbm.Dataset(design, targets, init_score=linear), _SCREENING_TREES)
    return free + np.argsort(-trees.feature_importance("gain")[free:], kind="stable")[:_CURVED_FEATURES]


def _with_products(design: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Adds the columns' squares and products, bounded so that an outlier cannot get a wild prediction."""
    bounded, (first, second) = np.tanh(design[:, columns]), np.triu_indices(len(columns))
    return np.c_[design, bounded[:, first] * bounded[:, second]]


def _settings(link: Link) -> dict[str, object]:
    return _TREES | {"objective": "cross_entropy" if link is LOGIT else "regression"}
