"""Some of the cohort as plain numbers, for the tests that look at two columns together."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from causal_phantom.cohort.event_codes import EVENT
from causal_phantom.core.censored import read_censored
from causal_phantom.core.column_plan import ColumnPlan, PlannedColumn
from causal_phantom.core.seeds import some_rows
from causal_phantom.core.study import Study, arm_labels

_MOST_ROWS = 10_000


class Sample(NamedTuple):
    """Rows are in random order. Text is numbered, and a gap or a missing-value code is NaN."""

    arms: np.ndarray
    """0 is the control."""
    outcome: np.ndarray
    covariates: dict[str, np.ndarray]
    """Those that would be adjusted for."""
    event: np.ndarray | None = None
    """With a follow-up time: 1 where it ended in the event."""

    @classmethod
    def of(cls, cohort: pd.DataFrame, study: Study, plan: ColumnPlan) -> Self:
        roles = study.roles
        # The plan must not depend on the run's seed.
        people = cohort.iloc[some_rows(len(cohort), _MOST_ROWS, np.random.default_rng(0))]
        outcome = _numbers(people[roles.outcome], plan.columns[roles.outcome])
        people, outcome = people[~np.isnan(outcome)], outcome[~np.isnan(outcome)]
        labels = arm_labels(people[roles.treatment])
        arms = np.where(labels == roles.control, 0, pd.factorize(labels)[0] + 1)
        gone = plan.meaning("identifier", "birth_date", "birth_year", "zip", "date")
        covariates = {
            name: _numbers(people[name], plan.columns[name])
            for name in roles.covariates(people.columns)
            if name not in gone
        }
        event = (people[roles.event] == EVENT).to_numpy(float) if roles.event else None
        return cls(arms, outcome, covariates, event)

    @property
    def treated(self) -> np.ndarray:
        return (self.arms > 0).astype(float)


def _numbers(column: pd.Series, planned: PlannedColumn) -> np.ndarray:
    if column.dtype in (np.int8, bool) and not planned.missing_codes:  # flags stay at one byte
        return column.to_numpy(np.int8)
    if column.dtype.kind not in "iufb":
        censored = read_censored(column) if planned.type == "number" and column.dtype == "str" else None
        if censored is None:
            codes = pd.factorize(column, sort=planned.type == "number")[0]
            return np.where(codes < 0, np.nan, codes)
        column = censored
    numbers = column.to_numpy(float, na_value=np.nan)
    return np.where(np.isin(numbers, planned.missing_codes) | np.isinf(numbers), np.nan, numbers)
