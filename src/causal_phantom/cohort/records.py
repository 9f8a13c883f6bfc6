"""The event model made orderly: one row for each patient, spells that do not touch, and events as concepts."""

from collections.abc import Collection
from typing import NamedTuple

import ibis
import pandas as pd

from causal_phantom.cohort.enrolment import observed_spells
from causal_phantom.cohort.lab_days import DAY, LabDays, by_day
from causal_phantom.cohort.matching import Codebook
from causal_phantom.cohort.results import RULES, read_results, with_rules
from causal_phantom.cohort.settings import Protocol
from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import PATIENT_ID
from causal_phantom.sources.events.engines import Engine
from causal_phantom.sources.events.model import Events, Stream

SECOND_INGREDIENT = -1
"""The concept for the other half of a pill whose name shows two ingredients."""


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
    """patient_id, start, end and the last_date observed."""
    matched: dict[str, list[Matched]]
    """By kind: diagnoses, fills and labs."""
    labs: LabDays | None = None

    @property
    def daily(self) -> ibis.Table:
        assert self.labs is not None
        return self.labs.daily

    def concepts(self, kind: str) -> ibis.Table:
        return ibis.union(*(part.rows.select(*DAY) for part in self.matched[kind]), distinct=False)


def known_patients(events: Events, opted_out: Collection[object]) -> ibis.Table:
    """One row each, without those who opted out."""
    engine, patients = events.engine, events.engine.keep(events.patients)
    counts = engine.totals(patients, {"rows": patients.count(), "people": patients[PATIENT_ID].nunique()})
    if counts["rows"] != counts["people"]:
        patients = engine.keep(patients.distinct())
        if engine.totals(patients, {"rows": patients.count()})["rows"] != counts["people"]:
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
    spells = observed_spells(events, patients, protocol.settings.enrolment_gap_days)
    return Records(events, patients, spells, matched, by_day(engine, [part.rows for part in matched["labs"]], spells))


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
