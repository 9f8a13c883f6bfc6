"""The data-quality table: each kind of mess, how often it occurs, and what is done about it."""

import ibis
import pandas as pd
from ibis import _

from causal_phantom.cohort.enrolment import within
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


def assess(records: Records, protocol: Protocol | None = None) -> list[Finding]:
    """Past the counts of unused codes, only events that are in a code set are looked at. Labs need the `protocol`."""
    counts = {"patients": _patients(records)}
    if records.events.enrolment is not None:
        counts["enrolment"] = _enrolment(records, records.events.enrolment)
    for kind, parts in records.matched.items():
        found = [_codes(part) | _rows(records, part, kind == "labs") for part in parts]
        found += [_lab_days(records)] if kind == "labs" else [_days(records, part) for part in parts]
        counts[kind] = pd.DataFrame(found).sum().astype(int).to_dict()
        matched = sum(part.matched_rows for part in parts)
        if matched >= MIN_PEOPLE and counts[kind][_UNKNOWN] == matched:
            raise InputError(
                f"None of the {matched:,} {kind} that matter has the id of a known patient. Check the mapping."
            )
    if protocol:
        _refuse_unusable_readings(counts["labs"], protocol)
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


def _codes(part: Matched) -> dict[str, int]:
    rows = part.codebook.keys["rows"]
    counts = {"In no code set of this cohort": int(rows.drop(part.matches.index).sum())}
    if "concept_id" in part.stream.keys:
        counts["Without a standard concept"] = int(rows[part.codebook.unmapped].sum())
    return counts


def _rows(records: Records, part: Matched, is_labs: bool) -> dict[str, int]:
    """What a row shows by itself. For labs also, under each fault's own name, the faults of the outcome's readings."""
    rows = part.rows
    flags = {"Time with a zone": rows["first"] & _has_zone(rows.moment)}
    if is_labs:
        flags["Two results in one, such as 120/80"] = rows["first"] & rows.paired
        flags["Another unit"] = rows.converted
    # Most rows have nothing to report, and are dropped before anything is counted.
    noted = ibis.or_(*flags.values(), *([rows.fault != Fault.NONE.value] if is_labs else []))
    if is_labs:
        flags["ambiguous"] = rows.fault == Fault.AMBIGUOUS.value
        for name, fault in _FAULTS.items():
            flags[name] = rows.fault == fault.value
            flags[fault.name] = flags[name] & (rows.concept == 0)
    rows = rows.select(noted=noted, **{f"flag_{place}": flag for place, flag in enumerate(flags.values())})
    rows = rows.filter(_.noted)
    metrics = {name: rows.count(where=rows[f"flag_{place}"]) for place, name in enumerate(flags)}
    readings = int(part.matches["rows"][part.matches["concept"] == 0].sum())
    return records.events.engine.totals(rows, metrics) | ({"readings": readings} if is_labs else {})


def _days(records: Records, part: Matched) -> dict[str, int]:
    """Repeats, and what is wrong with the patient or the date."""
    engine = records.events.engine
    once = part.rows.filter(_["first"]).group_by(PATIENT_ID, "date", "moment", "key").agg(events=_.count())
    once = within(once.select(PATIENT_ID, "date", "events"), records.spells, "last_date", "observed")
    odd = engine.keep(once.filter((_.events > 1) | ~_.observed))
    return engine.totals(odd, {"Repeated rows": (odd.events - 1).sum()}) | _why(records, odd.filter(~_.observed))


def _lab_days(records: Records) -> dict[str, int]:
    assert records.labs is not None
    crowded = records.labs.crowded
    several = {
        "Repeated rows": (crowded["rows"] - crowded.results).sum(),
        "Several results on one day": crowded.results.sum(where=crowded.results > 1),
    }
    return records.events.engine.totals(crowded, several) | _why(records, records.labs.unobserved)


def _why(records: Records, unobserved: ibis.Table) -> dict[str, int]:
    """`unobserved` has a number of `events` for each patient and date."""
    days, people = within(unobserved, records.spells, "end", "enrolled"), records.patients
    people = people.select("death_date", known=PATIENT_ID)
    days = days.left_join(people, days[PATIENT_ID] == people.known).select(
        "date", "events", "enrolled", *people.columns
    )
    reasons = {
        "No date": days.date.isnull(),
        _UNKNOWN: days.known.isnull(),
        "After death": days.date > days.death_date,
        "Outside enrolment": days.known.notnull() & days.date.notnull() & ~days.enrolled,
    }
    return records.events.engine.totals(days, {name: days.events.sum(where=why) for name, why in reasons.items()})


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
    total = counts["readings"] - counts[Fault.NO_NUMBER.name]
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
