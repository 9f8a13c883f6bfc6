"""From the cohort to the training rows and the holdout."""

import logging
import textwrap
from collections import defaultdict

import pandas as pd

from causal_phantom.cohort.split import SplitSettings, split_cohort
from causal_phantom.core.seeds import stream
from causal_phantom.core.spreadsheets import write_csv
from causal_phantom.core.study import Decision, Study
from causal_phantom.deidentify.patients import deidentify_patients
from causal_phantom.deidentify.settings import DeidentifySettings
from causal_phantom.pipelines.runs.record import Run

logger = logging.getLogger(__name__)


def deidentify(
    cohort: pd.DataFrame, study: Study, settings: DeidentifySettings, run: Run
) -> tuple[pd.DataFrame, Study]:
    table, study = deidentify_patients(
        cohort.set_axis(pd.RangeIndex(1, len(cohort) + 1)), study, settings, stream(run.secret, "shifts")
    )
    log_decisions(study.decisions)
    return table, study


def log_decisions(decisions: list[Decision]) -> None:
    by_reason = defaultdict(list)
    for decision in decisions:
        for column, reason in decision.columns.items():
            by_reason[reason].append(column)
    for reason, columns in by_reason.items():
        hint = " (to overrule: deidentify.keep)" if reason.startswith("dropped: its") else ""
        logger.info("  %s: %s%s", _some(columns), reason, hint)
    if unnamed := sum(len(decision.unnamed) for decision in decisions):
        logger.info("  Columns dropped for flagging something rare: %d (the private report names them)", unnamed)


def _some(columns: list[str], listed: str = "the private report lists them") -> str:
    return textwrap.shorten(", ".join(columns), 1000, placeholder=f" ... ({len(columns)} in all; {listed})")


def split(
    table: pd.DataFrame, study: Study, settings: SplitSettings, run: Run
) -> tuple[pd.DataFrame, pd.DataFrame, Study]:
    train, holdout, study = split_cohort(table, study, settings, stream(run.seed, "split"))
    logger.info("%s training rows in %d arms; %s held out.", f"{len(train):,}", len(study.arms), f"{len(holdout):,}")
    kinds = [{"O": "category", "b": "category", "M": "date"}.get(dtype.kind, "number") for dtype in train.dtypes]
    columns = pd.DataFrame({"column": train.columns, "role": map(study.roles.role_of, train.columns), "type": kinds})
    write_csv(columns, run.private / "columns.csv")
    for (role, kind), names in columns.groupby(["role", "type"], sort=False)["column"]:
        logger.info("  %s, %s: %s", role, kind, _some(names.tolist(), "private/columns.csv lists them"))
    return train, holdout, study
