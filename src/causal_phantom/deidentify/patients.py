"""All decisions, in order, for a table with one row per patient. The column plan says what each column is."""

import numpy as np
import pandas as pd

from causal_phantom.core.column_plan import ColumnPlan, PlannedColumn
from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import PATIENT_ID, Roles
from causal_phantom.core.study import Study
from causal_phantom.deidentify import ages, times
from causal_phantom.deidentify.decision import Change, account, groups_of
from causal_phantom.deidentify.geography import coarsen_geography
from causal_phantom.deidentify.identifiers import drop_identifiers
from causal_phantom.deidentify.rare import hide_rare_concepts
from causal_phantom.deidentify.rebuilt_ages import limit_rebuilt_ages
from causal_phantom.deidentify.settings import DeidentifySettings


def deidentify_patients(
    cohort: pd.DataFrame, study: Study, plan: ColumnPlan, settings: DeidentifySettings, secret: np.random.Generator
) -> tuple[pd.DataFrame, Study]:
    study = study.model_copy(deep=True)
    roles = study.roles
    table, plan = with_dates_and_ages(cohort, plan, settings)
    age = ages.age_at_time_zero(plan)
    years = ages.in_years(table[age], plan.columns[age])[0] if age else None
    groups = groups_of(table, [roles.treatment, *plan.meaning("sex", "demographic")], years)

    def decide(table: pd.DataFrame, change: Change) -> pd.DataFrame:
        if change.removes or change.columns or change.unnamed or change.touched.any():
            study.decisions.append(account(change, change.touched, groups))
        if change.removes:
            table = study.leave_out(table, change.touched.to_numpy(), f"After de-identification: {change.name.lower()}")
        if table.empty:
            raise InputError(f"The cohort is empty after de-identification.\n{study.attrition_text()}")
        return table

    if age:
        table = decide(table, ages.remove_children(table[age], plan.columns[age], settings))
    unpooled, table = table, decide(*ages.limit_old_ages(table, plan, settings))
    anchor = None if settings.times == "remove" else _anchor(plan)
    spared, later = [roles.treatment, *roles.outcome_columns()], [*roles.outcome_columns(), *roles.post_treatment]
    # Released follow-up is drawn afresh, so it dates nobody. Pooling by it would turn survivors into the oldest.
    follow_up = table[roles.outcome_columns() if roles.event else []]
    limited, change = limit_rebuilt_ages(table.drop(columns=follow_up.columns), unpooled, plan, anchor, spared, later)
    table = decide(limited.join(follow_up)[table.columns], change)
    table = decide(*coarsen_geography(table, table.index.to_series(), plan, settings))
    table = decide(*drop_identifiers(table, _to_drop(plan, roles)))
    table, change, became = _hide_times(table, plan, settings, secret)
    table = decide(table, change)
    study.plan = _plan_after(table, plan, became)
    needed = {roles.treatment, *roles.outcome_columns(), *filter(None, [roles.baseline])}
    table = decide(*hide_rare_concepts(table, table.index.to_series(), study.plan, settings, needed))
    if PATIENT_ID in table:
        raise InputError(
            f"The release numbers its patients in '{PATIENT_ID}', so a column of that name cannot be kept."
        )
    study.plan = ColumnPlan(columns={name: study.plan.columns[name] for name in table})
    study.roles = _roles_after(table, roles, plan, became)
    return table.reset_index(drop=True), study


def with_dates_and_ages(
    cohort: pd.DataFrame, plan: ColumnPlan, settings: DeidentifySettings
) -> tuple[pd.DataFrame, ColumnPlan]:
    """Dates as dates and ages as numbers. Where the table has no age, a date or year of birth gives one."""
    table = ages.as_numbers(times.as_dates(cohort, plan), plan)
    births, anchor = plan.meaning("birth_date") + plan.meaning("birth_year"), _anchor(plan)
    if not births or ages.age_at_time_zero(plan) or not (anchor or settings.age_on):
        return table, plan
    then = pd.Series(pd.Timestamp(settings.age_on), table.index) if settings.age_on else table[anchor]
    born = table[births[0]]
    name = "age_at_time_zero" if "age" in table else "age"
    if born.dtype.kind == "M":
        years = times.years_between(born, then)
    else:
        years = then.dt.year - born.mask(born.isin(plan.columns[births[0]].missing_codes))
    made = PlannedColumn(type="number", meaning="age", evidence=f"worked out from {births[0]}", at_time_zero=True)
    return table.assign(**{name: years}), ColumnPlan(columns=plan.columns | {name: made})


def _anchor(plan: ColumnPlan) -> str | None:
    return next((name for name in plan.meaning("date") if plan.columns[name].at_time_zero), None)


def _to_drop(plan: ColumnPlan, roles: Roles) -> dict[str, str]:
    named = [*plan.meaning("identifier"), *filter(None, [roles.id]), *roles.identifiers, *roles.drop]
    births = dict.fromkeys(plan.meaning("birth_date", "birth_year"), "a date of birth")
    return {name: plan.columns[name].evidence for name in named} | births


def _hide_times(
    table: pd.DataFrame, plan: ColumnPlan, settings: DeidentifySettings, secret: np.random.Generator
) -> tuple[pd.DataFrame, Change, dict[str, list[str]]]:
    dates, anchor = table[times.date_columns(table)].stack(), _anchor(plan)
    anchors = table[anchor] if anchor else pd.Series(pd.NaT, table.index)
    shifts = pd.Series(secret.integers(1, settings.most_shift_days + 1, len(table)), table.index)
    return times.hide_times(table, anchors, shifts, (dates.min(), dates.max()), settings)


def _plan_after(table: pd.DataFrame, plan: ColumnPlan, became: dict[str, list[str]]) -> ColumnPlan:
    columns = dict(plan.columns)
    for date, made in became.items():
        for name in set(made) - {date}:
            flag = name.endswith(times.FLAGS)
            meaning = "date_flag" if flag else "time_span"
            columns[name] = PlannedColumn(type="number", meaning=meaning, evidence=f"made from {date}")
    for name in plan.meaning("zip"):
        columns[name] = columns[name].model_copy(update={"type": "category", "missing_codes": []})
    return ColumnPlan(columns={name: columns[name] for name in table})


def _roles_after(table: pd.DataFrame, roles: Roles, plan: ColumnPlan, became: dict[str, list[str]]) -> Roles:
    def surviving(names: list[str]) -> list[str]:
        return [new for name in dict.fromkeys(names) for new in became.get(name, [name]) if new in table]

    later = [name for name in plan.meaning("date") if plan.columns[name].after_time_zero and name not in roles.carried]
    zips = [name for name in plan.meaning("zip") if name not in roles.post_treatment]
    after, carried = surviving([*roles.post_treatment, *later]), surviving([*roles.carried, *zips])
    return roles.model_copy(
        update={"id": None, "identifiers": [], "drop": [], "post_treatment": after, "carried": carried}
    )
