"""Lab results by day. Labs are most of the events, so one grouping finds every day that needs a second look."""

from typing import NamedTuple

import ibis
from ibis import _

from causal_phantom.cohort.enrolment import within
from causal_phantom.cohort.results import Fault
from causal_phantom.core.roles import PATIENT_ID
from causal_phantom.sources.events.engines import Engine

DAY = (PATIENT_ID, "concept", "date")


class LabDays(NamedTuple):
    daily: ibis.Table
    """One row for each patient, measurement and day."""
    crowded: ibis.Table
    """One row for each day with several results of a kind: their mean, `rows`, and `results` without repeats."""
    unobserved: ibis.Table
    """patient_id, date and the number of `events`, for each day on which the patient was not observed."""


@ibis.udf.agg.builtin
def bit_or(bits: int) -> int:  # type: ignore[empty-body]
    """All three engines have it, but Ibis does not know that of Spark."""


def by_day(engine: Engine, labs: list[ibis.Table], spells: ibis.Table) -> LabDays:
    """Several results on a day count as their mean, and a repeated row once. Most days have one, and skip both."""
    columns = (*DAY, "value", "fault", "first", "bit")
    results = ibis.union(*(rows.select(*columns, moment=_.moment.cast("string")) for rows in labs), distinct=False)
    # Distinct bits add up to their union. A whole panel is one group here, which is far cheaper than one for each test.
    visits = results.group_by(PATIENT_ID, "date").agg(
        clash=bit_or(results.bit) != results.bit.sum(), events=_["first"].ifelse(1, None).count()
    )
    odd = engine.keep(within(visits, spells, "last_date", "observed").filter(_.clash | ~_.observed))

    usable = results.filter(_.fault == Fault.NONE.value, _.date.notnull()).select(*DAY, "value", "moment")
    suspects = engine.keep(usable.semi_join(odd.filter(_.clash).view(), [PATIENT_ID, "date"]))
    days = engine.keep(suspects.group_by(*DAY).agg(rows=_.count()).filter(_["rows"] > 1)).view()
    several = suspects.join(days, DAY).distinct()
    crowded = engine.keep(several.group_by(*DAY, "rows").agg(value=_.value.mean(), results=_.count()))
    daily = usable.anti_join(days, DAY).select(*DAY, "value").union(crowded.select(*DAY, "value"))
    return LabDays(daily, crowded, odd.filter(~_.observed).select(PATIENT_ID, "date", "events"))
