"""When each patient is observed: spells of enrolment that do not touch, up to death."""

import ibis
from ibis import _

from causal_phantom.core.roles import PATIENT_ID
from causal_phantom.sources.events.model import Events

NEVER = ibis.date("9999-12-31")


def observed_spells(events: Events, patients: ibis.Table, gap_days: int) -> ibis.Table:
    """patient_id, start, end and `last_date`: the end or an earlier death, and empty for anyone not in `patients`."""
    deaths = patients.select(known=PATIENT_ID, died=_.death_date.fill_null(NEVER))
    spells = joined_spells(events, gap_days)
    spells = spells.left_join(deaths, spells[PATIENT_ID] == deaths.known)
    last_date = ibis.cases((_.end <= _.died, _.end), else_=_.died)
    return events.engine.keep(spells.select(PATIENT_ID, "start", "end", last_date=last_date))


def joined_spells(events: Events, gap_days: int) -> ibis.Table:
    """Spells that overlap, or are at most `gap_days` apart, are one. Without any, enrolment starts with the record."""
    if events.enrolment is None:
        streams = (*events.diagnoses, *events.fills, *events.labs, *events.procedures)
        dates = ibis.union(*(stream.rows.select(PATIENT_ID, "date") for stream in streams), distinct=False)
        return dates.group_by(PATIENT_ID).agg(start=_.date.min()).mutate(end=NEVER)
    ends = events.enrolment.end.fill_null(NEVER) if "end" in events.enrolment.columns else NEVER
    spells = events.enrolment.select(PATIENT_ID, "start", end=ends).filter(_.start <= _.end)
    if not events.engine.totals(spells, {"further": spells.count() - spells[PATIENT_ID].nunique()})["further"]:
        return spells  # one each, so nothing needs sorting
    spells = spells.group_by(PATIENT_ID, "start").agg(end=_.end.max())
    earlier = ibis.window(group_by=PATIENT_ID, order_by="start", rows=(None, -1))
    spells = spells.mutate(covered_to=_.end.max().over(earlier))
    is_new = (_.start.delta(_.covered_to, unit="day") > gap_days + 1).fill_null(True)
    so_far = ibis.window(group_by=PATIENT_ID, order_by="start", rows=(None, 0))
    spells = spells.mutate(since=is_new.ifelse(_.start, None).max().over(so_far))
    return spells.group_by(PATIENT_ID, start=_.since).agg(end=_.end.max())


def within(rows: ibis.Table, spells: ibis.Table, until: str, name: str) -> ibis.Table:
    """The rows with a flag `name`: whether their date lies between the start of a spell and its column `until`."""
    spells = spells.select(spell_of=PATIENT_ID, spell_from="start", spell_to=until)
    covers = [rows[PATIENT_ID] == spells.spell_of, rows.date >= spells.spell_from, rows.date <= spells.spell_to]
    return rows.left_join(spells, covers).select(*rows.columns, **{name: _.spell_from.notnull()})
