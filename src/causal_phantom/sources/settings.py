"""Settings of the sources."""

from importlib.metadata import entry_points
from pathlib import Path
from typing import Annotated, Any, Literal
from zoneinfo import available_timezones

from pydantic import AfterValidator, ConfigDict, Field, PositiveInt, SecretStr, field_validator

from causal_phantom.core.roles import Roles
from causal_phantom.core.settings import LocalPath, Settings

Source = Literal["simulator", "table", "omop", "synthea", "events"]


class TableSettings(Settings):
    path: LocalPath | None = None
    sheet: str | None = None
    roles: Roles | None = None
    text_columns: list[str] = []
    first_row_per: list[str] = []
    """Columns that together tell people apart. Only the first row of each person is kept."""
    include: dict[str, str] = {}
    """A label for the attrition table, and the SQL condition that a person must meet."""
    exclude: dict[str, str] = {}
    top_arms: PositiveInt | None = None
    treatment_cuts: Annotated[list[float], AfterValidator(lambda cuts: sorted(set(cuts)))] = []
    """For a treatment that is a measurement: the values at which one arm ends and the next begins."""
    censored: list[str] | None = None
    """The levels of `roles.event` that mean censoring, where that is not plain."""


class EventSettings(Settings):
    path: LocalPath | None = None
    mapping: str = "plain"
    engine: str = "duckdb"
    """duckdb, postgres, spark, or the name of another back end of Ibis."""
    namespace: str | None = None
    """The schema, or the database in Spark's catalog."""
    vocabulary_namespace: str | None = None
    credentials: str = "warehouse"
    spark: dict[str, str] = {}
    memory: str = Field("2GB", pattern=r"^\d+[MG]B$")
    time_zone: str | None = None
    text_columns: list[str] = ["code", "zip"]
    """For deidentify_events, which reads every column."""

    def mapping_name(self, source: Source) -> str:
        return {"events": self.mapping, "simulator": "plain"}.get(source, source)

    @property
    def database_file(self) -> Path | None:
        """The path, where it is a DuckDB file and no folder of tables."""
        return Path(self.path) if self.path and Path(self.path).is_file() else None

    @field_validator("engine")
    @classmethod
    def _is_a_back_end(cls, engine: str) -> str:
        if engine in ("duckdb", "postgres", "spark"):
            return engine
        others = sorted(entry_points(group="ibis.backends").names - {"duckdb", "postgres", "pyspark"})
        if engine not in others:
            raise ValueError(f"choose duckdb, postgres or spark, or else one of {', '.join(others)}")
        return engine

    @field_validator("time_zone")
    @classmethod
    def _is_a_zone(cls, zone: str | None) -> str | None:
        if zone is not None and zone not in available_timezones():
            raise ValueError("give an IANA name, such as Europe/London")
        return zone


class Login(Settings):
    """For PostgreSQL. What is left out comes from libpq's own sources, such as PGPASSWORD or .pgpass.

    Another back end of Ibis takes the keys that are given, whatever their names, as its connection settings.
    """

    model_config = ConfigDict(extra="allow")

    host: SecretStr | None = None
    port: PositiveInt = 5432
    database: SecretStr | None = None
    user: SecretStr | None = None
    password: SecretStr | None = None
    sslmode: str | None = None
    sslrootcert: str | None = None

    def revealed(self) -> dict[str, Any]:
        return {key: value.get_secret_value() if isinstance(value, SecretStr) else value for key, value in self}

    def __repr_args__(self) -> list[tuple[str, Any]]:
        return []  # a key that is unknown here may hold a token


class SimulatorSettings(Settings):
    patients: int = Field(40_000, ge=100, le=20_000_000)
