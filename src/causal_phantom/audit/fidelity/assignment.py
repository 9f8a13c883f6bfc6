"""What matters for causal work: whether treatment is assigned in the synthetic table as in the real one."""

import numpy as np
import pandas as pd
from pydantic import BaseModel

from causal_phantom.audit.fidelity.resemblance import SAMPLE_ROWS
from causal_phantom.audit.fidelity.shapes import describable
from causal_phantom.audit.tables import Tables
from causal_phantom.core.study import Study
from causal_phantom.stats.features import FeatureSpace
from causal_phantom.stats.propensity import logistic_propensity

_SPREAD = [0.1, 0.25, 0.5, 0.75, 0.9]


class ArmProfile(BaseModel):
    share: float
    balance: list[float]
    """Each feature's standardised mean difference from the control."""
    propensity_inside: list[float]
    """The 10th, 25th, 50th, 75th and 90th percentile of the propensity for this arm, among those in it."""
    propensity_outside: list[float]


class Assignment(BaseModel):
    real: dict[str, ArmProfile]
    synthetic: dict[str, ArmProfile]
    balance_correlation: float


def assignment(tables: Tables, study: Study) -> Assignment:
    real = tables.train[:SAMPLE_ROWS]
    space = FeatureSpace.fit(real[study.roles.covariates(tables.space.types)], tables.plan)
    features = describable(space.standard(real))
    profiles = [
        _profiles(table, space.standard(table)[:, features], study) for table in (real, tables.synthetic[:SAMPLE_ROWS])
    ]
    both = [arm for arm in study.arms[1:] if all(arm in profile for profile in profiles)]
    balances = [np.concatenate([profile[arm].balance for arm in both]) for profile in profiles]
    return Assignment(
        real=profiles[0], synthetic=profiles[1], balance_correlation=np.nan_to_num(np.corrcoef(balances)[0, 1])
    )


def _profiles(table: pd.DataFrame, features: np.ndarray, study: Study) -> dict[str, ArmProfile]:
    codes = study.arm_codes(table)
    model = logistic_propensity().fit(features, codes)
    control, profiles = features[codes == 0], {}
    for code, propensity in zip(model.classes_, model.predict_proba(features).T, strict=True):
        inside = codes == code
        profiles[study.arms[code]] = ArmProfile(
            share=inside.mean(),
            balance=_standardised_differences(features[inside], control).round(2).tolist(),
            propensity_inside=np.quantile(propensity[inside], _SPREAD).tolist(),
            propensity_outside=np.quantile(propensity[~inside], _SPREAD).tolist(),
        )
    return profiles


def _standardised_differences(treated: np.ndarray, control: np.ndarray) -> np.ndarray:
    spread = np.sqrt((treated.var(0) + control.var(0)) / 2)
    return ((treated.mean(0) - control.mean(0)) / np.maximum(spread, 1e-9)).astype(float)
