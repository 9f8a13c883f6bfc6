"""The source's tables, each tied to its people, typed, and planned from a sample of each column."""

from collections.abc import Collection

import pandas as pd

from causal_phantom.columns import places
from causal_phantom.columns.dates import read_dates
from causal_phantom.columns.meanings import describe_column
from causal_phantom.columns.personal_text import personal_text_finding
from causal_phantom.columns.values import Values
from causal_phantom.core.column_plan import PlannedColumn
from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import find_column
from causal_phantom.deidentify.events.layout import RANGES, VISIT_KEYS, Layout, is_code, is_identifier
from causal_phantom.deidentify.events.tables import PERSON, Table, Workspace, listed, quoted
from causal_phantom.deidentify.settings import DeidentifySettings
from causal_phantom.sources.cells import typed_column
from causal_phantom.sources.events.engines import Engine
from causal_phantom.sources.events.mappings import spellings

AGE = PlannedColumn(type="number", meaning="age", at_time_zero=True)
_SAMPLE = 20_000
_PLAIN_TYPES = ("VARCHAR", "BOOLEAN", "DATE", "TIMESTAMP")
_BIRTH_FIELDS = ("birth_year", "birth_month", "birth_day", "age_year")
_OFFSET = r"(:\d\d(?:\.\d+)?) ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)$"


def as_label(column: str) -> str:
    """An id is the same whether it was stored as 7, 7.0 or '7'."""
    return rf"regexp_replace(trim(CAST({column} AS VARCHAR)), '^(\d+)\.0+$', '\1')"


def open_tables(work: Workspace, engine: Engine) -> dict[str, Table]:
    tables = {}
    for name in sorted(engine.tables):
        rows = engine.table(name)
        if name == "encounters" and "id" in rows.columns and "encounter" not in rows.columns:
            rows = rows.rename(encounter="id")  # as Synthea's other tables call it
        tables[name] = Table(name, f"({engine.connection.compile(rows)})", work)
    return tables


def join_places(patients: Table, tables: dict[str, Table], layout: Layout) -> list[str]:
    """Adds the ZIP code from OMOP's `location`, and the columns of `areas`, whose new names it returns."""
    for part in layout.parts(patients.name):
        for name, column in part.join.items():
            other, shared = tables.get(spellings(name)[0]), spellings(column)[0]
            if other and shared in patients.types and shared in other.types:
                wanted = part.columns().intersection(other.types).difference(patients.types)
                _join(patients, other, shared, {found: found for found in sorted(wanted)})
    areas = tables.get(layout.areas)
    if not areas or "zip" not in areas.types or "zip" not in patients.types:
        return []
    added = {f"area_{name}": name for name in areas.types if name != "zip"}
    _join(patients, tables.pop(layout.areas), "zip", added)
    return list(added)


def _join(table: Table, other: Table, shared: str, columns: dict[str, str]) -> None:
    added = "".join(f", o.{quoted(old)} AS {quoted(new)}" for new, old in columns.items())
    once = f"(SELECT DISTINCT ON ({quoted(shared)}) * FROM {other.source} ORDER BY ALL)"
    same = f"{as_label(f't.{quoted(shared)}')} = {as_label(f'o.{quoted(shared)}')}"
    table.source = f"(SELECT t.*{added} FROM {table.source} t LEFT JOIN {once} o ON {same})"


def plan_and_type(table: Table, layout: Layout, settings: DeidentifySettings, as_text: Collection[str]) -> None:
    """Nothing is trained on these tables, so a column in doubt simply gets its safe reading."""
    types = table.types
    kept = {column.lower().removeprefix(f"{table.name}.") for column in settings.keep}
    concept = {*layout.concept(table.name, types), *layout.mapped(table.name, types, "system_column")}
    table.measured = layout.results(table.name, types) | RANGES.intersection(types)
    dated = layout.mapped(table.name, types, "date", "start", "end", "birth_date", "death_date")
    zips = [*layout.mapped(table.name, types, "zip"), (settings.zip_column or "").lower()]
    readings = {}
    for name in [name for name in types if name != table.key]:
        if not (is_number(types[name]) or types[name].startswith(_PLAIN_TYPES)) or "[" in types[name]:
            why = "its type is no number, text or date"
            table.plan.columns[name] = PlannedColumn(type="category", meaning="identifier", evidence=why)
            continue
        sample = _sample(table, name)
        coded = name not in table.measured and (name in concept or is_code(name))
        text = coded or name in as_text or name in zips or name in VISIT_KEYS or is_identifier(name)
        if types[name] == "VARCHAR" and len(sample):
            sample = typed_column(sample).rename(name) if name in dated else _typed(sample, text)
        planned = describe_column(sample, Values.of(sample), name in kept)[0] if len(sample) else None
        if name in zips:
            planned = PlannedColumn(type="category", meaning="zip")
        elif name in table.measured and not (planned and planned.type == "date"):
            planned = PlannedColumn(type="number")
        elif is_identifier(name) and name not in kept | concept:
            planned = PlannedColumn(type="category", meaning="identifier", evidence="its name suggests an identifier")
        elif coded and (name in concept or name.endswith("concept_id") or _could_be_codes(sample, planned)):
            planned = PlannedColumn(type="category")
            table.codes.add(name)
        elif name in dated and not (planned and planned.type == "date"):
            if planned:
                raise InputError(f"Column '{table.name}.{name}' does not hold dates. Use YYYY-MM-DD.")
            planned = PlannedColumn(type="date", meaning="date")
        table.plan.columns[name] = planned = planned or PlannedColumn(type="category")
        if planned.type == "date":
            readings[name] = _as_time(table, name)
        elif types[name] == "VARCHAR" and (sample.dtype.kind in "iuf" or name.endswith("concept_id")):
            readings[name] = _as_number(table, name, sample)
    table.change(readings)
    if table.name == layout.patients:
        _plan_births(table, layout, settings)


def _typed(cells: pd.Series, as_text: bool) -> pd.Series:
    """What could be read in two ways stays text, of which only the values that many people share are kept."""
    try:
        return typed_column(cells, as_text).rename(cells.name)
    except InputError:
        return cells


def _plan_births(table: Table, layout: Layout, settings: DeidentifySettings) -> None:
    for name in layout.mapped(table.name, table.types, "birth_date"):
        table.plan.columns[name] = PlannedColumn(type="date", meaning="birth_date")
    for name in layout.mapped(table.name, table.types, *_BIRTH_FIELDS, "age"):
        table.plan.columns[name] = PlannedColumn(type="number", meaning="birth_year")
    if settings.age_column:
        table.plan.columns[find_column(settings.age_column, pd.Index(list(table.types)))] = AGE


def _could_be_codes(sample: pd.Series, planned: PlannedColumn | None) -> bool:
    """Clinical codes are as varied as identifiers, but they are no places, names or contact details."""
    if planned is None or planned.meaning == "clinical":
        return True
    values = Values.of(sample)
    place = places.zip_finding(values) or places.place_finding(values)
    personal = values.stored_as == "text" and personal_text_finding(values)
    return planned.meaning == "identifier" and not (place or personal)


def _sample(table: Table, name: str) -> pd.Series:
    """Each value once for each person. An identifier repeats on their rows, which would hide that it is theirs."""
    column = quoted(name)
    value = f"CAST({column} AS TIMESTAMP)" if table.types[name].startswith(("DATE", "TIMESTAMP")) else column
    rows = f"SELECT {PERSON}, {value} AS v FROM {table.source} WHERE {column} IS NOT NULL"
    chosen = table.work.frame(f"SELECT * FROM ({rows}) ORDER BY hash({PERSON}, v) LIMIT {_SAMPLE}")
    return chosen.drop_duplicates()["v"].rename(name).reset_index(drop=True)


def _reads_all(table: Table, name: str, reading: str) -> bool:
    return bool(table.work.row(f"SELECT count({quoted(name)}) = count({reading}) FROM {table.source}")[0])


def _distinct(table: Table, name: str) -> pd.Series:
    return table.work.frame(f"SELECT DISTINCT {quoted(name)} FROM {table.source} WHERE {quoted(name)} NOTNULL")[name]


def _looked_up(table: Table, spelt: pd.Series, read: pd.Series) -> str:
    lookup = table.work.upload(pd.DataFrame({"spelt": spelt, "read": read}))
    return f"(SELECT l.read FROM {lookup} l WHERE l.spelt = t.{quoted(str(spelt.name))})"


def _as_time(table: Table, name: str) -> str:
    """The clock time as it is written. Other spellings than ISO's are read as those of a small file would be."""
    column = quoted(name)
    if table.types[name].startswith(("DATE", "TIMESTAMP")):
        return f"CAST({column} AS TIMESTAMP)"
    text = f"CAST({column} AS VARCHAR)"
    iso = rf"CASE WHEN {text} LIKE '____-%' THEN TRY_CAST(regexp_replace({text}, '{_OFFSET}', '\1') AS TIMESTAMP) END"
    if _reads_all(table, name, iso):
        return iso
    spelt = _distinct(table, name)
    typed = typed_column(spelt) if table.types[name] == "VARCHAR" else spelt
    dates = read_dates(typed, Values.of(typed))
    if dates is None:
        raise InputError(f"Column '{table.name}.{name}' holds dates, but not only dates. Use YYYY-MM-DD.")
    return _looked_up(table, spelt, dates.astype("datetime64[us]"))


def _as_number(table: Table, name: str, sample: pd.Series) -> str:
    """A column stays text if the rows outside the sample hold words."""
    column = quoted(name)
    whole = rf"CASE WHEN regexp_matches({column}, '^-?\d+(\.0)?$') THEN TRY_CAST({column} AS BIGINT) END"
    for reading in (whole, f"TRY_CAST({column} AS DOUBLE)"):
        if _reads_all(table, name, reading):
            return reading
    if name in table.measured:  # a result such as <5 stays as it was written
        return column
    spelt = _distinct(table, name)
    numbers = _typed(spelt, sample.dtype.kind not in "iuf")
    return _looked_up(table, spelt, numbers) if numbers.dtype.kind in "iuf" else column


def plan_area_statistics(table: Table, named: list[str], joined: list[str]) -> None:
    types = table.types
    numbers = [name for name in table.having("clinical") if name not in table.codes and is_number(types[name])]
    found = [find_column(name, pd.Index(list(types))) for name in named]
    found += [name for name in joined if is_number(types[name])]
    for key in table.having("zip"):
        rows = f"SELECT DISTINCT {listed([PERSON, key, *numbers])} FROM {table.source}"
        sample = table.work.frame(f"{rows} ORDER BY hash({PERSON}) LIMIT {5 * _SAMPLE}")
        found += places.area_statistics(sample, key, numbers)
    table.plan.columns |= dict.fromkeys(found, PlannedColumn(type="number", meaning="area_statistic"))


def is_number(kind: str) -> bool:
    return kind.endswith(("INT", "INTEGER")) or kind.startswith(("DOUBLE", "FLOAT", "DECIMAL"))
