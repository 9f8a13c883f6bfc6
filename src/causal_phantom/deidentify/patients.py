"""All decisions, in order, for a table with one row per patient."""

import numpy as np
import pandas as pd

from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import PATIENT_ID, find_column
from causal_phantom.core.study import Study
from causal_phantom.deidentify import ages, times
from causal_phantom.deidentify.decision import Change, account, groups_of
from causal_phantom.deidentify.geography import coarsen_geography, zip_columns
from causal_phantom.deidentify.identifiers import drop_identifiers, find_identifiers, names_a_person
from causal_phantom.deidentify.rare import hide_rare_concepts
from causal_phantom.deidentify.settings import DeidentifySettings


def deidentify_patients(
    cohort: pd.DataFrame, study: Study, settings: DeidentifySettings, secret: np.random.Generator
) -> tuple[pd.DataFrame, Study]:
    study = study.model_copy(deep=True)
    roles = study.roles
    needed = {roles.treatment, roles.outcome, *filter(None, [roles.baseline])}
    kept = {find_column(name, cohort.columns) for name in settings.keep}
    if settings.zip_column:
        find_column(settings.zip_column, cohort.columns)
    declared = dict.fromkeys([*filter(None, [roles.id]), *roles.identifiers], "dropped: declared an identifier")
    declared |= dict.fromkeys(roles.drop, "dropped: at the user's request")
    zips = zip_columns(cohort, settings)

    # A ZIP code that is to be dropped must first show which columns are statistics of its area.
    unwanted = [name for name in declared if name not in zips]
    table = ages.parse_ages(times.parse_dates(cohort.drop(columns=unwanted)))
    anchor = _anchor(table, study, settings)
    for born in times.birth_columns(table):
        if anchor and not ages.current_age(table, settings) and "age" not in table:
            table["age"] = times.years_between(table[born], table[anchor])
        table, declared[born] = table.drop(columns=born), "dropped: a date of birth"
    age = ages.current_age(table, settings)
    groups = groups_of(table, roles.treatment, age)

    def decide(table: pd.DataFrame, change: Change) -> pd.DataFrame:
        if change.removes or change.columns or change.unnamed or change.touched.any():
            study.decisions.append(account(change, change.touched, groups))
        if change.removes:
            table = study.leave_out(table, change.touched.to_numpy(), f"After de-identification: {change.name.lower()}")
        if table.empty:
            raise InputError(f"The cohort is empty after de-identification.\n{study.attrition_text()}")
        return table

    if age:
        table = decide(table, ages.remove_children(table[age], settings))
    table = decide(*ages.limit_old_ages(table, settings))
    found = find_identifiers(table, {*needed, *kept, *zips, *times.date_columns(table)})
    _refuse_repeated_people(table, found)
    table = decide(*coarsen_geography(table, settings, needed))
    everything = table.join(cohort[cohort.columns.difference(table.columns)])
    table = decide(*drop_identifiers(everything, declared | found))

    later = [name for name in times.date_columns(table) if anchor and (table[name] > table[anchor]).any()]
    dates = table[times.date_columns(table)].stack()
    anchors = table[anchor] if anchor else pd.Series(pd.NaT, table.index)
    shifts = pd.Series(secret.integers(1, settings.most_shift_days + 1, len(table)), table.index)
    table, change, became = times.hide_times(table, anchors, shifts, (dates.min(), dates.max()), settings)
    table = decide(table, change)
    table = decide(*hide_rare_concepts(table, table.index.to_series(), settings, needed))
    if PATIENT_ID in table:
        raise InputError(
            f"The release numbers its patients in '{PATIENT_ID}', so a column of that name cannot be kept."
        )

    def surviving(names: list[str]) -> list[str]:
        return [new for name in dict.fromkeys(names) for new in became.get(name, [name]) if new in table]

    after = surviving([*roles.post_treatment, *(name for name in later if name not in roles.carried)])
    carried = surviving([*roles.carried, *(name for name in zips if name not in roles.post_treatment)])
    study.roles = roles.model_copy(
        update={"id": None, "identifiers": [], "drop": [], "post_treatment": after, "carried": carried}
    )
    return table.reset_index(drop=True), study


def _anchor(table: pd.DataFrame, study: Study, settings: DeidentifySettings) -> str | None:
    """By default the fullest date column and, of several, the earliest."""
    dates = [name for name in times.date_columns(table) if name not in times.birth_columns(table)]
    if chosen := settings.anchor or study.time_zero:
        anchor = find_column(chosen, table.columns)
        if anchor not in dates:
            raise InputError(f"The anchor column '{anchor}' does not hold dates, or holds dates of birth.")
        return anchor
    return min(dates, key=lambda name: (-table[name].count(), table[name].median()), default=None)


def _refuse_repeated_people(table: pd.DataFrame, identifiers: dict[str, str]) -> None:
    """One person on both sides of the split would hide a leak from the gate. The declared id may be a visit's."""
    for name in identifiers:
        if names_a_person(name) and table[name].dropna().duplicated().any():
            raise InputError(
                f"Column '{name}' looks like the patient's id, and its values repeat. The table needs "
                "one row per patient. If the column is something else, drop it (--drop)."
            )
