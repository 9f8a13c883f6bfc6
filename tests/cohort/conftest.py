"""The three engines, each given the same tables. PostgreSQL and Spark are real, and private to the tests."""

import importlib.util
import io
import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pandas as pd
import pytest
from support import needs, parameters
from support.data import event_cohort

from causal_phantom.sources.settings import Login
from causal_phantom.sources.snapshot import write_tables

PASSWORD = "hunter-quokka-7"
_TYPES = {"i": "bigint", "f": "double precision", "M": "timestamp", "O": "text"}


class Postgres:
    """`reader` may only select. The owner loads the tables."""

    def __init__(self, port):
        self.port, self._schemas = port, (f"source_{number}" for number in itertools.count())
        self.entry = {"host": "127.0.0.1", "port": port, "database": "postgres", "user": "reader", "password": PASSWORD}
        with self.as_owner() as owner:
            owner.execute(f"CREATE ROLE reader LOGIN PASSWORD '{PASSWORD}' IN ROLE pg_read_all_data")
            owner.execute("REVOKE TEMPORARY ON DATABASE postgres FROM PUBLIC")

    def as_owner(self):
        import psycopg

        return psycopg.connect(host="127.0.0.1", port=self.port, user="postgres", password="owner", autocommit=True)

    def load(self, tables):
        schema = next(self._schemas)
        with self.as_owner() as owner:
            owner.execute(f"CREATE SCHEMA {schema}")
            for name, table in tables.items():
                kinds = {
                    column: "timestamptz" if getattr(values.dtype, "tz", None) else _TYPES[values.dtype.kind]
                    for column, values in table.items()
                }
                columns = ", ".join(f'"{column}" {kind}' for column, kind in kinds.items())
                owner.execute(f'CREATE TABLE {schema}."{name}" ({columns})')
                with owner.cursor().copy(f'COPY {schema}."{name}" FROM STDIN (FORMAT csv)') as copy:
                    table.to_csv(text := io.StringIO(), index=False, header=False)
                    copy.write(text.getvalue())
            owner.execute("ANALYZE")
        return schema


@pytest.fixture(scope="session")
def postgres():
    on_path = shutil.which("pg_ctl")
    programs = Path(on_path).parent if on_path else max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
    needs(programs and (programs / "initdb").exists(), "PostgreSQL is not installed")
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        Path(folder, "password").write_text("owner")
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", "data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "postgres", "--auth=scram-sha-256", "--pwfile=password", "--no-sync", "-E", "UTF8")
        run("pg_ctl", "-l", "log", "-o", f"-p {port} -h 127.0.0.1 -k {folder} -F", "start")
        try:
            yield Postgres(port)
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture(scope="session")
def build_on(request, tmp_path_factory):
    def build_on(engine, tables: dict[str, pd.DataFrame], source="events", events=(), **settings):
        folder, events, login = None, {"engine": engine, **dict(events)}, None
        if engine == "postgres":
            server = request.getfixturevalue("postgres")
            events["namespace"], login = server.load(tables), Login(**server.entry)
        else:
            folder = tmp_path_factory.mktemp("tables")
            write_tables([tables], folder)
            events["path"] = str(folder)
        if engine == "spark":
            needs(importlib.util.find_spec("pyspark") and shutil.which("java"), "Spark or Java is not installed")
            # Compiling each query to Java takes far longer than running it on a few rows.
            events["spark"] = {
                "spark.sql.codegen.wholeStage": "false",
                "spark.sql.codegen.factoryMode": "NO_CODEGEN",
                "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
                "spark.sql.shuffle.partitions": "1",
                "spark.sql.warehouse.dir": str(folder.parent / "warehouse"),
            }
        return event_cohort(folder, parameters(source=source, events=events, **settings), login)

    return build_on


@pytest.fixture(scope="session", params=["duckdb", "postgres", pytest.param("spark", marks=pytest.mark.thorough)])
def engine(request):
    """Spark takes seconds for each query. The tests that compare whole cohorts name it, so there it always runs."""
    return request.param
