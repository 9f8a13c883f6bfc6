"""The outcome model on real tables: whether its outcomes look real, and how well it predicts unseen people."""

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor, early_stopping
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict

from causal_phantom.core.study import Study
from causal_phantom.outcomes.potential_outcomes import DataGeneratingProcess
from causal_phantom.outcomes.scenario import Scenario
from tests.support import data, outcomes

COHORTS = [outcomes.rhc, outcomes.azpro, outcomes.rotterdam, outcomes.gbsg, outcomes.lalonde, data.nhanes_cohort]
SEEDS = 5


def _inputs(process: DataGeneratingProcess, table: pd.DataFrame) -> np.ndarray:
    return np.c_[process.model.space.mixed(table), process.study.arm_codes(table)]


def detection(process: DataGeneratingProcess, holdout: pd.DataFrame, seed: int) -> float:
    """Each unseen person appears with their real outcome and with a drawn one, both in the same fold."""
    hybrid = process.draw(holdout, Scenario(), np.random.default_rng(seed)).patients
    columns = process.study.roles.outcome_columns()
    rows = np.vstack([np.c_[_inputs(process, holdout), table[columns]] for table in (holdout, hybrid)])
    is_real, people = np.repeat([1, 0], len(holdout)), np.tile(np.arange(len(holdout)), 2)
    classifier = LGBMClassifier(verbose=-1)
    scores = cross_val_predict(classifier, rows, is_real, groups=people, cv=GroupKFold(5), method="predict_proba")
    return roc_auc_score(is_real, scores[:, 1])


def _boosted(process: DataGeneratingProcess, holdout: pd.DataFrame, **settings: object) -> np.ndarray:
    """LightGBM, stopped early in five folds of the training rows, and averaged."""
    train, predictions = process.reference, []
    rows, targets = _inputs(process, train), train[process.study.roles.outcome].to_numpy()
    for fold in range(5):
        held = np.arange(len(train)) % 5 == fold
        model = LGBMRegressor(n_estimators=1000, learning_rate=0.03, num_leaves=15, verbose=-1, **settings)
        stopping = [early_stopping(40, verbose=False)]
        model.fit(rows[~held], targets[~held], eval_X=rows[held], eval_y=targets[held], callbacks=stopping)
        predictions.append(model.predict(_inputs(process, holdout)))
    return np.mean(predictions, 0)


def prediction(process: DataGeneratingProcess, holdout: pd.DataFrame) -> dict[str, float]:
    """R squared on unseen people."""
    study = process.study
    truth = process.draw(holdout, Scenario(), np.random.default_rng(0)).truth
    ours = truth[[f"mu_{arm}" for arm in study.arms]].to_numpy()[np.arange(len(holdout)), study.arm_codes(holdout)]
    arm = len(process.model.space.columns)
    predictions = {
        "r2": ours,
        "lightgbm_r2": _boosted(process, holdout),
        "lightgbm_constant_effect_r2": _boosted(process, holdout, interaction_constraints=[[*range(arm)], [arm]]),
    }
    return {name: r2_score(holdout[study.roles.outcome], values) for name, values in predictions.items()}


def survival(process: DataGeneratingProcess) -> dict[str, float]:
    truth = process.draw(process.reference, Scenario(), np.random.default_rng(0)).truth
    surviving = {f"surviving_{arm}": 1 - truth[f"mu_{arm}"].mean() for arm in process.study.arms}
    return surviving | {"conditional_hazard_ratio": np.exp(process.model.effects[1])}


def _measure(table: pd.DataFrame, study: Study, seed: int) -> dict[str, object]:
    train, holdout, study = data.split(table, study, seed)
    process = outcomes.fit_process(train, study, seed)
    line = {"data": study.origin, "family": process.model.family.name, "auc": detection(process, holdout, seed)}
    return line | (survival(process) if study.roles.event else prediction(process, holdout))


def run() -> pd.DataFrame:
    cohorts = [*COHORTS, outcomes.nhefs_deaths]
    return pd.DataFrame(_measure(*cohort(), seed) for cohort in cohorts for seed in range(SEEDS))
