"""The nodes of the stage `deidentify`."""

import pandas as pd

from causal_phantom.core.seeds import stream
from causal_phantom.core.study import Study
from causal_phantom.deidentify.patients import deidentify_patients
from causal_phantom.deidentify.settings import DeidentifySettings
from causal_phantom.reports.console import log_decisions


def deidentify(
    cohort: pd.DataFrame, study: Study, settings: DeidentifySettings, secret: int
) -> tuple[pd.DataFrame, Study]:
    numbered = cohort.set_axis(pd.RangeIndex(1, len(cohort) + 1))
    table, study = deidentify_patients(numbered, study, settings, stream(secret, "shifts"))
    log_decisions(study.decisions)
    return table, study
