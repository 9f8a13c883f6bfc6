"""The tables while they are being changed: Parquet files in a scratch folder, which DuckDB streams."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import pyarrow as pa

from causal_phantom.core.column_plan import ColumnPlan

PERSON = "_person"
"""A working column in every table: the person's position in the list of people."""


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def listed(names: Iterable[str]) -> str:
    return ", ".join(map(quoted, names))


def any_known(names: Iterable[str]) -> str:
    return " OR ".join(f"{quoted(name)} IS NOT NULL" for name in names) or "false"


def _as_series(column: pa.ChunkedArray) -> pd.Series:
    if pa.types.is_decimal(column.type):
        column = column.cast(pa.float64())
    exact = pa.types.is_integer(column.type) or pa.types.is_boolean(column.type)
    if not (exact and column.null_count):
        return column.to_pandas()
    return column.to_pandas(types_mapper=lambda kind: pd.BooleanDtype() if kind == pa.bool_() else pd.Int64Dtype())


class Workspace:
    def __init__(self, connection: duckdb.DuckDBPyConnection, folder: Path) -> None:
        self.connection, self.folder, self._numbers = connection, folder, itertools.count()

    def frame(self, query: str) -> pd.DataFrame:
        """Through Arrow, since DuckDB's own way makes a Python object of every text."""
        rows = self.connection.sql(query).to_arrow_table()
        return pd.DataFrame({name: _as_series(rows[name]) for name in rows.column_names}, copy=False)

    def row(self, query: str) -> tuple[Any, ...]:
        return self.connection.sql(query).fetchall()[0]

    def new_file(self) -> Path:
        return self.folder / f"{next(self._numbers)}.parquet"

    def write(self, query: str, path: Path) -> str:
        """Returns what a later query reads the result from."""
        self.connection.execute(f"COPY ({query}) TO {literal(path)} (FORMAT parquet)")
        return f"read_parquet({literal(path)}, hive_partitioning = false)"

    def keep(self, query: str) -> str:
        return self.write(query, self.new_file())

    def upload(self, frame: pd.DataFrame) -> str:
        frame.to_parquet(path := self.new_file(), index=False)
        return f"read_parquet({literal(path)}, hive_partitioning = false)"


@dataclass
class Table:
    name: str
    source: str
    """What a query reads the rows from."""
    work: Workspace
    key: str = ""
    plan: ColumnPlan = field(default_factory=ColumnPlan)
    codes: set[str] = field(default_factory=set)
    """Columns that name a concept, such as a diagnosis."""
    measured: set[str] = field(default_factory=set)
    _file: Path | None = None

    @property
    def types(self) -> dict[str, str]:
        rows = self.work.connection.sql(f"FROM {self.source}")
        return {name: str(kind) for name, kind in zip(rows.columns, rows.types, strict=True) if name != PERSON}

    def having(self, *meanings: str) -> list[str]:
        return [name for name in self.types if (planned := self.plan.get(name)) and planned.meaning in meanings]

    def rewrite(self, query: str) -> None:
        earlier, self._file = self._file, self.work.new_file()
        self.source = self.work.write(query, self._file)
        if earlier:
            earlier.unlink()

    def change(self, columns: dict[str, str], joins: str = "", where: str = "true") -> None:
        """Gives these columns new values. The SQL may call this table `t`."""
        values = [f"{columns.get(name, f't.{quoted(name)}')} AS {quoted(name)}" for name in [*self.types, PERSON]]
        self.rewrite(f"SELECT {', '.join(values)} FROM {self.source} t {joins} WHERE {where}")

    def drop(self, names: Iterable[str]) -> None:
        if excluded := listed(names):
            self.source = f"(SELECT * EXCLUDE ({excluded}) FROM {self.source})"

    def rows_by_person(self, condition: str, joins: str = "") -> pd.Series:
        query = f"SELECT t.{PERSON}, count(*) AS n FROM {self.source} t {joins} WHERE {condition} GROUP BY ALL"
        return self.work.frame(query).set_index(PERSON)["n"]
