"""Time zero, and each patient's events in days from it. One rule serves the treated and the untreated."""

from typing import NamedTuple

import ibis
from ibis import _

from causal_phantom.cohort.records import Records
from causal_phantom.cohort.settings import Protocol
from causal_phantom.core.roles import PATIENT_ID

_ROUNDING = 1e-9  # engines sum in different orders, which must not decide whether a mean reaches a threshold


class Timeline(NamedTuple):
    entries: ibis.Table
    """One row for each patient with a time zero: index_date, history_days before it, and last_date observed."""
    diagnoses: ibis.Table
    """Like the next two, many rows for each patient, in no order: concept, date and day."""
    fills: ibis.Table
    readings: ibis.Table
    """At most one for each day."""


def in_days(events: ibis.Table, entries: ibis.Table) -> ibis.Table:
    observed = events.join(entries.select(PATIENT_ID, "index_date", "last_date").view(), PATIENT_ID)
    return observed.filter(_.date <= _.last_date).mutate(day=_.date.delta(_.index_date, unit="day").cast("int32"))


def build_timeline(records: Records, protocol: Protocol) -> Timeline:
    keep, diagnoses, fills = records.events.engine.keep, records.concepts("diagnoses"), records.concepts("fills")
    readings = keep(records.daily.filter(_.concept == 0))
    if protocol.enters_by_reading:
        threshold = protocol.qualifying_from
        candidates = readings if threshold is None else readings.filter(_.value >= threshold - _ROUNDING)
    else:
        candidates = diagnoses.filter(_.concept == 0).union(fills).group_by(PATIENT_ID).agg(date=_.date.min())

    covered = candidates.join(records.spells, PATIENT_ID).filter(_.date.between(_.start, _.last_date))
    covered = covered.mutate(history_days=_.date.delta(_.start, unit="day").cast("int32"))
    if protocol.enters_by_reading:
        covered = covered.filter(_.history_days >= protocol.settings.history_days)
    # Spells do not overlap, so the first day's spell is also the one that ends first.
    entries = covered.group_by(PATIENT_ID).agg(
        index_date=_.date.min(), history_days=_.history_days.argmin(_.date), last_date=_.last_date.min()
    )
    entries = keep(entries)
    return Timeline(entries, *(in_days(table, entries) for table in (diagnoses, fills, readings)))
