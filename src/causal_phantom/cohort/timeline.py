"""Time zero, and each patient's events in days from it. One rule serves the treated and the untreated."""

from typing import NamedTuple

import ibis
from ibis import _

from causal_phantom.cohort.codes import by_ingredient, by_prefix, exactly, with_concepts
from causal_phantom.cohort.event_model import Events
from causal_phantom.cohort.settings import CohortSettings
from causal_phantom.schema import PATIENT_ID

DISEASE = "disease"


def excluding(name: str) -> str:
    return f"excluded: {name}"


class Timeline(NamedTuple):
    entries: ibis.Table
    """One row for each patient with a time zero: index_date, and history_days before it."""
    diagnoses: ibis.Table
    """Like the next three, many rows for each patient, in no order: concept and day."""
    fills: ibis.Table
    readings: ibis.Table
    labs: ibis.Table


def build_timeline(events: Events, settings: CohortSettings) -> Timeline:
    diagnosis_sets = {
        DISEASE: settings.diagnoses,
        **{excluding(name): rule.codes for name, rule in settings.exclusions.items() if rule},
        **{name: condition.codes for name, condition in settings.comorbidities.items()},
    }
    measured = events.labs.filter(_.value.notnull())
    diagnoses = with_concepts(events.diagnoses, diagnosis_sets, by_prefix)
    fills = with_concepts(events.fills, settings.drugs, by_ingredient)
    readings = with_concepts(measured, {"reading": settings.reading.codes}, exactly)
    labs = with_concepts(measured, settings.labs, exactly)

    # An open spell has no end, and nobody is observed after their death.
    spells = events.enrolment.join(events.patients.select(PATIENT_ID, "death_date"), PATIENT_ID)
    never = ibis.date("9999-12-31")
    spells = spells.select(PATIENT_ID, "start", end=ibis.least(_.end.fill_null(never), _.death_date.fill_null(never)))

    if settings.entry == "first_event":
        signs = (
            diagnoses.filter(_.concept == DISEASE).select(PATIENT_ID, "date").union(fills.select(PATIENT_ID, "date"))
        )
        candidates = signs.group_by(PATIENT_ID).agg(date=_.date.min())
    else:
        threshold = settings.reading.qualifying_from
        daily = readings.group_by(PATIENT_ID, "date").agg(value=_.value.mean())
        candidates = daily if threshold is None else daily.filter(_.value >= threshold)
    covered = candidates.join(spells, PATIENT_ID).filter(_.date.between(_.start, _.end))
    covered = covered.group_by(PATIENT_ID, "date").agg(start=_.start.min(), last_date=_.end.max())
    covered = covered.mutate(history_days=_.date.delta(_.start, unit="day"))
    if settings.entry == "first_reading":
        covered = covered.filter(_.history_days >= settings.history_days)
    firsts = {name: _[name].argmin(_.date) for name in ("history_days", "last_date")}
    entries = covered.group_by(PATIENT_ID).agg(index_date=_.date.min(), **firsts).cache()

    def in_days(table: ibis.Table) -> ibis.Table:
        observed = table.join(entries, PATIENT_ID).filter(_.date <= _.last_date)
        return observed.mutate(day=_.date.delta(_.index_date, unit="day"))

    return Timeline(entries, *map(in_days, (diagnoses, fills, readings, labs)))
