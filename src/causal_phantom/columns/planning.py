"""The column plan of a cohort: what the user declared, what each column shows, and what columns show together."""

from collections.abc import Collection

import pandas as pd

from causal_phantom.columns import dates, names, places
from causal_phantom.columns.ages import PER_YEAR
from causal_phantom.columns.doubts import study_doubts
from causal_phantom.columns.meanings import describe_column
from causal_phantom.columns.missing_codes import find_missing_codes
from causal_phantom.columns.outcome_doubts import censoring_doubts
from causal_phantom.columns.sample import Sample
from causal_phantom.columns.settings import ColumnSettings, DeclaredMeaning, PrivacyDeclarations
from causal_phantom.columns.types import find_type, order_is_meaningless
from causal_phantom.columns.values import Values
from causal_phantom.core.censored import read_censored
from causal_phantom.core.column_plan import ColumnPlan, PlannedColumn
from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import find_column
from causal_phantom.core.study import Study

_MOST_NUMBERED_LEVELS = 200


def plan_cohort(
    cohort: pd.DataFrame,
    study: Study,
    settings: ColumnSettings,
    privacy: PrivacyDeclarations,
    text_columns: Collection[str] = (),
    family: str = "auto",
) -> ColumnPlan:
    roles, plan = study.roles, ColumnPlan()
    unread = dict.fromkeys(filter(None, [roles.id, *roles.identifiers]), "declared an identifier")
    unread |= dict.fromkeys(roles.drop, "at the user's request")
    declared = _declared_meanings(cohort, settings, privacy)
    kept = {find_column(name, cohort.columns) for name in privacy.keep}
    as_text = {name.casefold() for name in text_columns}
    values: dict[str, Values] = {}
    for name in cohort:
        if name in unread:
            plan.columns[name] = _left_out(cohort[name], unread[name], declared.get(name))
            continue
        values[name] = Values.of(cohort[name])
        if name == roles.event:
            plan.columns[name] = PlannedColumn(type="category", evidence="how follow-up ended")
        elif name in declared:
            plan.columns[name] = _as_declared(cohort[name], values[name], declared[name])
        elif name in (roles.treatment, roles.outcome, roles.baseline):
            plan.columns[name] = _of_the_study(cohort[name], values[name], name == roles.treatment)
        else:
            plan.columns[name], doubt = describe_column(cohort[name], values[name], name in kept)
            plan.doubts += filter(None, [doubt])
            if name.casefold() in as_text and plan.columns[name].meaning == "clinical":
                plan.columns[name] = PlannedColumn(type="category", evidence="declared as text")
    for name, codes in settings.missing.items():
        plan.columns[find_column(name, cohort.columns)].missing_codes = codes

    _settle_dates(cohort, plan, values, privacy.anchor or study.time_zero)
    free = [
        name for name in values if name not in (*declared, roles.treatment, *roles.outcome_columns(), roles.baseline)
    ]
    _mark_area_statistics(cohort, plan, free, privacy.area_columns)
    sample = Sample.of(cohort, study, plan)
    _mark_numbered_categories(plan, sample, {name: values[name] for name in free})
    plan.doubts += study_doubts(cohort, study, plan, sample, settings, privacy)
    if family == "auto":
        plan.doubts += censoring_doubts(cohort, roles)
    return plan


def plan_or_describe(table: pd.DataFrame, plan: ColumnPlan | None) -> ColumnPlan:
    """A table from another tool, or from a run of version 0.1, comes without a plan."""
    if plan and plan.columns:
        return plan
    return ColumnPlan(columns={name: describe_column(table[name], Values.of(table[name]))[0] for name in table})


def _declared_meanings(
    cohort: pd.DataFrame, settings: ColumnSettings, privacy: PrivacyDeclarations
) -> dict[str, DeclaredMeaning]:
    declared: dict[str, DeclaredMeaning] = {}
    if privacy.age_column:
        declared[privacy.age_column] = "age"
    if privacy.zip_column:
        declared[privacy.zip_column] = "zip"
    return {find_column(name, cohort.columns): meaning for name, meaning in (declared | settings.meanings).items()}


def _left_out(column: pd.Series, reason: str, declared: DeclaredMeaning | None) -> PlannedColumn:
    """A ZIP code that is to be dropped must first show which columns are statistics of its area."""
    is_zip = declared == "zip"
    if not is_zip and names.mentions(str(column.name), names.ZIP) and column.notna().any():
        found = places.zip_finding(Values.of(column))
        is_zip = found is not None and found.meaning == "zip"
    return PlannedColumn(type="category", meaning="zip" if is_zip else "identifier", evidence=reason)


def _as_declared(column: pd.Series, values: Values, meaning: DeclaredMeaning) -> PlannedColumn:
    if meaning in ("category", "identifier", "zip"):
        return PlannedColumn(
            type="category", meaning="clinical" if meaning == "category" else meaning, evidence="declared"
        )
    if meaning == "birth_date":
        if dates.read_dates(column, values) is None:
            raise InputError(f"Column '{column.name}' is declared a birth date, but does not hold dates.")
        return PlannedColumn(type="date", meaning="birth_date", evidence="declared")
    if values.stored_as != "number" and (values.stored_as != "text" or read_censored(column) is None):
        raise InputError(f"Column '{column.name}' is declared a measurement or an age, so it must hold numbers.")
    planned = PlannedColumn(
        type="number", evidence="declared", missing_codes=find_type(column, values)[0].missing_codes
    )
    if meaning == "measurement":
        return planned
    per_year = PER_YEAR[meaning.removeprefix("age_in_") if "_in_" in meaning else "years"]
    return planned.model_copy(update={"meaning": "age", "per_year": per_year, "at_time_zero": True})


def _of_the_study(column: pd.Series, values: Values, is_treatment: bool) -> PlannedColumn:
    planned = find_type(column, values)[0]
    if is_treatment:
        return planned.model_copy(update={"missing_codes": []})
    if values.stored_as == "number" and planned.type == "category":  # an outcome is a quantity, whatever its name
        return PlannedColumn(type="number", missing_codes=find_missing_codes(values))
    return planned


def _settle_dates(cohort: pd.DataFrame, plan: ColumnPlan, values: dict[str, Values], chosen: str | None) -> None:
    """Finds births under other names, and the anchor: by default the fullest date and, of several, the earliest."""
    timeline = {name: dates.read_dates(cohort[name], values[name]) for name in plan.meaning("date")}
    found = {name: column for name, column in timeline.items() if column is not None and column.notna().any()}
    latest = max(found.values(), key=lambda column: column.median(), default=None)
    for name in list(found):
        if name != chosen and dates.looks_like_birth(found[name], latest):
            evidence = "its values are dates, a lifetime before the others"
            plan.columns[name] = PlannedColumn(type="date", meaning="birth_date", evidence=evidence)
            del found[name]
    anchor = min(found, key=lambda name: (-found[name].count(), found[name].median()), default=None)
    if chosen and (anchor := find_column(chosen, cohort.columns)) not in found:
        raise InputError(f"The anchor column '{anchor}' does not hold dates, or holds dates of birth.")
    for name, column in found.items():
        plan.columns[name].at_time_zero = name == anchor
        plan.columns[name].after_time_zero = bool((column > found[str(anchor)]).any())


def _mark_area_statistics(cohort: pd.DataFrame, plan: ColumnPlan, free: list[str], declared: list[str]) -> None:
    numeric = [name for name in free if cohort[name].dtype.kind in "iuf" and plan.columns[name].meaning != "zip"]
    numeric = [name for name in numeric if plan.columns[name].meaning != "identifier"]
    found = {
        name: "it has one value for each ZIP code"
        for key in plan.meaning("zip")
        for name in places.area_statistics(cohort, key, numeric)
    }
    found |= {find_column(name, cohort.columns): "declared" for name in declared}
    for name, evidence in found.items():
        plan.columns[name] = PlannedColumn(type="number", meaning="area_statistic", evidence=evidence)


def _mark_numbered_categories(plan: ColumnPlan, sample: Sample, free: dict[str, Values]) -> None:
    """Clinics numbered 1 to 30 look like a count, until one sees what they do to the treatment or the outcome."""
    outcome = sample.outcome if sample.event is None else sample.event  # follow-up time mostly shows who entered when
    for name, values in free.items():
        column = plan.columns[name]
        could_be = column.type == "number" and column.meaning == "clinical" and values.whole
        if could_be and 3 <= values.levels <= _MOST_NUMBERED_LEVELS and name in sample.covariates:
            numbers = sample.covariates[name]
            if any(order_is_meaningless(numbers, target) for target in (outcome, sample.treated)):
                evidence = "its numbers have no order that the treatment or the outcome follows"
                plan.columns[name] = PlannedColumn(type="category", evidence=evidence)
