"""Doubts about the study itself: its treatment, its outcome and what would be adjusted for."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from causal_phantom.cohort.from_table import TABLE_ORIGIN
from causal_phantom.columns import names
from causal_phantom.columns.finding import declaring
from causal_phantom.columns.giveaways import find_formula, find_giveaways
from causal_phantom.columns.outcome_doubts import event_level_doubts
from causal_phantom.columns.repeats import find_repeated_people
from causal_phantom.columns.sample import Sample
from causal_phantom.columns.settings import ColumnSettings, PrivacyDeclarations
from causal_phantom.core.column_plan import Choice, ColumnPlan, Doubt
from causal_phantom.core.limits import MOST_NUMBERED_ARMS
from causal_phantom.core.roles import find_column
from causal_phantom.core.study import Study, arm_label


def study_doubts(
    cohort: pd.DataFrame,
    study: Study,
    plan: ColumnPlan,
    sample: Sample,
    settings: ColumnSettings,
    privacy: PrivacyDeclarations,
) -> Iterator[Doubt]:
    roles = study.roles
    settled = {find_column(name, cohort.columns) for name in settings.missing}
    for role, name in {"outcome": roles.outcome, "baseline": roles.baseline}.items():
        if name and name not in settled and plan.columns[name].missing_codes:
            yield _missing_code(role, name, plan.columns[name].missing_codes)
    yield from event_level_doubts(cohort, roles, plan)

    treatment = cohort[roles.treatment]
    is_number = plan.columns[roles.treatment].type == "number" and treatment.dtype.kind in "iuf"
    if is_number and treatment.nunique() > MOST_NUMBERED_ARMS:
        yield _measured_treatment(treatment)
        sample = sample._replace(arms=np.zeros_like(sample.arms))

    confirmed = {find_column(name, cohort.columns) for name in settings.before_treatment}
    unconfirmed = {name: values for name, values in sample.covariates.items() if name not in confirmed}
    giveaways = find_giveaways(sample._replace(covariates=unconfirmed), roles.baseline)
    for name, what in giveaways.items():
        yield _giveaway(name, what, study)
    terms = find_formula(
        {name: values for name, values in sample.covariates.items() if name not in giveaways}, sample.outcome
    )
    if suspects := [name for name in terms if name not in (*confirmed, roles.baseline)]:
        yield _formula(terms, suspects, study)

    # A cohort from events has one row for each person by construction.
    if study.origin == TABLE_ORIGIN and not settings.one_row_each:
        yield from _repeated_people(cohort, study, plan)

    has_age = any(plan.columns[name].at_time_zero for name in plan.meaning("age", "age_band", "date"))
    if (born := plan.meaning("birth_date", "birth_year")) and not has_age and not privacy.age_on:
        yield _birth_without_a_date(born[0], study)


def dropping(name: str, when: str, study: Study) -> Choice:
    if study.origin != TABLE_ORIGIN:
        return Choice(when=when, settings={"cohort": {"drop": [name]}})
    return Choice(when=when, settings={"table": {"roles": {"drop": [name]}}})


def _missing_code(role: str, name: str, codes: list[float]) -> Doubt:
    plain = [int(code) if code.is_integer() else code for code in codes]
    return Doubt(
        question=f"The {role} '{name}' holds {', '.join(map(arm_label, codes))}, which may stand for a missing value.",
        choices=[
            Choice(when="If so, to leave those people out", settings={"columns": {"missing": {name: plain}}}),
            Choice(when="If it is a real value", settings={"columns": {"missing": {name: []}}}),
        ],
    )


def _measured_treatment(treatment: pd.Series) -> Doubt:
    def cutting(when: str, shares: list[float]) -> Choice:
        rounded = sorted({float(f"{point:.2g}") for point in treatment.quantile(shares)})
        # A cut at the very lowest value would leave nobody below it.
        cuts = [cut for cut in rounded if cut > treatment.min()] or [
            float(f"{treatment[treatment > treatment.min()].median():.2g}")
        ]
        control = f"under {arm_label(cuts[0])}"
        return Choice(when=when, settings={"table": {"treatment_cuts": cuts, "roles": {"control": control}}})

    name = str(treatment.name)
    return Doubt(
        question=f"The treatment '{name}' looks like a measurement, and each of its values would become an arm.",
        choices=[
            cutting("For two arms, cut at the median", [0.5]),
            cutting("For three arms", [1 / 3, 2 / 3]),
            declaring(name, "category", "If each number names an arm"),
        ],
    )


def _giveaway(name: str, what: str, study: Study) -> Doubt:
    confirm = Choice(when="If it was known before treatment began", settings={"columns": {"before_treatment": [name]}})
    later = Choice(
        when="To release it without adjusting for it", settings={"table": {"roles": {"post_treatment": [name]}}}
    )
    others = [
        dropping(name, "If it was recorded afterwards", study),
        *([later] if study.origin == TABLE_ORIGIN else []),
    ]
    return Doubt(
        question=f"'{name}' all but gives away {what}. Adjusting for it could erase or invent an effect.",
        choices=[confirm] if name == study.roles.baseline else [*others, confirm],
    )


def _formula(terms: list[str], suspects: list[str], study: Study) -> Doubt:
    confirm = Choice(when="If all were known beforehand", settings={"columns": {"before_treatment": suspects}})
    return Doubt(
        question=f"The outcome can be computed from {' and '.join(map(repr, terms))}, which leaves no effect.",
        choices=[*(dropping(name, f"If '{name}' was recorded afterwards", study) for name in suspects), confirm],
    )


def _repeated_people(cohort: pd.DataFrame, study: Study, plan: ColumnPlan) -> Iterator[Doubt]:
    """One person on both sides of the split would hide a leak from the gate. The declared id may be a visit's."""
    keys = [name for name in plan.meaning("identifier") if name != study.roles.id and names.names_a_person(name)]
    if columns := [name for name in keys if cohort[name].dropna().duplicated().any()][:1]:
        evidence = f"'{columns[0]}' looks like the patient's id, and its values repeat."
    elif columns := find_repeated_people(cohort, plan):
        evidence = f"Rows that agree in {', '.join(map(repr, columns))} are as alike as visits of one person."
    else:
        return
    yield Doubt(
        question=f"{evidence} The table needs one row per patient.",
        choices=[
            Choice(when="To keep the first row of each person", settings={"table": {"first_row_per": columns}}),
            Choice(when="If each row is a different person", settings={"columns": {"one_row_each": True}}),
        ],
    )


def _birth_without_a_date(name: str, study: Study) -> Doubt:
    example = {"deidentify": {"age_on": "YYYY-MM-DD"}}
    return Doubt(
        question=f"'{name}' tells when people were born, but the table has no age and no date to work one out from.",
        choices=[
            Choice(when="To make it an age on a day of your choice", settings=example),
            dropping(name, "To do without age", study),
        ],
    )
