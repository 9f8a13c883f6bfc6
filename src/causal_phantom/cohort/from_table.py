"""A cohort from a user's table, one row per patient."""

import logging
from collections.abc import Collection, Mapping
from itertools import pairwise

import numpy as np
import pandas as pd

from causal_phantom.cohort.event_codes import code_endings, code_outcome
from causal_phantom.core.column_types import ColumnType
from causal_phantom.core.conditions import holds
from causal_phantom.core.errors import InputError
from causal_phantom.core.limits import MOST_NUMBERED_ARMS
from causal_phantom.core.roles import Roles, find_column
from causal_phantom.core.study import OPTED_OUT, Step, Study, arm_label, arm_labels
from causal_phantom.sources.settings import TableSettings

logger = logging.getLogger(__name__)

TABLE_ORIGIN = "A table with one row per patient"


def cohort_from_table(
    table: pd.DataFrame,
    settings: TableSettings,
    opted_out: Collection[object] = (),
    missing: Mapping[str, list[float]] | None = None,
) -> tuple[pd.DataFrame, Study]:
    assert settings.roles is not None
    table = table.set_axis(pd.RangeIndex(1, len(table) + 1))
    table = without_codes(table, missing or {})
    roles = resolve_roles(settings.roles, table, settings.treatment_cuts)
    check_follow_up(table, roles, settings)
    if roles.event:  # nothing is subtracted from a time, so a baseline is a covariate like any other
        roles = roles.model_copy(update={"baseline": None})
    study = Study(roles=roles, origin=TABLE_ORIGIN)
    study.attrition.append(Step("Rows in the source", 0, len(table)))
    if opted_out:
        table = study.leave_out(table, table[roles.id].isin(opted_out).to_numpy(), OPTED_OUT)
    if settings.first_row_per:
        table = _first_rows(table, settings.first_row_per, study)
    if roles.id:
        table = _one_row_each(table, roles.id, study)

    def keep(table: pd.DataFrame, rows: np.ndarray | pd.Series, label: str) -> pd.DataFrame:
        table = study.leave_out(table, ~np.asarray(rows), label)
        if table.empty:
            raise InputError(f"The cohort is empty after '{label}'.\n{study.attrition_text()}")
        return table

    criteria = criteria_of(table, settings)
    for label, condition in criteria.items():
        table = keep(table, holds(table, condition, if_unknown=False), label)
    study.criteria = list(criteria.values())

    table = keep(table, table[roles.treatment].notna(), "Treatment recorded")
    if settings.treatment_cuts:
        table = table.assign(**{roles.treatment: in_bands(table[roles.treatment], settings.treatment_cuts)})
    if settings.top_arms:
        arms = arm_labels(table[roles.treatment])
        top = arms[arms != roles.control].value_counts().sort_index().nlargest(settings.top_arms).index
        table = keep(
            table, arms.isin([roles.control, *top]), f"Control, or one of the {settings.top_arms} commonest arms"
        )
    table = keep(table, table[roles.outcome].notna(), "Outcome recorded")
    if roles.event:
        table = keep(table, table[roles.outcome].astype(float) >= 0, "Follow-up time not negative")
        table = keep(table, table[roles.event].notna(), "Event or censoring recorded")
    if roles.baseline:
        table = keep(table, table[roles.baseline].notna(), "Baseline recorded")
    if roles.event:
        table = table.assign(**{roles.event: code_endings(table[roles.event], roles.event_level, settings.censored)})
    elif roles.event_level is not None:
        table = table.assign(**{roles.outcome: code_outcome(table[roles.outcome], roles.event_level)})
    return table, study


def criteria_of(table: pd.DataFrame, settings: TableSettings) -> dict[str, str]:
    """By its line in the attrition table, the condition that a person must meet."""
    for condition in (*settings.include.values(), *settings.exclude.values()):
        holds(table.head(), condition, if_unknown=False)  # so that an error quotes the user's own words
    criteria = {label: f"coalesce(({condition}), false)" for label, condition in settings.include.items()}
    return criteria | {
        f"Not excluded: {label}": f"not coalesce(({condition}), false)" for label, condition in settings.exclude.items()
    }


def check_follow_up(table: pd.DataFrame, roles: Roles, settings: TableSettings) -> None:
    for name, value in {"--horizon": roles.horizon, "table.censored": settings.censored}.items():
        if value is not None and not roles.event:
            raise InputError(f"{name} needs --event, the column that says how each follow-up ended.")
    if roles.event and ColumnType.of(table[roles.outcome]).kind not in ("number", "integer"):
        raise InputError(
            f"With --event, the outcome '{roles.outcome}' must hold numbers: the time from the start of treatment to "
            "the end of follow-up."
        )


def without_codes(table: pd.DataFrame, missing: Mapping[str, list[float]]) -> pd.DataFrame:
    """The numbers that the user has declared to be missing values become gaps."""
    for given, codes in missing.items():
        name = find_column(given, table.columns)
        coded = pd.to_numeric(table[name], errors="coerce").isin(codes)
        if coded.any():
            logger.info("  %s: %s values read as missing, as declared", name, f"{coded.sum():,}")
            column = table[name].convert_dtypes() if table[name].dtype.kind in "iu" else table[name]
            table = table.assign(**{name: column.mask(coded)})
    return table


def band_names(cuts: list[float]) -> list[str]:
    ends = [arm_label(cut) for cut in cuts]
    return [f"under {ends[0]}", *(f"{low} to under {high}" for low, high in pairwise(ends)), f"{ends[-1]} and over"]


def band_of(level: str, cuts: list[float]) -> str | None:
    """Any value in the control's band will do to name it."""
    number = pd.to_numeric(level, errors="coerce")
    return band_names(cuts)[int(np.searchsorted(cuts, number, "right"))] if cuts and pd.notna(number) else None


def in_bands(doses: pd.Series, cuts: list[float]) -> pd.Series:
    if not pd.api.types.is_numeric_dtype(doses):
        raise InputError(f"table.treatment_cuts needs a treatment that holds numbers, and '{doses.name}' does not.")
    return pd.cut(doses.astype(float), [-np.inf, *cuts, np.inf], right=False, labels=band_names(cuts)).astype("str")


def resolve_roles(roles: Roles, table: pd.DataFrame, cuts: list[float]) -> Roles:
    """The roles in the table's own spelling of each column and of the control."""
    resolved = roles.renamed({name: find_column(name, table.columns) for name in roles.named_columns()})
    treatment, number = table[resolved.treatment], pd.to_numeric(roles.control, errors="coerce")
    levels = band_names(cuts) if cuts else list(arm_labels(treatment).dropna().unique())
    if band := band_of(roles.control, cuts):
        return resolved.model_copy(update={"control": band})
    spellings = {roles.control.strip().casefold(), *([] if pd.isna(number) else [arm_label(float(number))])}
    matches = (
        [roles.control] if roles.control in levels else [level for level in levels if level.casefold() in spellings]
    )
    if not matches and not cuts and treatment.dtype.kind in "iuf" and len(levels) > MOST_NUMBERED_ARMS:
        matches = [roles.control]  # the column plan will offer cut points
    if not matches:
        raise InputError(f"Nobody has the control level '{roles.control}' in column '{resolved.treatment}'.")
    return Roles.parse(resolved.model_dump() | {"control": matches[0]}, "table.roles")


def _first_rows(table: pd.DataFrame, given: list[str], study: Study) -> pd.DataFrame:
    key = table[list(dict.fromkeys(find_column(name, table.columns) for name in given))]
    # Rows that say nothing of whose they are could be anyone's second, but are not all one person.
    if (unknown := key.isna().all(axis=1)).any():
        table, key = study.leave_out(table, unknown.to_numpy(), "Known whose row it is"), key[~unknown]
    if table.empty:
        raise InputError("The columns of table.first_row_per hold no values.")
    return study.leave_out(table, key.duplicated().to_numpy(), "The first row of each person")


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
            f"'{column}'. The table needs one row per patient. To keep the first of each, set table.first_row_per "
            f"to [{key}]."
        )
    return table
