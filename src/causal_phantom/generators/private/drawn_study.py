"""Rows drawn from the noisy model, outcomes included. They stand in for the real training rows."""

from contextlib import suppress

import numpy as np
import pandas as pd

from causal_phantom.cohort.arms import arm_sizes
from causal_phantom.cohort.event_codes import code_endings, code_outcome
from causal_phantom.cohort.horizon import with_horizon
from causal_phantom.core.column_plan import ColumnPlan, PlannedColumn
from causal_phantom.core.conditions import holds
from causal_phantom.core.errors import InputError
from causal_phantom.core.study import Step, Study, arm_labels
from causal_phantom.generators.private.model import NoisyModel
from causal_phantom.privacy_budget.answers import NoisyAnswers
from causal_phantom.privacy_budget.declaration import Declaration

_ROWS = 40_000
_MOSTLY = 0.8


def draw_study(model: NoisyModel, answers: NoisyAnswers, rng: np.random.Generator) -> tuple[pd.DataFrame, Study]:
    declaration = answers.declaration
    assert declaration.study is not None
    rows = with_coded_outcome(model.draw(_ROWS, rng), declaration)
    study = declaration.study.model_copy(deep=True)
    study.roles = study.roles.model_copy(update={"control": answers.levels(study.roles.treatment)[0]})
    study.arms = list(arm_sizes(arm_labels(rows[study.roles.treatment]), study.roles.control).index)
    study.columns, study.attrition = list(rows.columns), [Step("People, counted with noise", 0, answers.people)]
    is_label = {name: column.nominal and name != study.roles.outcome for name, column in declaration.columns.items()}
    study.plan = ColumnPlan(
        columns={name: PlannedColumn(type="category" if is_label[name] else "number") for name in rows}
    )
    return rows, with_horizon(rows, study)


def with_coded_outcome(rows: pd.DataFrame, declaration: Declaration) -> pd.DataFrame:
    assert declaration.roles is not None
    roles = declaration.roles
    if roles.event:
        return rows.assign(
            **{roles.event: code_endings(rows[roles.event], roles.event_level, declaration.censored, quiet=True)}
        )
    if roles.event_level is not None:
        return rows.assign(**{roles.outcome: code_outcome(rows[roles.outcome], roles.event_level, quiet=True)})
    return rows


def rules_of(study: Study, rows: pd.DataFrame) -> list[str]:
    """The cohort's criteria that the model nearly keeps by itself, and that synthetic rows can so be held to."""
    rules, covariates = [], rows.drop(columns=study.roles.outcome_columns())
    for condition in study.criteria:
        with suppress(InputError):  # it may name a column that was left out
            if holds(covariates, condition, if_unknown=True).mean() >= _MOSTLY:
                rules.append(condition)
    return rules
