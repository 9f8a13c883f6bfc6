"""Time zero, and how long each person is then at risk. Each function returns at most one row for each person."""

import datetime
import logging

import ibis
from ibis import _

from causal_phantom.cohort.event_codes import CENSORED, COMPETING, EVENT
from causal_phantom.cohort.records import Records
from causal_phantom.cohort.settings import CohortSettings
from causal_phantom.core.roles import PATIENT_ID

logger = logging.getLogger(__name__)

_EPOCH = ibis.date("1970-01-01")
_OPEN_FROM = ibis.date("2099-01-01")
"""Warehouses write 2099-12-31 or 9999-12-31 for an enrolment that goes on."""


def with_closed_spells(records: Records) -> Records:
    """Enrolment without an end lasts as long as the records do. Otherwise people would be at risk for centuries."""
    events, spells = records.events, records.spells
    still_open = events.engine.totals(spells, {"open": spells.count(where=spells.end >= _OPEN_FROM)})["open"]
    if not still_open:
        return records
    dated = [stream.rows.select("date") for stream in (*events.diagnoses, *events.fills, *events.procedures)]
    dates = ibis.union(*dated, records.patients.select(date="death_date"), distinct=False)
    latest = events.engine.fetch(dates.aggregate(latest=_.date.max()))["latest"][0].as_py()
    if latest is None:
        return records
    logger.warning(
        "  %s spells of enrolment have no end, so they last until the latest record of the source, in %d. To end "
        "follow-up sooner, set cohort.study_end.",
        *(f"{still_open:,}", latest.year),
    )
    last_date = (spells.end >= _OPEN_FROM).ifelse(_no_later(spells.last_date, latest), spells.last_date)
    return records._replace(spells=spells.mutate(last_date=last_date))


def _no_later(dates: ibis.Value, limit: datetime.date) -> ibis.Value:
    """Unlike `least`, it leaves an empty date empty."""
    last = ibis.date(limit.isoformat())
    return (dates > last).ifelse(last, dates)


def days(date: ibis.Value, since: ibis.Value) -> ibis.Value:
    return date.delta(since, unit="day").cast("int32")


def time_zero(exposures: ibis.Table, records: Records, settings: CohortSettings) -> ibis.Table:
    """The first new use that is enrolled and has the history. Who has none keeps a first use, and fails on it later.

    `arm` and `other_arm` differ for someone who starts two arms that day.
    """
    washout = settings.washout_days
    uses = _first_uses(exposures, len(settings.arms)) if washout is None else _new_uses(exposures, washout)
    spells = records.spells.select("start", "last_date", enrolled=PATIENT_ID)
    if settings.study_end:
        spells = spells.mutate(last_date=_no_later(spells.last_date, settings.study_end))
    covers = [uses[PATIENT_ID] == spells.enrolled, uses.index_date.between(spells.start, spells.last_date)]
    uses = uses.left_join(spells, covers).mutate(history_days=days(_.index_date, _.start))
    if washout is not None:
        uses = uses.mutate(too_early=(_.history_days >= settings.history_days).fill_null(False).ifelse(0, 1))
        in_order = ibis.window(group_by=PATIENT_ID, order_by=["too_early", "index_date"])
        uses = uses.mutate(place=ibis.row_number().over(in_order)).filter(_.place == 0)
    return uses.select(PATIENT_ID, "arm", "other_arm", "index_date", "history_days", "last_date")


def _first_uses(exposures: ibis.Table, arms: int) -> ibis.Table:
    """A day and an arm share one number, so that one grouping finds the first day with its lowest and highest arm."""
    day = days(exposures.date, _EPOCH).cast("int64") * arms
    first = exposures.group_by(PATIENT_ID).agg(
        index_date=_.date.min(), day=day.min(), lowest=(day + exposures.arm).min(), highest=(day - exposures.arm).min()
    )
    return first.select(
        PATIENT_ID, "index_date", arm=(_.lowest - _.day).cast("int32"), other_arm=(_.day - _.highest).cast("int32")
    )


def _new_uses(exposures: ibis.Table, washout_days: int) -> ibis.Table:
    uses = exposures.group_by(PATIENT_ID, "date").agg(
        arm=_.arm.min(), other_arm=_.arm.max(), end=ibis.greatest(_.end.fill_null(_.date), _.date).max()
    )
    uses = uses.mutate(exposed_to=_.end.max().over(ibis.window(group_by=PATIENT_ID, order_by="date", rows=(None, -1))))
    is_new = uses.exposed_to.isnull() | (days(uses.date, uses.exposed_to) > washout_days)
    return uses.filter(is_new).select(PATIENT_ID, "arm", "other_arm", index_date="date")


def in_days(entries: ibis.Table, starts: ibis.Table) -> ibis.Table:
    """The entries of the people in `starts`, with their `day` from time zero."""
    rows = entries.join(starts.select(PATIENT_ID, "index_date").view(), PATIENT_ID)
    return rows.mutate(day=days(_.date, _.index_date))


def last_day_on_treatment(exposures: ibis.Table, starts: ibis.Table, grace_days: int) -> ibis.Table:
    """The grace period after the supply first runs out, or the day on which another arm is started."""
    rows = exposures.join(starts.select(PATIENT_ID, "index_date", own_arm="arm").view(), PATIENT_ID)
    rows = rows.mutate(day=days(_.date, _.index_date), end=days(_.end.fill_null(_.date), _.index_date))
    rows = rows.filter(_.day >= 0)
    own = rows.filter(_.arm == _.own_arm).group_by(PATIENT_ID, "day").agg(end=ibis.greatest(_.end, _.day).max())
    own = own.mutate(
        last=_.end.max().over(ibis.window(group_by=PATIENT_ID, order_by="day", rows=(None, 0))) + grace_days,
        next=_.day.lead().over(ibis.window(group_by=PATIENT_ID, order_by="day")),
    )
    stops = own.filter((_.next > _["last"] + 1).fill_null(True)).select(PATIENT_ID, day=_["last"].cast("int32"))
    switches = rows.filter(_.arm != _.own_arm).select(PATIENT_ID, "day")
    return stops.union(switches).group_by(PATIENT_ID).agg(last_day_treated=_.day.min())


def last_day_at_risk(people: ibis.Table, settings: CohortSettings) -> ibis.Value:
    limits = [days(people.last_date, people.index_date), settings.time_at_risk[1]]
    if settings.follow == "on_treatment":
        limits.append(people.last_day_treated)
    return ibis.least(*limits)


def time_and_event(people: ibis.Table, first_day: ibis.Value) -> tuple[ibis.Value, ibis.Value]:
    """An outcome on the day of death is an event."""
    happened = (first_day <= people.last_day).fill_null(False)
    died = (days(people.death_date, people.index_date) <= people.last_day).fill_null(False)
    event = ibis.cases((happened, EVENT), (died, COMPETING), else_=CENSORED)
    return happened.ifelse(first_day, people.last_day).cast("int64"), event.cast("int64")
