"""The event model made orderly: one row for each patient, spells that do not touch, and events as concepts."""

from collections.abc import Collection
from typing import NamedTuple

import ibis
import pandas as pd
from ibis import _

from causal_phantom.cohort.matching import Codebook
from causal_phantom.cohort.results import RULES, Fault, read_results, with_rules
from causal_phantom.cohort.settings import Protocol
from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import PATIENT_ID
from causal_phantom.sources.events.engines import Engine
from causal_phantom.sources.events.model import Events, Stream

NEVER = ibis.date("9999-12-31")
SECOND_INGREDIENT = -1
"""The concept for the other half of a pill whose name shows two ingredients."""
DAY = (PATIENT_ID, "concept", "date")


class Matched(NamedTuple):
    """The events of one stream that belong to a code set, once for each set."""

    codebook: Codebook
    matches: pd.DataFrame
    rows: ibis.Table
    """patient_id, date, moment, `key` and `concept`; `first` marks one row for each event. Labs have results too."""

    @property
    def stream(self) -> Stream:
        return self.codebook.stream

    @property
    def matched_rows(self) -> int:
        return int(self.codebook.keys["rows"][self.matches.index.unique()].sum())


class Records(NamedTuple):
    events: Events
    patients: ibis.Table
    """One row each."""
    spells: ibis.Table
    """patient_id, start and end."""
    matched: dict[str, list[Matched]]
    """By kind: diagnoses, fills and labs."""
    crowded: ibis.Table
    """One row for each day with several results of a kind: their mean, `rows`, and `results` without repeats."""
    daily: ibis.Table
    """One row for each patient, measurement and day."""

    def concepts(self, kind: str) -> ibis.Table:
        return ibis.union(*(part.rows.select(*DAY) for part in self.matched[kind]), distinct=False)


def known_patients(events: Events, opted_out: Collection[object]) -> ibis.Table:
    """One row each, without those who opted out."""
    engine, patients = events.engine, events.engine.keep(events.patients.distinct())
    counts = engine.totals(patients, {"rows": patients.count(), "people": patients[PATIENT_ID].nunique()})
    if counts["rows"] != counts["people"]:
        raise InputError("The table of patients has conflicting rows for one patient, or a row without an id.")
    if opted_out:
        listed = engine.inline(pd.DataFrame({"listed": list(opted_out)}), {"listed": patients[PATIENT_ID].type()})
        patients = patients.anti_join(listed, patients[PATIENT_ID] == listed.listed)
    return patients


def tidy(events: Events, protocol: Protocol, opted_out: Collection[object]) -> Records:
    if not events.labs:
        raise InputError("The source has no table of labs with a code or a name. Check the mapping.")
    engine, patients = events.engine, known_patients(events, opted_out)
    matched = {
        "diagnoses": [_diagnoses(events, stream, protocol) for stream in events.diagnoses],
        "fills": [_fills(events, stream, protocol) for stream in events.fills],
        "labs": [_labs(events, stream, protocol) for stream in events.labs],
    }
    crowded, daily = _by_day(engine, matched["labs"])
    spells = engine.keep(_spells(events, protocol.settings.enrolment_gap_days))
    return Records(events, patients, spells, matched, crowded, daily)


def _joined(engine: Engine, codebook: Codebook, matches: pd.DataFrame, more: dict[str, str]) -> ibis.Table:
    rows, keys = codebook.stream.rows, codebook.stream.keys
    schema = {key: rows[key].type() for key in keys} | {"key": "int32", "concept": "int16", "first": "bool"} | more
    lookup = engine.inline(matches.assign(key=matches.index, first=~matches.index.duplicated()), schema)
    return rows.join(lookup, keys).drop(*keys)


def _diagnoses(events: Events, stream: Stream, protocol: Protocol) -> Matched:
    codebook = Codebook(events, stream, diagnoses=True)
    matches = codebook.matches(protocol.diagnoses, protocol.not_diagnoses)
    return Matched(codebook, matches, _joined(events.engine, codebook, matches, {}))


def _fills(events: Events, stream: Stream, protocol: Protocol) -> Matched:
    codebook = Codebook(events, stream)
    matches = codebook.drug_matches(protocol.drugs, protocol.not_drugs)
    # RxNorm sets a spaced slash between ingredients, which shows a second one even if the protocol does not list it.
    two = codebook.names[matches.index].str.contains(r"(?:mg|[a-z]{4})(?:/[a-z]+)? / [a-z]{4}").to_numpy(bool)
    matches = pd.concat([matches, matches[two & ~matches.index.duplicated()].assign(concept=SECOND_INGREDIENT)])
    return Matched(codebook, matches, _joined(events.engine, codebook, matches, {}))


def _labs(events: Events, stream: Stream, protocol: Protocol) -> Matched:
    codebook = Codebook(events, stream)
    matches = with_rules(codebook.matches(protocol.measurements), codebook, list(protocol.measurements.values()))
    rows = _joined(
        events.engine, codebook, matches.assign(bit=2 ** (matches["concept"] % 40)), RULES | {"bit": "int64"}
    )
    return Matched(codebook, matches, rows.select(*DAY, "moment", "first", "bit", **read_results(rows)))


@ibis.udf.agg.builtin
def bit_or(bits: int) -> int:  # type: ignore[empty-body]
    """All three engines have it, but Ibis does not know that of Spark."""


def _by_day(engine: Engine, labs: list[Matched]) -> tuple[ibis.Table, ibis.Table]:
    """Several results on a day count as their mean, and a repeated row once. Most days have one, and skip both."""
    usable = ibis.union(
        *(
            part.rows.filter(_.fault == Fault.NONE.value, _.date.notnull()).select(
                *DAY, "value", "bit", moment=_.moment.cast("string")
            )
            for part in labs
        ),
        distinct=False,
    )
    # Distinct bits add up to their union. A whole panel is one group here, which is far cheaper than one for each test.
    visits = usable.group_by(PATIENT_ID, "date").agg(clash=bit_or(usable.bit) != usable.bit.sum())
    visits = engine.keep(visits.filter(_.clash).drop("clash")).view()
    suspects = engine.keep(usable.semi_join(visits, [PATIENT_ID, "date"]))
    days = engine.keep(suspects.group_by(*DAY).agg(rows=_.count()).filter(_["rows"] > 1)).view()
    several = suspects.join(days, DAY).distinct()
    crowded = engine.keep(several.group_by(*DAY, "rows").agg(value=_.value.mean(), results=_.count()))
    alone = usable.anti_join(days, DAY)
    return crowded, alone.select(*DAY, "value").union(crowded.select(*DAY, "value"))


def _spells(events: Events, gap_days: int) -> ibis.Table:
    """Spells that overlap, or are at most `gap_days` apart, are one. Without any, enrolment starts with the record."""
    if events.enrolment is None:
        streams = (*events.diagnoses, *events.fills, *events.labs, *events.procedures)
        dates = ibis.union(*(stream.rows.select(PATIENT_ID, "date") for stream in streams), distinct=False)
        return dates.group_by(PATIENT_ID).agg(start=_.date.min()).mutate(end=NEVER)
    ends = events.enrolment.end.fill_null(NEVER) if "end" in events.enrolment.columns else NEVER
    spells = events.enrolment.select(PATIENT_ID, "start", end=ends).filter(_.start <= _.end)
    spells = spells.group_by(PATIENT_ID, "start").agg(end=_.end.max())
    earlier = ibis.window(group_by=PATIENT_ID, order_by="start", rows=(None, -1))
    spells = spells.mutate(covered_to=_.end.max().over(earlier))
    is_new = (_.start.delta(_.covered_to, unit="day") > gap_days + 1).fill_null(True)
    so_far = ibis.window(group_by=PATIENT_ID, order_by="start", rows=(None, 0))
    spells = spells.mutate(since=is_new.ifelse(_.start, None).max().over(so_far))
    return spells.group_by(PATIENT_ID, start=_.since).agg(end=_.end.max())
