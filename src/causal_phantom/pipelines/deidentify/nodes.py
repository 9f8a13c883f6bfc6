"""The nodes of the stage `deidentify`."""

import pandas as pd

from causal_phantom.core.column_plan import ColumnPlan
from causal_phantom.core.errors import InputError
from causal_phantom.core.seeds import stream
from causal_phantom.core.study import Study
from causal_phantom.deidentify.patients import deidentify_patients
from causal_phantom.deidentify.settings import DeidentifySettings
from causal_phantom.reports.console import log_decisions, log_people_left_out
from causal_phantom.reports.plan_text import doubts_text


def deidentify(
    cohort: pd.DataFrame, study: Study, plan: ColumnPlan, settings: DeidentifySettings, secret: int
) -> tuple[pd.DataFrame, Study]:
    if plan.doubts:
        raise InputError(
            f"Nothing was trained, since the evidence leaves this open:\n{doubts_text(plan.doubts)}\n"
            "In a Kedro project, put the same keys in conf/local/parameters.yml."
        )
    numbered = cohort.set_axis(pd.RangeIndex(1, len(cohort) + 1))
    table, deidentified = deidentify_patients(numbered, study, plan, settings, stream(secret, "shifts"))
    log_people_left_out(deidentified.attrition[len(study.attrition) :])
    log_decisions(deidentified.decisions)
    return table, deidentified
