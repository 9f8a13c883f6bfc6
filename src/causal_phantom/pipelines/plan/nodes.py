"""The nodes of the stage `plan`."""

import pandas as pd

from causal_phantom.columns.settings import ColumnSettings
from causal_phantom.core.column_plan import ColumnPlan
from causal_phantom.core.study import Study
from causal_phantom.deidentify.doubts import plan_with_doubts
from causal_phantom.deidentify.settings import DeidentifySettings


def plan_columns(
    cohort: pd.DataFrame,
    study: Study,
    settings: ColumnSettings,
    privacy: DeidentifySettings,
    text_columns: list[str],
    family: str,
) -> ColumnPlan:
    return plan_with_doubts(cohort, study, settings, privacy, text_columns, family)
