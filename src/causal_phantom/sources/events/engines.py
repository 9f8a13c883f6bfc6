"""DuckDB, PostgreSQL and Spark behind one small interface.

Their own error messages can quote a patient's value or a login, so none is passed on.
"""

import itertools
import logging
import os
import tempfile
import warnings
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

_NOTHING_WRITTEN = "No cohort was written."


class Engine:
    def __init__(self, connection: Any, folder: Path | None, namespace: str | None = None) -> None:
        """The tables are the Parquet files of `folder`, or else those of the engine's own `namespace`."""
        self.connection, self._folder, self._namespace = connection, folder, namespace
        self._names = (f"phantom_kept_{number}" for number in itertools.count())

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


class _Spark(Engine):
    def keep(self, table: ibis.Table) -> ibis.Table:
        # A checkpoint also cuts the plan short, which a cache does not, and goes when nothing refers to it.
        name = next(self._names)
        self.connection.raw_sql(self.connection.compile(table)).localCheckpoint().createOrReplaceTempView(name)
        return self.connection.table(name)

    def fetch(self, table: ibis.Table) -> pa.Table:
        # Ibis's own way goes through Python objects, one for each cell.
        return self.connection.raw_sql(self.connection.compile(table)).toArrow().cast(table.schema().to_pyarrow())


def open_engine(
    settings: EventSettings, folder: Path | None, login: Callable[[], Login | None]
) -> AbstractContextManager[Engine]:
    if settings.engine == "postgres":
        if folder:
            raise InputError("PostgreSQL reads its own tables, not files or the simulator. Set events.path to null.")
        return _postgres(settings, login())
    return _spark(settings, folder) if settings.engine == "spark" else open_duckdb(settings, folder)


@contextmanager
def open_duckdb(settings: EventSettings, folder: Path | None) -> Iterator[Engine]:
    with tempfile.TemporaryDirectory(prefix="phantom-") as spill:  # only this user can read what is spilled
        connection = ibis.duckdb.connect(
            memory_limit=settings.memory,
            temp_directory=spill,
            preserve_insertion_order=False,
            autoinstall_known_extensions=False,
        )
        connection.raw_sql("SET enable_progress_bar = false")
        connection.con.execute("SET TimeZone = ?", [settings.time_zone or "UTC"])
        try:
            yield _DuckDB(connection, folder)
        except duckdb.OutOfMemoryException:
            raise PhantomError(
                f"DuckDB ran out of memory or of temporary disk space. Raise events.memory. {_NOTHING_WRITTEN}"
            ) from None
        except duckdb.Error as error:
            raise InputError(_failed("DuckDB", type(error).__name__)) from None
        finally:
            connection.disconnect()


def _failed(engine: str, kind: str) -> str:
    return (
        f"{engine} could not read the event tables ({kind}). Check that they are whole, and that each mapped column "
        f"holds what the mapping says. {_NOTHING_WRITTEN}"
    )


@contextmanager
def _postgres(settings: EventSettings, login: Login | None) -> Iterator[Engine]:
    try:
        import psycopg
    except ImportError:
        raise InputError("The engine 'postgres' needs an extra: install causal-phantom with [postgres].") from None
    if login is None:
        raise InputError(f"conf/local/credentials.yml has no entry '{settings.credentials}' (events.credentials).")
    # Nested loops are the planner's worst guess for subqueries that it has no statistics on.
    options = "-c default_transaction_read_only=on -c enable_nestloop=off -c jit=off"
    try:
        connection = ibis.postgres.connect(
            **login.revealed(), options=options, connect_timeout=15, keepalives_idle=30, tcp_user_timeout=120_000
        )
    except psycopg.Error as error:
        raise InputError(
            f"Cannot connect to PostgreSQL: {_why_no_connection(str(error))}. Check the entry "
            f"'{settings.credentials}' of conf/local/credentials.yml."
        ) from None
    try:
        connection.con.execute("SELECT set_config('TimeZone', %s, false)", [settings.time_zone or "UTC"])
        yield Engine(connection, None, settings.namespace)
    except psycopg.Error as error:
        if connection.con.closed:
            raise PhantomError(f"The connection to PostgreSQL was lost. {_NOTHING_WRITTEN} Run again.") from None
        raise InputError(_failed("PostgreSQL", type(error).__name__)) from None
    finally:
        connection.disconnect()


def _why_no_connection(message: str) -> str:
    reasons = {
        "password": "the user name or password was refused",
        "database": "the database does not exist, or is closed to this user",
        "role": "the user does not exist, or may not log in",
        "SSL": "no encrypted connection could be made",
    }
    return next((reason for word, reason in reasons.items() if word in message), "no server answers at that address")


@contextmanager
def _spark(settings: EventSettings, folder: Path | None) -> Iterator[Engine]:
    try:
        from py4j.protocol import Py4JError
        from pyspark.errors import PySparkException
        from pyspark.sql import SparkSession
    except ImportError:
        raise InputError("The engine 'spark' needs Java and an extra: install causal-phantom with [spark].") from None
    options = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false", "spark.log.level": "OFF"}
    if settings.spark.get("spark.master", "local").startswith("local"):
        options |= {
            "spark.master": "local[*]",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.memory": settings.memory.removesuffix("B"),
            "spark.driver.maxResultSize": "0",
            "spark.sql.shuffle.partitions": str(2 * (os.cpu_count() or 1)),
        }
    for name in ("SQLQueryContextLogger", "DataFrameQueryContextLogger"):  # they would log the failing value
        logging.getLogger(name).disabled = True
    try:
        with warnings.catch_warnings(action="ignore"):
            # The session may be the user's own, so it is left running.
            session = SparkSession.builder.config(map=dict(options | settings.spark)).getOrCreate()
            connection = ibis.pyspark.connect(session, **{"spark.sql.session.timeZone": settings.time_zone or "UTC"})
            yield _Spark(connection, folder, settings.namespace)
    except (PySparkException, Py4JError, ConnectionError) as error:
        condition = error.getCondition() if isinstance(error, PySparkException) else None
        if condition == "JAVA_GATEWAY_EXITED":
            raise InputError("Spark could not start. It needs Java 17 or 21.") from None
        raise InputError(_failed("Spark", condition or type(error).__name__)) from None
