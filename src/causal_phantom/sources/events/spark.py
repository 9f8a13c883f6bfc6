"""The engine spark."""

import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import ibis
import pyarrow as pa
import pyarrow.dataset
import sqlglot

from causal_phantom.core.errors import InputError
from causal_phantom.sources.events.engines import Engine, failure
from causal_phantom.sources.settings import EventSettings


class _Spark(Engine):
    def _read(self, path: Path) -> ibis.Table:
        # Spark has no type for the nanoseconds that pandas writes, but it can read them as whole numbers.
        self.connection.raw_sql("SET spark.sql.legacy.parquet.nanosAsLong = true")
        table = super()._read(path)
        columns = {name: sqlglot.exp.to_identifier(name, True).sql("spark") for name in table.columns}
        times = {}
        for field in pyarrow.dataset.dataset(path).schema:
            if pa.types.is_timestamp(field.type) and table[field.name].type().is_integer():
                micros = f"({columns[field.name]} div 1000)"
                as_written = f"TIMESTAMP_NTZ '1970-01-01 00:00:00' + {micros} * INTERVAL 1 MICROSECOND"
                times[field.name] = f"timestamp_micros{micros}" if field.type.tz else as_written
        if not times:
            return table
        typed = [f"{times.get(name, quoted)} AS {quoted}" for name, quoted in columns.items()]
        view = next(self._names)
        self.connection.raw_sql(self.connection.compile(table)).selectExpr(*typed).createOrReplaceTempView(view)
        return self.connection.table(view)

    def keep(self, table: ibis.Table) -> ibis.Table:
        # A checkpoint also cuts the plan short, which a cache does not, and goes when nothing refers to it.
        name = next(self._names)
        self.connection.raw_sql(self.connection.compile(table)).localCheckpoint().createOrReplaceTempView(name)
        return self.connection.table(name)

    def fetch(self, table: ibis.Table) -> pa.Table:
        # Ibis's own way goes through Python objects, one for each cell.
        return self.connection.raw_sql(self.connection.compile(table)).toArrow().cast(table.schema().to_pyarrow())


@contextmanager
def open_spark(settings: EventSettings, folder: Path | None) -> Iterator[Engine]:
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
            yield _Spark(connection, folder, settings.namespace, settings.vocabulary_namespace)
    except (PySparkException, Py4JError, ConnectionError) as error:
        condition = error.getCondition() if isinstance(error, PySparkException) else None
        if condition == "JAVA_GATEWAY_EXITED":
            raise InputError("Spark could not start. It needs Java 17 or 21.") from None
        raise InputError(failure("Spark", condition or type(error).__name__)) from None
