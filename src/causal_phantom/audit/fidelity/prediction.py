"""How well one table's covariates predict its own treatment and outcome, on rows that the model has not seen."""

import numpy as np

from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.stats.propensity import logistic_propensity

_FOLDS = 3
_RIDGE_PER_FEATURE = 5.0  # the best penalty if the features explain a sixth of the variance


def propensity_auc(features: np.ndarray, treated: np.ndarray) -> float | None:
    """Of a logistic model for any treatment against the control. Rows must be in random order."""
    from sklearn.metrics import roc_auc_score

    if min(treated.sum(), (~treated).sum()) < MIN_PEOPLE:
        return None
    folds = treated.argsort(kind="stable").argsort() % _FOLDS  # each fold gets its share of both groups
    scores = np.empty(len(treated))
    for fold in range(_FOLDS):
        unseen = folds == fold
        model = logistic_propensity().fit(features[~unseen], treated[~unseen])
        scores[unseen] = model.decision_function(features[unseen])
    return round(float(roc_auc_score(treated, scores)), 3)


def explained_variance(features: np.ndarray, outcome: np.ndarray) -> float:
    """The R squared of a ridge regression, and at least 0. Both inputs are z-scores, with rows in random order."""
    folds = np.arange(len(outcome)) % _FOLDS
    penalty = _RIDGE_PER_FEATURE * features.shape[1] * np.eye(features.shape[1])
    errors = np.empty(len(outcome))
    for fold in range(_FOLDS):
        unseen = folds == fold
        seen = features[~unseen]
        slopes = np.linalg.solve(seen.T @ seen + penalty, seen.T @ outcome[~unseen])
        errors[unseen] = outcome[unseen] - features[unseen] @ slopes
    return round(max(1 - float(np.square(errors).mean()), 0), 3) if outcome.any() else 0
