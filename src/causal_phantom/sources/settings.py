"""Settings of the sources."""

from typing import Annotated, Any, Literal
from zoneinfo import available_timezones

from pydantic import AfterValidator, Field, PositiveInt, SecretStr, field_validator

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
    engine: Literal["duckdb", "postgres", "spark"] = "duckdb"
    namespace: str | None = None
    """The schema in PostgreSQL, or the database in Spark's catalog."""
    credentials: str = "warehouse"
    spark: dict[str, str] = {}
    memory: str = Field("2GB", pattern=r"^\d+[MG]B$")
    time_zone: str | None = None
    text_columns: list[str] = ["code", "zip"]
    """For deidentify_events, which reads every column."""

    def mapping_name(self, source: Source) -> str:
        return {"events": self.mapping, "simulator": "plain"}.get(source, source)

    @field_validator("time_zone")
    @classmethod
    def _is_a_zone(cls, zone: str | None) -> str | None:
        if zone is not None and zone not in available_timezones():
            raise ValueError("give an IANA name, such as Europe/London")
        return zone


class Login(Settings):
    """For PostgreSQL. What is left out comes from libpq's own sources, such as PGPASSWORD or .pgpass."""

    host: SecretStr | None = None
    port: PositiveInt = 5432
    database: SecretStr | None = None
    user: SecretStr | None = None
    password: SecretStr | None = None
    sslmode: str | None = None
    sslrootcert: str | None = None

    def revealed(self) -> dict[str, Any]:
        return {key: value.get_secret_value() if isinstance(value, SecretStr) else value for key, value in self}


class SimulatorSettings(Settings):
    patients: int = Field(40_000, ge=100, le=20_000_000)
