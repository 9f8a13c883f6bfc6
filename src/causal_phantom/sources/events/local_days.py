"""Local dates beside times in UTC, as Synthea writes them. An evening's reading must not fall on the next day."""

import logging

import ibis
from ibis import _

from causal_phantom.core.roles import PATIENT_ID
from causal_phantom.sources.events.engines import Engine

logger = logging.getLogger(__name__)
_UTC = "^[0-9-]{10}[T ][0-9][0-9]:[0-9:.]+ ?(Z|UTC|[+]00(:?00)?)$"
_OFFSETS = sorted(range(-12, 15), key=abs)
_LEAST_FITTING = 0.75


def hours_from_utc(engine: Engine, dated: list[ibis.Table], timed: list[ibis.Table]) -> int:
    """The offset that puts the times around a patient's diagnosis on its day; of equals, the least. 0 if none does."""
    days = ibis.union(*(rows.select(PATIENT_ID, local=_.date) for rows in dated)).distinct()
    times = ibis.union(*(rows.select(PATIENT_ID, "date", hour=_utc_hour(rows.moment)) for rows in timed))
    near = [days.mutate(date=_moved(days.local, n), midnight=ibis.literal(24 * n, "int32")) for n in (-1, 0, 1)]
    pairs = times.filter(_.hour.notnull()).distinct().join(ibis.union(*near), [PATIENT_ID, "date"])
    since_midnight = _.midnight + _.hour
    visits = pairs.group_by(PATIENT_ID, "local").agg(earliest=since_midnight.min(), latest=since_midnight.max())
    seen = engine.frame(visits.group_by("earliest", "latest").agg(visits=_.count()))
    fitting = {
        hours: seen["visits"][(seen["earliest"] + hours >= 0) & (seen["latest"] + hours < 24)].sum()
        for hours in _OFFSETS
    }
    hours, advice = max(fitting, key=fitting.__getitem__), "Set events.time_zone to name the zone."
    # Readings taken for days before a diagnosis favour a large offset, but no offset puts them all on one day.
    if fitting[hours] < _LEAST_FITTING * seen["visits"].sum():
        logger.warning("Times in UTC count on the day that is written, but diagnoses have local dates. %s", advice)
        return 0
    if hours:
        logger.info("Times in UTC are moved by %+d hours, to fit the local dates of the diagnoses. %s", hours, advice)
    return hours


def on_local_days(rows: ibis.Table, hours: int) -> ibis.Table:
    if not hours:
        return rows
    hour, day = _utc_hour(rows.moment) + hours, rows.date
    return rows.mutate(date=ibis.cases((hour < 0, _moved(day, -1)), (hour >= 24, _moved(day, 1)), else_=day))


def _moved(date: ibis.Value, days: int) -> ibis.Value:
    return (date + ibis.interval(days=days)).cast("date")


def _utc_hour(moment: ibis.Value) -> ibis.Value:
    """Missing for anything but a time in UTC."""
    if moment.type().is_string():
        return moment.re_search(_UTC).ifelse(moment.substr(11, 2), None).cast("int32")
    if moment.type().is_timestamp() and moment.type().timezone:
        return moment.hour().cast("int32")
    return ibis.null("int32")
