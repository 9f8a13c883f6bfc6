"""A cohort from a user's table, one row per patient."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from causal_phantom.core.conditions import holds
from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import Roles, find_column
from causal_phantom.core.study import OPTED_OUT, Step, Study, arm_label, arm_labels
from causal_phantom.sources.settings import TableSettings


def cohort_from_table(
    table: pd.DataFrame, settings: TableSettings, opted_out: Collection[object] = ()
) -> tuple[pd.DataFrame, Study]:
    assert settings.roles is not None
    table = table.set_axis(pd.RangeIndex(1, len(table) + 1))
    roles = resolve_roles(settings.roles, table)
    study = Study(roles=roles, origin="A table with one row per patient")
    study.attrition.append(Step("Rows in the source", 0, len(table)))
    if opted_out:
        table = study.leave_out(table, table[roles.id].isin(opted_out).to_numpy(), OPTED_OUT)
    if roles.id:
        table = _one_row_each(table, roles.id, study)

    def keep(table: pd.DataFrame, rows: np.ndarray | pd.Series, label: str) -> pd.DataFrame:
        table = study.leave_out(table, ~np.asarray(rows), label)
        if table.empty:
            raise InputError(f"The cohort is empty after '{label}'.\n{study.attrition_text()}")
        return table

    criteria = {label: f"coalesce(({condition}), false)" for label, condition in settings.include.items()}
    criteria |= {
        f"Not excluded: {label}": f"not coalesce(({condition}), false)" for label, condition in settings.exclude.items()
    }
    for condition in (*settings.include.values(), *settings.exclude.values()):
        holds(table.head(), condition, if_unknown=False)  # so that an error quotes the user's own words
    for label, condition in criteria.items():
        table = keep(table, holds(table, condition, if_unknown=False), label)
    study.criteria = list(criteria.values())

    table = keep(table, table[roles.treatment].notna(), "Treatment recorded")
    if settings.top_arms:
        arms = arm_labels(table[roles.treatment])
        top = arms[arms != roles.control].value_counts().sort_index().nlargest(settings.top_arms).index
        table = keep(
            table, arms.isin([roles.control, *top]), f"Control, or one of the {settings.top_arms} commonest arms"
        )
    table = keep(table, table[roles.outcome].notna(), "Outcome recorded")
    if roles.baseline:
        table = keep(table, table[roles.baseline].notna(), "Baseline recorded")
    return table, study


def resolve_roles(roles: Roles, table: pd.DataFrame) -> Roles:
    """The roles in the table's own spelling of each column and of the control."""
    resolved = roles.renamed({name: find_column(name, table.columns) for name in roles.named_columns()})
    levels = arm_labels(table[resolved.treatment]).dropna().unique()
    number = pd.to_numeric(roles.control, errors="coerce")
    spellings = {roles.control.strip().casefold(), *([] if pd.isna(number) else [arm_label(float(number))])}
    matches = (
        [roles.control] if roles.control in levels else [level for level in levels if level.casefold() in spellings]
    )
    if not matches:
        raise InputError(f"Nobody has the control level '{roles.control}' in column '{resolved.treatment}'.")
    return Roles.parse(resolved.model_dump() | {"control": matches[0]}, "table.roles")


def _one_row_each(table: pd.DataFrame, key: str, study: Study) -> pd.DataFrame:
    if table[key].isna().any():
        raise InputError(f"Row {table[key].isna().idxmax()} has no '{key}'.")
    if not table[key].duplicated().any():
        return table
    table = study.leave_out(table, table.duplicated().to_numpy(), "Not an exact repeat of another row")
    repeated = table[key].duplicated()
    if repeated.any():
        pair = table[table[key] == table[key][repeated].iloc[0]].head(2)
        column = pair.nunique(dropna=False).idxmax()
        raise InputError(
            f"Rows {pair.index[0]} and {pair.index[1]} are for the same patient ('{key}') but conflict in column "
            f"'{column}'. The table needs one row per patient."
        )
    return table
