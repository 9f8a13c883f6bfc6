"""Training rows, and a holdout that no model is fitted, stopped, tuned or chosen on."""

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt

from causal_phantom.cohort.arms import arm_sizes
from causal_phantom.core.errors import InputError
from causal_phantom.core.limits import MOST_ARMS
from causal_phantom.core.settings import Settings
from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.core.study import Study, arm_labels


class SplitSettings(Settings):
    holdout_share: float = Field(0.3, ge=0.1, le=0.5)
    most_holdout_rows: PositiveInt = 50_000
    fewest_arm_rows: int = Field(30, ge=MIN_PEOPLE)


def split_cohort(
    cohort: pd.DataFrame, study: Study, settings: SplitSettings, rng: np.random.Generator
) -> tuple[pd.DataFrame, pd.DataFrame, Study]:
    study = study.model_copy(deep=True)
    roles, fewest = study.roles, settings.fewest_arm_rows
    cohort = cohort.iloc[rng.permutation(len(cohort))].reset_index(drop=True)
    arms = arm_labels(cohort[roles.treatment])
    share = min(settings.holdout_share, settings.most_holdout_rows / len(cohort))
    held = arms.groupby(arms).cumcount() < (share * arms.groupby(arms).transform("size")).astype(int)

    sizes = arm_sizes(arms[~held], roles.control)
    large = sizes.index[sizes >= fewest]
    if roles.control not in large:
        raise InputError(f"The control '{roles.control}' has under {fewest} training rows.\n{study.attrition_text()}")
    if len(large) < 2:
        raise InputError(
            f"Only one arm is left: no treatment but the control has {fewest} training rows.\n{study.attrition_text()}"
        )
    if len(large) > MOST_ARMS:
        raise InputError(f"Column '{roles.treatment}' has {len(large)} arms; the limit is {MOST_ARMS}.")
    study.columns = list(cohort.columns)
    study.arms = list(large)
    cohort = study.leave_out(cohort, ~arms.isin(large).to_numpy(), f"In an arm with at least {fewest} training rows")
    if not roles.covariates(cohort.columns):
        raise InputError("No covariate is left: the table needs a column besides its treatment and outcome.")
    held = held[cohort.index]
    return cohort[~held].reset_index(drop=True), cohort[held].reset_index(drop=True), study
