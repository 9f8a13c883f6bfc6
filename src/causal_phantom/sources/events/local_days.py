"""Local dates beside times in UTC, as Synthea writes them. An evening's reading must not fall on the next day."""

import logging

import ibis
from ibis import _

from causal_phantom.core.roles import PATIENT_ID
from causal_phantom.sources.events.engines import Engine

logger = logging.getLogger(__name__)
_UTC = "^[0-9-]{10}[T ][0-9][0-9]:[0-9:.]+ ?(Z|UTC|[+]00(:?00)?)$"
_OFFSETS = sorted(range(-12, 15), key=abs)


def hours_from_utc(engine: Engine, dated: list[ibis.Table], timed: list[ibis.Table]) -> int:
    """The offset that puts most timed events on a day with a dated event of the same patient; of equals, the least."""
    days = ibis.union(*(rows.select(PATIENT_ID, local=_.date) for rows in dated)).distinct()
    times = ibis.union(*(rows.select(PATIENT_ID, "date", hour=_utc_hour(rows.moment)) for rows in timed))
    near = [
        days.select(PATIENT_ID, date=_moved(days.local, -apart), apart=ibis.literal(apart, "int32"))
        for apart in (-1, 0, 1)
    ]
    pairs = times.filter(_.hour.notnull()).distinct().join(ibis.union(*near), [PATIENT_ID, "date"])
    seen = engine.frame(pairs.group_by("apart", "hour").agg(pairs=_.count()))
    hours = max(_OFFSETS, key=lambda offset: seen["pairs"][(seen["hour"] + offset) // 24 == seen["apart"]].sum())
    if hours:
        logger.info(
            "Times in UTC are moved by %+d hours, which best fits the local dates of the diagnoses. "
            "Set events.time_zone to name the zone.",
            hours,
        )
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
