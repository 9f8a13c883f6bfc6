"""The one event model that every mapping is read into."""

from typing import NamedTuple

import ibis
from ibis import _

from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import PATIENT_ID
from causal_phantom.sources.events.dates import with_day
from causal_phantom.sources.events.engines import Engine
from causal_phantom.sources.events.local_days import hours_from_utc, on_local_days
from causal_phantom.sources.events.mappings import Coded, Part, SourceMapping, present, spellings
from causal_phantom.sources.events.vocabulary import ANCESTOR_COLUMNS, CONCEPT_COLUMNS, Vocabulary, as_text

KEYS = ("code", "name", "system_column", "concept_id", "source_concept_id", "unit", "unit_concept_id")
WHOLE_NUMBER = (r"^(\d+)\.0+$", r"\1")
"""A pattern and its replacement. An export that met a gap writes the id or code 17 as 17.0, which matches nothing."""
_DATES = ("date", "start", "end", "birth_date", "death_date")
_BIRTH = ("birth_date", "birth_year", "birth_month", "birth_day", "age", "age_year")


class Stream(NamedTuple):
    """Many rows for each patient, in no order, from one source table."""

    name: str
    rows: ibis.Table
    """patient_id, date, `moment` (the date as the source has it), some of KEYS and, for labs, value and text."""
    part: Coded

    @property
    def keys(self) -> list[str]:
        return [key for key in KEYS if key in self.rows.columns]


class Events(NamedTuple):
    engine: Engine
    mapping: SourceMapping
    patients: ibis.Table
    """patient_id, `born` as the number YYYYMMDD, death_date, and traits. Rows may repeat."""
    enrolment: ibis.Table | None
    """patient_id, start and end. Spells may overlap."""
    diagnoses: list[Stream]
    fills: list[Stream]
    labs: list[Stream]
    areas: ibis.Table | None
    vocabulary: Vocabulary
    procedures: list[Stream]
    cohorts: ibis.Table | None
    """cohort_id, patient_id, start and perhaps end."""
    merge_spellings: bool = True
    """Whether a trait's spellings become the commonest of them."""


def day_number(date: ibis.Value) -> ibis.Value:
    """YYYYMMDD, so that a difference divided by 10,000 is an age."""
    return date.year().cast("int32") * 10_000 + date.month().cast("int32") * 100 + date.day()


def open_events(engine: Engine, mapping: SourceMapping, zone: str | None = None) -> Events:
    # Every table and column is looked for before the first query, so that a mistake shows at once.
    opened = {id(part): _open(engine, part) for part in mapping.parts()}
    vocabulary = Vocabulary(
        engine,
        _with_columns(engine.vocabulary, mapping.concept, CONCEPT_COLUMNS),
        _with_columns(engine.vocabulary, mapping.concept_ancestor, ANCESTOR_COLUMNS),
    )
    if engine.vocabulary is not engine and vocabulary.concept is None and vocabulary.ancestor is None:
        raise InputError("events.vocabulary_namespace has neither the table 'concept' nor 'concept_ancestor'.")
    keyed = [table for table in opened.values() if table is not None and PATIENT_ID in table.columns]
    numbered = all(table[PATIENT_ID].type().is_numeric() for table in keyed)

    def typed(part: Part | None) -> ibis.Table | None:
        table = opened.get(id(part))
        if part is None or table is None:
            return None
        if PATIENT_ID in table.columns:
            key = table[PATIENT_ID]
            table = table.mutate(**{PATIENT_ID: key.cast("int64") if numbered else as_text(key)})
        if isinstance(part, Coded):
            table = table.mutate(moment=_.date)
        for field in _DATES:
            if field in table.columns and field in part.fields():
                label = f"{spellings(part.table)[0]}.{spellings(part.fields()[field])[0]}"
                table = with_day(engine, table, field, label, None if field == "birth_date" else zone)
        return table

    def streams(kind: str) -> list[Stream]:
        parts = getattr(mapping, kind)
        found = [
            Stream(spellings(part.table)[0], _keyed(rows), part) for part in parts if (rows := typed(part)) is not None
        ]
        if (not found and kind in ("diagnoses", "fills")) or not all(stream.keys for stream in found):
            raise InputError(f"The source has no table of {kind} with a code or a name. Check the mapping.")
        return found

    patients = typed(mapping.patients)
    if patients is None:
        raise InputError(f"The source has no table '{spellings(mapping.patients.table)[0]}'.")
    patients = _with_birth_and_death(patients, typed(mapping.deaths))
    areas = typed(mapping.areas) if "zip" in patients.columns else None
    diagnoses, *timed = map(streams, ("diagnoses", "fills", "labs", "procedures"))
    if mapping.local_diagnosis_dates and not zone:
        hours = hours_from_utc(
            engine, [part.rows for part in diagnoses], [part.rows for kind in timed for part in kind]
        )
        timed = [[part._replace(rows=on_local_days(part.rows, hours)) for part in kind] for kind in timed]
    (fills, labs, procedures), enrolment, cohorts = timed, typed(mapping.enrolment), typed(mapping.cohorts)
    return Events(engine, mapping, patients, enrolment, diagnoses, fills, labs, areas, vocabulary, procedures, cohorts)


def _with_columns(engine: Engine, table: str | None, columns: tuple[str, ...]) -> ibis.Table | None:
    name = present(table, engine.tables, "The source has no table")
    if name is None:
        return None
    found = engine.table(name)
    return found.select(*(present(column, found.columns, f"The table '{name}' has no column") for column in columns))


def _open(engine: Engine, part: Part) -> ibis.Table | None:
    """The part's rows, under the event model's names."""
    name = present(part.table, engine.tables, "The source has no table")
    if name is None:
        return None
    table, lacks = engine.table(name), f"The table '{name}' has no column"
    for other, shared in part.join.items():
        if joined := present(other, engine.tables, "The source has no table"):
            more = engine.table(joined)
            key = present(shared, table.columns, lacks)
            if key and present(shared, more.columns, f"The table '{joined}' has no column"):
                new = [column for column in more.columns if column in part.columns() - set(table.columns)]
                more = more.select(*new, joined_on=as_text(more[key])).distinct()
                table = table.left_join(more, as_text(table[key]) == more.joined_on).drop("joined_on")
    for column, values in part.where.items():
        if found := present(column, table.columns, lacks):
            table = table.filter(as_text(table[found]).lower().isin([value.lower() for value in values]))
    columns = {field: found for field, spec in part.fields().items() if (found := present(spec, table.columns, lacks))}
    if part.takes_the_rest:
        columns |= {column: column for column in table.columns if column not in {*columns, *columns.values()}}
    return table.select(**{field: table[column] for field, column in columns.items()})


def _keyed(rows: ibis.Table) -> ibis.Table:
    """Keys without gaps, so that they can be joined on. Whole numbers stay numbers, which join faster."""

    def whole(column: ibis.Value) -> ibis.Value:
        if column.type().is_integer():
            return column.cast("int64").fill_null(0)
        fractional = column.type().is_numeric() and not column.get_name().endswith("concept_id")
        text = column.cast("string").re_replace("[.]0+$", "") if fractional else as_text(column)
        return text.fill_null("")

    return rows.mutate(**{key: whole(rows[key]) for key in KEYS if key in rows.columns})


def _with_birth_and_death(patients: ibis.Table, deaths: ibis.Table | None) -> ibis.Table:
    def number(field: str) -> ibis.Value:
        return patients[field].cast("float64").cast("int32") if field in patients.columns else ibis.null("int32")

    if "birth_date" in patients.columns:
        born = day_number(patients.birth_date)
    else:  # with a year alone, the age is the difference of the years, as OMOP and MIMIC define it
        year = number("birth_year") if "birth_year" in patients.columns else number("age_year") - number("age")
        born = year * 10_000 + number("birth_month").fill_null(1) * 100 + number("birth_day").fill_null(1)
    died = patients.death_date if "death_date" in patients.columns else ibis.null("date")
    patients = patients.mutate(born=born, death_date=died).drop(*(name for name in _BIRTH if name in patients.columns))
    if deaths is None:
        return patients
    patients = patients.left_join(deaths.group_by(PATIENT_ID).agg(died=_.date.min()), PATIENT_ID)
    return patients.mutate(death_date=_.death_date.fill_null(_.died)).drop("died", f"{PATIENT_ID}_right")
