"""The paper's cohort from event tables. Only the finished rows leave the database engine."""

from collections.abc import Collection

import ibis
import pandas as pd
from ibis import _

from causal_phantom.cohort import variables
from causal_phantom.cohort.event_model import Events
from causal_phantom.cohort.settings import CohortSettings
from causal_phantom.cohort.timeline import DISEASE, Timeline, build_timeline, excluding
from causal_phantom.cohort.variables import COMBINATION, CONTROL
from causal_phantom.errors import InputError
from causal_phantom.schema import PATIENT_ID, Roles
from causal_phantom.study import OPTED_OUT, Step, Study


def cohort_from_events(
    events: Events, settings: CohortSettings, origin: str, opted_out: Collection[object] = ()
) -> tuple[pd.DataFrame, Study]:
    study = _study(events, settings, origin)
    everyone = int(events.patients.count().execute())
    study.attrition.append(Step("People in the source", 0, everyone))
    if opted_out:
        listed = ibis.memtable({"listed": list(opted_out)})
        events = events._replace(patients=events.patients.anti_join(listed, _[PATIENT_ID] == listed.listed))
        _count(study, OPTED_OUT, int(events.patients.count().execute()))

    timeline = build_timeline(events, settings)
    people = _candidates(events, timeline, settings).cache()
    eligible, counts = ibis.literal(True), {}
    for label, criterion in _criteria(people, settings).items():
        eligible &= criterion.fill_null(False)
        counts[label] = people.count(where=eligible)
    for label, remaining in people.aggregate(**counts).to_pandas().iloc[0].items():
        _count(study, str(label), int(remaining))

    people = people.filter(eligible)
    sizes = people.filter(_.drug != CONTROL).group_by("drug").agg(size=_.count())
    top = sizes.order_by(_["size"].desc(), "drug").limit(settings.top_drugs).to_pandas()["drug"]
    cohort = _described(people.filter(_.drug.isin([CONTROL, *top])), events, timeline, settings)
    table = cohort.to_pyarrow().to_pandas(date_as_object=False).sort_values(PATIENT_ID, ignore_index=True)
    _count(study, f"Untreated, or on one of the {settings.top_drugs} commonest drugs", len(table))
    return table, study


def _count(study: Study, label: str, remaining: int) -> None:
    study.attrition.append(Step(label, study.attrition[-1].remaining - remaining, remaining))
    if not remaining:
        raise InputError(f"The cohort is empty after '{label}'. {study.attrition_text()}.")


def _study(events: Events, settings: CohortSettings, origin: str) -> Study:
    name, (youngest, oldest) = settings.reading.name, settings.ages
    roles = Roles(
        id=PATIENT_ID,
        treatment="drug",
        control=CONTROL,
        baseline=f"{name}_before",
        outcome=f"{name}_after",
        post_treatment=[f"{name}_after_date", "refills", "regimen_changed"],
        carried=["prior_drug", *(["zip"] if "zip" in events.patients.columns else [])],
    )
    criteria = [f"age between {youngest} and {oldest}", f"drug <> '{CONTROL}' or refills = 0"]
    return Study(roles=roles, origin=origin, criteria=criteria, time_zero="index_date")


def _joined(people: ibis.Table, *others: ibis.Table) -> ibis.Table:
    for other in others:
        people = people.left_join(other, PATIENT_ID).drop(f"{PATIENT_ID}_right")
    return people


def _candidates(events: Events, timeline: Timeline, settings: CohortSettings) -> ibis.Table:
    """One row for each patient, with all that the criteria need."""
    history = variables.history(timeline, settings)
    parts = (variables.treated_by_time_zero, variables.baseline, variables.follow_up, variables.drug)
    people = _joined(events.patients, timeline.entries, history, *(part(timeline, settings) for part in parts))
    people = people.fill_null({"drug": CONTROL, **{flag: 0 for flag in history.columns if flag != PATIENT_ID}})
    return people.mutate(age=variables.age(people))


def _criteria(people: ibis.Table, settings: CohortSettings) -> dict[str, ibis.Value]:
    name, (youngest, oldest), (first, last) = settings.reading.name, settings.ages, settings.follow_up_days
    entry = "A first code or fill" if settings.entry == "first_event" else "A qualifying reading"
    exclusions = [name for name, rule in settings.exclusions.items() if rule]
    return {
        f"{entry} after {settings.history_days} days of enrolment": people.history_days >= settings.history_days,
        f"Diagnosed with or treated for {settings.disease}": (people[DISEASE] == 1) | people.earlier_fills.notnull(),
        f"Aged {youngest} to {oldest}": people.age.between(youngest, oldest),
        **{f"No {name.replace('_', ' ')}": people[excluding(name)] == 0 for name in exclusions},
        f"A baseline reading in days -{settings.baseline_days} to 0": people[f"{name}_before"].notnull(),
        "No combination of drugs": people.drug != COMBINATION,
        f"A follow-up reading in days {first} to {last}": people[f"{name}_after"].notnull(),
    }


def _described(people: ibis.Table, events: Events, timeline: Timeline, settings: CohortSettings) -> ibis.Table:
    """The paper's variable groups, in the paper's order."""
    parts = (variables.prior_drug, variables.later_fills, *([variables.labs] if settings.labs else []))
    people = _joined(people, *(part(timeline, settings) for part in parts))
    people = people.fill_null({"prior_drug": CONTROL, "refills": 0, "regimen_changed": 0})
    people = people.mutate(charlson_index=variables.charlson_index(people, settings))
    area_columns = []
    if events.areas is not None:
        areas = events.areas.rename(lambda column: column if column == "zip" else f"area_{column}")
        people = people.left_join(areas, "zip").drop("zip_right")
        area_columns = [column for column in areas.columns if column != "zip"]
    readings = [f"{settings.reading.name}_{part}" for part in ("before", "before_date", "after", "after_date")]
    traits = [column for column in events.patients.columns if column not in (PATIENT_ID, "birth_date", "death_date")]
    return people.select(
        *(PATIENT_ID, "index_date", *readings, "drug", "prior_drug", "refills", "regimen_changed", "age", *traits),
        *(*settings.labs, "charlson_index", *settings.comorbidities, *area_columns),
    )
