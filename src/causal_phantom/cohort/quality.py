"""The data-quality table: each kind of mess, how often it occurs, and what is done about it."""

import ibis
import pandas as pd
from ibis import _

from causal_phantom.cohort.records import Matched, Records
from causal_phantom.cohort.results import Fault
from causal_phantom.cohort.settings import Protocol
from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import PATIENT_ID
from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.core.study import Finding
from causal_phantom.sources.events.dates import OFFSET

_UNKNOWN = "Of no known patient, or of one who opted out"
_LEFT_OUT = "Left out"
_HANDLING = {
    "Repeated rows": "Counted once",
    "No date of birth": "Left out by the age criterion",
    "Spells that overlap or adjoin another": "Joined",
    "Spells without a start, or that end before it": _LEFT_OUT,
    "In no code set of this cohort": "Not used",
    "Without a standard concept": "Matched by source code or name",
    "No date": _LEFT_OUT,
    _UNKNOWN: _LEFT_OUT,
    "After death": _LEFT_OUT,
    "Outside enrolment": "Counts as history, but never as time zero, treatment or follow-up",
    "Time with a zone": "Put on the day of events.time_zone, or else on the day that is written",
    "Two results in one, such as 120/80": "Split",
    "No number": _LEFT_OUT,
    "Another unit": "Converted",
    "Unknown unit": _LEFT_OUT,
    "Impossible value": _LEFT_OUT,
    "Several results on one day": "Averaged",
}
_FAULTS = {"No number": Fault.NO_NUMBER, "Unknown unit": Fault.UNKNOWN_UNIT, "Impossible value": Fault.IMPOSSIBLE}
_SHOWN_CODES = 5


def assess(records: Records, protocol: Protocol) -> list[Finding]:
    """Past the counts of unused codes, only events that are in a code set are looked at."""
    engine, events = records.events.engine, records.events
    counts = {"patients": _patients(records)}
    if events.enrolment is not None:
        counts["enrolment"] = _enrolment(records, events.enrolment)
    for kind, parts in records.matched.items():
        found = pd.DataFrame([_events(records, part, kind == "labs") for part in parts]).sum()
        counts[kind] = found.astype(int).to_dict()
        matched = sum(part.matched_rows for part in parts)
        if matched >= MIN_PEOPLE and counts[kind][_UNKNOWN] == matched:
            raise InputError(
                f"None of the {matched:,} {kind} that matter has the id of a known patient. Check the mapping."
            )
    _refuse_unusable_readings(counts["labs"], protocol)
    crowded = records.crowded
    several = {"Repeated rows": crowded["rows"] - crowded.results, "Several results on one day": crowded.results}
    counts["labs"] |= engine.totals(
        crowded,
        {name: rows.sum(where=(crowded.results > 1) | (name == "Repeated rows")) for name, rows in several.items()},
    )
    return [
        Finding(table, problem, found[problem], handling)
        for table, found in counts.items()
        for problem, handling in _HANDLING.items()
        if problem in found
    ]


def _patients(records: Records) -> dict[str, int]:
    table = records.events.patients
    metrics = {
        "Repeated rows": table.count() - table[PATIENT_ID].nunique(),
        "No date of birth": table.born.isnull().sum(),
    }
    return records.events.engine.totals(table, metrics)


def _enrolment(records: Records, spells: ibis.Table) -> dict[str, int]:
    engine = records.events.engine
    broken = spells.start.isnull() | (
        (spells.start > spells.end).fill_null(False) if "end" in spells.columns else False
    )
    counts = engine.totals(spells, {"all": spells.count(), "broken": broken.sum()})
    kept = engine.totals(records.spells, {"all": records.spells.count()})["all"]
    return {
        "Spells that overlap or adjoin another": counts["all"] - counts["broken"] - kept,
        "Spells without a start, or that end before it": counts["broken"],
    }


def _events(records: Records, part: Matched, is_labs: bool) -> dict[str, int]:
    engine, codebook = records.events.engine, part.codebook
    counts = {"In no code set of this cohort": int(codebook.keys["rows"].drop(part.matches.index).sum())}
    if "concept_id" in part.stream.keys:
        counts["Without a standard concept"] = int(codebook.keys["rows"][codebook.unmapped].sum())

    rows = _beside_spells(records, part)
    enrolled = rows.date.between(rows.start, rows.end).fill_null(False)
    flags = {
        "No date": rows.date.isnull(),
        _UNKNOWN: rows.known.isnull(),
        "After death": rows.date > rows.death_date,
        "Outside enrolment": rows.known.notnull() & rows.date.notnull() & ~enrolled,
        "Time with a zone": _has_zone(rows.moment),
    }
    if is_labs:
        flags["Two results in one, such as 120/80"] = rows.paired
    metrics = {name: rows.count(where=rows["first"] & flag) for name, flag in flags.items()}
    if not is_labs:
        once = part.rows.filter(_["first"]).group_by(PATIENT_ID, "moment", "key").agg(rows=_.count())
        return counts | engine.totals(rows, metrics) | engine.totals(once, {"Repeated rows": (once["rows"] - 1).sum()})
    return counts | engine.totals(rows, metrics | _result_counts(rows))


def _beside_spells(records: Records, part: Matched) -> ibis.Table:
    """Each event with its patient's death and one spell: the last begun by then, or else the first."""
    people = records.patients.select(PATIENT_ID, "death_date").left_join(records.spells, PATIENT_ID)
    people = people.select("death_date", "start", "end", known=people[PATIENT_ID])
    in_order = ibis.window(group_by="known", order_by="start")
    people = people.mutate(is_first=_.start.lag().over(in_order).isnull(), next_start=_.start.lead().over(in_order))
    rows = part.rows.left_join(people, part.rows[PATIENT_ID] == people.known)
    begun, superseded = (rows.date >= rows.start).fill_null(False), (rows.date >= rows.next_start).fill_null(False)
    return rows.filter((rows.is_first.fill_null(True) | begun) & ~superseded)


def _result_counts(rows: ibis.Table) -> dict[str, ibis.Value]:
    """The faults of all lab results, then, under each fault's own name, those of the outcome's readings."""
    counts = {"Another unit": rows.count(where=rows.converted)}
    counts |= {name: rows.count(where=rows.fault == fault.value) for name, fault in _FAULTS.items()}
    counts["ambiguous"] = rows.count(where=rows.fault == Fault.AMBIGUOUS.value)
    for fault in (Fault.NONE, *_FAULTS.values()):
        counts[fault.name] = rows.count(where=(rows.concept == 0) & (rows.fault == fault.value))
    return counts


def _has_zone(moment: ibis.Value) -> ibis.Value:
    if moment.type().is_string():
        return moment.re_search(OFFSET)
    return moment.notnull() & bool(moment.type().is_timestamp() and moment.type().timezone)


def _refuse_unusable_readings(counts: dict[str, int], protocol: Protocol) -> None:
    """Where most readings are wrong, the rest cannot be trusted either."""
    if counts["ambiguous"]:
        raise InputError(
            f"In {counts['ambiguous']:,} lab results, such as 1,234, the comma could mark decimals or thousands. Save "
            "numbers without thousands separators and with a decimal point."
        )
    name = protocol.reading
    low, high = protocol.measurements[name].possible
    causes = {
        Fault.IMPOSSIBLE: f"are impossible: outside {low:g} to {high:g} (codes.measurements.{name}.possible)",
        Fault.UNKNOWN_UNIT: f"are in a unit that codes.measurements.{name}.units does not list",
    }
    total = sum(counts[fault.name] for fault in (Fault.NONE, *causes))
    for fault, cause in causes.items():
        if counts[fault.name] > total / 2:
            raise InputError(f"{counts[fault.name]:,} of the {total:,} values of {name} {cause}. No cohort was built.")
    if not total and counts[Fault.NO_NUMBER.name]:
        raise InputError(
            f"None of the {counts[Fault.NO_NUMBER.name]:,} results for {name} is a number. Check the mapping."
        )


def commonest_unmatched(records: Records) -> str:
    """Only codes of many people are named, since a column that is mapped by mistake could hold anything."""
    engine, lines = records.events.engine, []
    for kind, parts in records.matched.items():
        shown: dict[str, int] = {}
        for part in parts:
            rows, keys, codebook = part.stream.rows, part.stream.keys, part.codebook
            unmatched = codebook.keys.drop(part.matches.index).nlargest(10 * _SHOWN_CODES, "rows")
            schema = {key: rows[key].type() for key in keys} | {"key": "int32"}
            listed = engine.inline(unmatched.assign(key=unmatched.index), schema)
            people = engine.frame(rows.join(listed, keys).group_by("key").agg(people=_[PATIENT_ID].nunique()))
            common = unmatched[unmatched.index.isin(people["key"][people["people"] >= MIN_PEOPLE])]
            for key, count in common["rows"].items():
                shown[codebook.titles[key]] = shown.get(codebook.titles[key], 0) + count
        matched = sum(part.matched_rows for part in parts)
        commonest = sorted(shown, key=lambda code: -shown[code])[:_SHOWN_CODES]
        named = ", ".join(f"{code} ({shown[code]:,} rows)" for code in commonest)
        lines.append(f"  {kind} ({matched:,} rows matched): {named or f'none that {MIN_PEOPLE} people share'}")
    return "\n".join(["The commonest codes that match no code set:", *lines])
