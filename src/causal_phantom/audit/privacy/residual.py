"""An attack on the truth file. Its mu is the noise-free output of a model fitted on real people, so an
attacker can rebuild that model, and members' real outcomes may lie suspiciously close to it."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import ndtri

from causal_phantom.audit.privacy.membership import Attack, judge_attack
from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import PATIENT_ID
from causal_phantom.core.seeds import some_rows
from causal_phantom.core.study import Study
from causal_phantom.outcomes.potential_outcomes import SimulatedData
from causal_phantom.outcomes.scale import OutcomeScale
from causal_phantom.scoring.scores import is_binary
from causal_phantom.stats.boosting import boosted
from causal_phantom.stats.features import FeatureSpace

_MOST_ROWS = 50_000


def residual_attack(
    name: str,
    train: pd.DataFrame,
    holdout: pd.DataFrame,
    released: SimulatedData,
    study: Study,
    queries: int,
    rng: np.random.Generator,
) -> Attack:
    _refuse_unknown_columns(released.truth, study)
    scale = OutcomeScale.fit(train[study.roles.outcome])
    dichotomised = is_binary(released.truth, study.arms) and not scale.binary
    predict = _rebuilt_model(released, study, dichotomised, rng)

    members, outsiders = (table.iloc[some_rows(len(table), queries, rng)] for table in (train, holdout))
    targets = pd.concat([members, outsiders])
    arms, outcomes = study.arm_codes(targets), scale.numbers(targets[study.roles.outcome])
    untreated = predict(targets, np.zeros_like(arms))
    # A scenario may have scaled or replaced the effects, and an attacker who knows the population can undo that.
    # The untreated outcome is refitted only where it has lost its units, since a refit also shrinks what was memorised.
    unknown = [
        predict(targets, arms) - untreated,
        np.eye(len(study.arms))[arms],
        *([untreated] if dichotomised else []),
    ]
    predictors, remainder = np.column_stack(unknown), outcomes - untreated
    residuals = remainder - predictors @ np.linalg.lstsq(predictors, remainder, rcond=1e-8)[0]
    return judge_attack(name, -np.abs(residuals), np.arange(len(targets)) < len(members))


def _refuse_unknown_columns(truth: pd.DataFrame, study: Study) -> None:
    known = {PATIENT_ID, *(f"{kind}_{arm}" for kind in ("mu", "y", "propensity") for arm in study.arms)}
    if unknown := [name for name in truth if name not in known]:
        raise InputError(f"the truth file has a column '{unknown[0]}', which no attack covers")


def _rebuilt_model(
    released: SimulatedData, study: Study, dichotomised: bool, rng: np.random.Generator
) -> Callable[[pd.DataFrame, np.ndarray], np.ndarray]:
    """From people and their arms to mu, learned from the release alone."""
    rows, roles = some_rows(len(released.patients), _MOST_ROWS, rng), study.roles
    patients = released.patients.iloc[rows]
    space = FeatureSpace.fit(
        patients[[name for name in roles.covariates(patients.columns) if name in study.columns]], study.plan
    )

    def inputs(people: pd.DataFrame, arms: np.ndarray) -> np.ndarray:
        # The baseline enters mu unclipped.
        raw = people[[roles.baseline] if roles.baseline in space.scales else []].to_numpy(float)
        return np.c_[space.standard(people), raw, np.eye(len(study.arms))[arms]]

    arms = rng.integers(len(study.arms), size=len(rows))  # the file gives every arm for everyone
    known = inputs(patients, arms)
    expected = released.truth[[f"mu_{arm}" for arm in study.arms]].to_numpy()[rows, arms]
    if dichotomised:
        expected = ndtri(expected.clip(1e-3, 1 - 1e-3))  # from the risk of passing a threshold back to a measurement
    slopes = np.linalg.solve(known.T @ known + 1e-3 * np.eye(known.shape[1]), known.T @ expected)
    curvature = boosted(known, expected - known @ slopes, "regression")

    def predict(people: pd.DataFrame, arms: np.ndarray) -> np.ndarray:
        asked = inputs(people, arms)
        return asked @ slopes + curvature.predict(asked)

    return predict
