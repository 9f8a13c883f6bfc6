"""Each source as a folder of typed Parquet tables, so that a run keeps the input that it used."""

import logging
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from causal_phantom.core.errors import InputError
from causal_phantom.core.study import SIMULATED
from causal_phantom.sources.files import read_table
from causal_phantom.sources.notes import Notes
from causal_phantom.sources.settings import TableSettings

logger = logging.getLogger(__name__)

PATIENT_TABLE = "one row per patient"
_SIMULATED = "SIMULATED.md"


def user_table(settings: TableSettings, merge_spellings: bool = True) -> dict[str, pd.DataFrame]:
    if settings.path is None or settings.roles is None:
        raise InputError("A table source needs the settings table.path and table.roles.")
    roles = settings.roles
    unread = [*filter(None, [roles.id]), *roles.identifiers]
    notes = Notes(merge_spellings)
    table = read_table(settings.path, [*settings.text_columns, *unread], roles.drop, settings.sheet, notes=notes)
    named = [roles.treatment, *roles.outcome_columns(), roles.baseline, *roles.post_treatment, *roles.carried]
    for name, (high, low) in notes.split.items():
        if name.casefold() in {role.strip().casefold() for role in named if role}:
            raise InputError(f"Column '{name}' holds blood pressures, read as '{high}' and '{low}'. Use those names.")
    for line in notes.lines():
        logger.info("  %s", line)
    return {PATIENT_TABLE: table}


def write_tables(chunks: Iterable[dict[str, pd.DataFrame]], folder: Path, simulated: bool = False) -> None:
    if simulated:
        mark_simulated(folder)
    with ExitStack() as stack:
        writers: dict[str, pq.ParquetWriter] = {}
        for chunk in chunks:
            for name, frame in chunk.items():
                table = pa.Table.from_pandas(frame, preserve_index=False)
                if name not in writers:
                    writers[name] = stack.enter_context(pq.ParquetWriter(folder / f"{name}.parquet", table.schema))
                writers[name].write_table(table)


def mark_simulated(folder: Path) -> None:
    """For the CSV and Parquet files in it, which have no place for a note."""
    (folder / _SIMULATED).write_text(SIMULATED + "\n", encoding="utf-8")


def is_simulated(folder: Path) -> bool:
    return (folder / _SIMULATED).exists()
