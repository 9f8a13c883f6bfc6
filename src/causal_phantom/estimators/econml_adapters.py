"""EconML's estimators. Those with a logistic propensity model share its fit on each fold."""

import hashlib
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from econml.dml import CausalForestDML, LinearDML
from econml.dr import LinearDRLearner
from econml.metalearners import TLearner, XLearner
from lightgbm import LGBMRegressor
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import StratifiedKFold

from causal_phantom.estimators.classical import with_interval
from causal_phantom.estimators.problem import Problem
from causal_phantom.estimators.weights import LEAST_PROPENSITY
from causal_phantom.scoring.scores import Effect
from causal_phantom.stats.propensity import logistic_propensity

FOREST_MODIFIERS = 8
_FOREST_LEAST_VARIANCE = 0.01  # EconML's fixed lower limit on p(1 - p), for a propensity p


def forest(seed: int) -> RandomForestRegressor:
    return RandomForestRegressor(60, min_samples_leaf=5, max_features=0.33, max_samples=0.5, random_state=seed)


def booster(seed: int) -> LGBMRegressor:
    return LGBMRegressor(n_estimators=60, num_leaves=12, max_bin=63, random_state=seed, n_jobs=1, verbose=-1)


class _SharedLogistic(ClassifierMixin, BaseEstimator):
    """The propensity model, fitted once for each set of rows, however many estimators ask for it."""

    def __init__(self, share: Callable[..., Any]) -> None:
        self.share = share

    def __sklearn_clone__(self) -> _SharedLogistic:
        return _SharedLogistic(self.share)

    def fit(self, features: np.ndarray, arms: np.ndarray) -> Self:
        key = hashlib.sha1(np.asarray(arms, int).tobytes() + features.sum(1).tobytes()).digest()
        self.model_ = self.share(key, lambda: logistic_propensity().fit(features, arms))
        self.classes_ = self.model_.classes_
        return self

    def predict_proba(self, features: np.ndarray) -> np.ndarray:
        return self.model_.predict_proba(features)

    def predict(self, features: np.ndarray) -> np.ndarray:
        return self.model_.predict(features)


def _propensity(problem: Problem) -> _SharedLogistic:
    # A function, which EconML's deep copies leave alone; a bound method would copy the whole problem.
    return _SharedLogistic(lambda key, fit: problem.shared(key, fit))


def _average(problem: Problem, code: int, model: Any) -> Effect:
    lower, upper = model.ate_interval(T0=0, T1=code)
    return Effect(problem.arms[code], float(model.ate(T0=0, T1=code)), float(lower), float(upper))


def _doubly_robust(problem: Problem, code: int, name: str, regression: Any) -> Effect:
    def fit() -> tuple[LinearDRLearner, np.ndarray]:
        # EconML's default folds, made here so that each person's propensity can be found afterwards.
        splitter = StratifiedKFold(2, shuffle=True, random_state=problem.seed)
        folds = list(splitter.split(problem.features, problem.codes))
        model = LinearDRLearner(
            model_propensity=_propensity(problem),
            model_regression=regression,
            min_propensity=LEAST_PROPENSITY,
            cv=folds,
            random_state=problem.seed,
        )
        model.fit(problem.outcome, problem.codes, W=problem.features)
        return model, _clipped(model, folds, problem)

    model, clipped = problem.shared(name, fit)
    return _average(problem, code, model)._replace(clipped=int(clipped[code] + clipped[0]))


def _clipped(model: LinearDRLearner, folds: list[tuple[np.ndarray, np.ndarray]], problem: Problem) -> np.ndarray:
    """By arm: the people whose propensity for their own arm was raised to the least allowed."""
    columns = np.unique(problem.codes).searchsorted(problem.codes)  # an empty arm has no column
    own = np.empty(len(problem.codes))
    for propensity, (_, held_out) in zip(model.models_propensity[0], folds, strict=True):
        predicted = propensity.predict_proba(problem.features[held_out])
        own[held_out] = predicted[np.arange(len(held_out)), columns[held_out]]
    return np.bincount(problem.codes[own <= LEAST_PROPENSITY], minlength=len(problem.arms))


def doubly_robust_forest(problem: Problem, code: int) -> Effect:
    return _doubly_robust(problem, code, "doubly robust forest", forest(problem.seed))


def doubly_robust_linear(problem: Problem, code: int) -> Effect:
    return _doubly_robust(problem, code, "doubly robust linear", Ridge())


def linear_dml(problem: Problem, code: int) -> Effect:
    # Without discrete_treatment, the arms' codes would silently become a dose.
    model = LinearDML(model_y=Ridge(), model_t=_propensity(problem), discrete_treatment=True, random_state=problem.seed)
    return _average(
        problem,
        code,
        problem.shared("linear dml", lambda: model.fit(problem.outcome, problem.codes, W=problem.features)),
    )


def forest_modifiers(problem: Problem) -> np.ndarray:
    """The features most related to the outcome. The forest splits on these and adjusts for all."""
    related = np.abs((problem.outcome - problem.outcome.mean()) @ problem.features) / problem.features.std(0)
    return np.sort(np.argsort(-related)[:FOREST_MODIFIERS])


def causal_forest(problem: Problem, code: int) -> Effect:
    rows, treated = problem.pair(code)
    chosen = problem.shared("forest modifiers", lambda: forest_modifiers(problem))
    modifiers, others = problem.features[np.ix_(rows, chosen)], np.delete(problem.features[rows], chosen, 1)
    model = CausalForestDML(
        model_y=Ridge(),
        model_t=logistic_propensity(),
        discrete_treatment=True,
        n_estimators=48,
        min_samples_leaf=20,
        criterion="het",
        n_jobs=1,
        random_state=problem.seed,
    )
    model.fit(problem.outcome[rows], treated, X=modifiers, W=others if others.size else None, cache_values=True)
    surprise = np.abs(model.residuals_[1])  # p or 1 - p
    clipped = int((surprise * (1 - surprise) < _FOREST_LEAST_VARIANCE).sum())
    # The doubly robust average: ate_interval() is only a bound, and several times too wide.
    effect = with_interval(problem.arms[code], model.ate_.item(), model.ate_stderr_.item())
    return effect._replace(rows=rows, individual=model.effect(modifiers), clipped=clipped)


def _metalearner(problem: Problem, code: int, model: Any) -> Effect:
    def fit() -> np.ndarray:
        model.fit(problem.outcome, problem.codes, X=problem.features)
        return model.const_marginal_effect(problem.features).reshape(len(problem.codes), -1)

    individual = problem.shared(type(model).__name__, fit)[:, np.unique(problem.codes).searchsorted(code) - 1]
    return Effect(problem.arms[code], individual.mean(), individual=individual)


def t_learner(problem: Problem, code: int) -> Effect:
    return _metalearner(problem, code, TLearner(models=booster(problem.seed)))


def x_learner(problem: Problem, code: int) -> Effect:
    return _metalearner(problem, code, XLearner(models=booster(problem.seed), propensity_model=logistic_propensity()))
