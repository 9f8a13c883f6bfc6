"""The event tables that a cohort is built from, opened as Ibis expressions."""

from pathlib import Path
from typing import NamedTuple

import ibis

from causal_phantom.errors import InputError
from causal_phantom.schema import PATIENT_ID

_REQUIRED = {
    "patients": {"birth_date": "date"},
    "enrolment": {"start": "date", "end": "date"},
    "diagnoses": {"date": "date", "code": "string"},
    "fills": {"date": "date", "code": "string"},
    "labs": {"date": "date", "code": "string", "value": "float64"},
}


class Events(NamedTuple):
    patients: ibis.Table
    """One row each. Further columns, such as sex and zip, go into the cohort as they are."""
    enrolment: ibis.Table
    diagnoses: ibis.Table
    fills: ibis.Table
    labs: ibis.Table
    areas: ibis.Table | None
    """One row for each zip."""


def open_events(folder: Path) -> Events:
    connection = ibis.duckdb.connect()
    connection.raw_sql("SET enable_progress_bar = false")
    tables = {path.stem: connection.read_parquet(path) for path in folder.glob("*.parquet")}
    for name, columns in _REQUIRED.items():
        if name not in tables:
            raise InputError(f"The event table '{name}' is missing.")
        if absent := [column for column in (PATIENT_ID, *columns) if column not in tables[name].columns]:
            raise InputError(f"The event table '{name}' has no column '{absent[0]}'.")
        for column, kind in columns.items():
            if kind != "string" and tables[name][column].type().is_string():
                raise InputError(f"Column '{column}' of the event table '{name}' holds text, not {kind} values.")
        tables[name] = tables[name].cast(columns)
    patients = tables["patients"].distinct()
    if patients.count().execute() != patients[PATIENT_ID].nunique().execute():
        raise InputError("The event table 'patients' has conflicting rows for one patient_id, or a row without one.")
    died = patients.death_date.cast("date") if "death_date" in patients.columns else ibis.null("date")
    tables["patients"] = patients.mutate(death_date=died)
    areas = tables["areas"].distinct() if "areas" in tables and "zip" in patients.columns else None
    if areas is not None and ("zip" not in areas.columns or areas.count().execute() != areas.zip.nunique().execute()):
        raise InputError("The event table 'areas' needs a column 'zip', and one row for each ZIP code.")
    return Events(*(tables[name] for name in _REQUIRED), areas=areas)  # type: ignore[misc]
