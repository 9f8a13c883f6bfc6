"""DuckDB, PostgreSQL, Spark and the other back ends of Ibis behind one small interface.

Their own error messages can quote a patient's value or a login, so none is passed on.
"""

import itertools
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import duckdb
import ibis
import pandas as pd
import pyarrow as pa
import sqlglot

from causal_phantom.core.errors import InputError, PhantomError
from causal_phantom.sources.settings import EventSettings, Login

NOTHING_WRITTEN = "No cohort was written."


class Engine:
    def __init__(
        self,
        connection: Any,
        folder: Path | None,
        namespace: str | None = None,
        vocabulary_namespace: str | None = None,
    ) -> None:
        """The tables are the Parquet files of `folder`, or else those of the engine's own `namespace`."""
        self.connection, self._folder, self._namespace = connection, folder, namespace
        self._names = (f"phantom_kept_{number}" for number in itertools.count())
        self.vocabulary: Engine = type(self)(connection, None, vocabulary_namespace) if vocabulary_namespace else self
        """Where to look for the vocabulary's tables."""

    @cached_property
    def tables(self) -> dict[str, str]:
        """By lower-case name."""
        if self._folder:
            return {path.stem: path.name for path in self._folder.glob("*.parquet")}
        return {name.lower(): name for name in self.connection.list_tables(database=self._namespace)}

    def table(self, name: str) -> ibis.Table:
        if self._folder:
            table = self._read((self._folder / self.tables[name]).resolve())
        else:
            table = self.connection.table(self.tables[name], database=self._namespace)
        return table.rename(lambda column: column.strip().lower())

    def _read(self, path: Path) -> ibis.Table:
        return self.connection.read_parquet(path)

    def keep(self, table: ibis.Table) -> ibis.Table:
        """Computed once, where the engine may hold a result. A read-only PostgreSQL session may not."""
        return table

    def inline(self, frame: pd.DataFrame, schema: dict[str, Any]) -> ibis.Table:
        """A small table without gaps, written into the query, since uploading one needs the right to write."""
        rows = list(frame[list(schema)].astype(object).itertuples(index=False, name=None))
        values = sqlglot.exp.values(rows or [(None,) * len(schema)], "given", [f"c{i}" for i in range(len(schema))])
        in_sql = self.connection.compiler.type_mapper.from_ibis
        columns = [
            sqlglot.cast(sqlglot.column(f"c{i}"), in_sql(ibis.dtype(kind))).as_(name, True)
            for i, (name, kind) in enumerate(schema.items())
        ]
        query = sqlglot.select(*columns).from_(values, copy=False).where(sqlglot.exp.convert(bool(rows)), copy=False)
        return self.connection.sql(query.sql(self.connection.dialect), schema=schema)

    def fetch(self, table: ibis.Table) -> pa.Table:
        return self.connection.to_pyarrow(table)

    def frame(self, table: ibis.Table) -> pd.DataFrame:
        return self.fetch(table).to_pandas(integer_object_nulls=True)

    def totals(self, table: ibis.Table, metrics: dict[str, ibis.Value]) -> dict[str, int]:
        row = self.fetch(table.aggregate(**{f"m{i}": metric for i, metric in enumerate(metrics.values())}))
        return {name: int(column[0].as_py() or 0) for name, column in zip(metrics, row.columns, strict=True)}


class _DuckDB(Engine):
    def keep(self, table: ibis.Table) -> ibis.Table:
        return self.connection.create_table(next(self._names), table, temp=True)

    def _read(self, path: Path) -> ibis.Table:
        return super()._read(path / "**" / "*.parquet" if path.is_dir() else path)

    def inline(self, frame: pd.DataFrame, schema: dict[str, Any]) -> ibis.Table:
        columns = {name: pa.array(frame[name].tolist(), ibis.dtype(kind).to_pyarrow()) for name, kind in schema.items()}
        return ibis.memtable(pa.table(columns))


def open_engine(
    settings: EventSettings, folder: Path | None, login: Callable[[], Login | None]
) -> AbstractContextManager[Engine]:
    if file := settings.database_file:
        if settings.engine != "duckdb":
            raise InputError("events.path is a file, which only the engine duckdb reads.")
        return open_duckdb(settings, None, file)
    if folder and settings.vocabulary_namespace and settings.engine == "duckdb":
        raise InputError("A folder has no schemas. Put the vocabulary's files in it, and unset vocabulary_namespace.")
    if settings.engine == "duckdb":
        return open_duckdb(settings, folder)
    from causal_phantom.sources.events import servers, spark  # they build on this module

    if settings.engine == "spark":
        return spark.open_spark(settings, folder)
    if folder:
        name = "PostgreSQL" if settings.engine == "postgres" else settings.engine
        raise InputError(f"{name} reads its own tables, not files or the simulator. Set events.path to null.")
    if (given := login()) is None:
        raise InputError(f"conf/local/credentials.yml has no entry '{settings.credentials}' (events.credentials).")
    return (servers.open_postgres if settings.engine == "postgres" else servers.open_back_end)(settings, given)


@contextmanager
def open_duckdb(settings: EventSettings, folder: Path | None, file: Path | None = None) -> Iterator[Engine]:
    with tempfile.TemporaryDirectory(prefix="phantom-") as spill:  # only this user can read what is spilled
        try:
            connection = ibis.duckdb.connect(
                file or ":memory:",
                read_only=file is not None,
                memory_limit=settings.memory,
                temp_directory=spill,
                preserve_insertion_order=False,
                autoinstall_known_extensions=False,
            )
        except duckdb.Error:
            raise InputError(
                f"'{file}' cannot be opened. events.path must be a folder of tables, or a DuckDB file that no other "
                "program has open for writing."
            ) from None
        connection.raw_sql("SET enable_progress_bar = false")
        connection.con.execute("SET TimeZone = ?", [settings.time_zone or "UTC"])
        try:
            yield _DuckDB(connection, folder, settings.namespace, settings.vocabulary_namespace)
        except duckdb.OutOfMemoryException:
            raise PhantomError(
                f"DuckDB ran out of memory or of temporary disk space. Raise events.memory. {NOTHING_WRITTEN}"
            ) from None
        except duckdb.Error as error:
            raise InputError(failure("DuckDB", type(error).__name__)) from None
        finally:
            connection.disconnect()


def failure(engine: str, kind: str) -> str:
    return (
        f"{engine} could not read the event tables ({kind}). Check that they are whole, and that each mapped column "
        f"holds what the mapping says. {NOTHING_WRITTEN}"
    )
