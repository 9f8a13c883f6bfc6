"""Settings of the three sources."""

from pydantic import Field, PositiveInt

from causal_phantom.schema import Roles, Settings


class TableSettings(Settings):
    path: str | None = None
    roles: Roles | None = None
    text_columns: list[str] = []
    include: dict[str, str] = {}
    """A label for the attrition table, and the SQL condition that a person must meet."""
    exclude: dict[str, str] = {}
    top_arms: PositiveInt | None = None


class EventFileSettings(Settings):
    path: str | None = None
    text_columns: list[str] = ["code", "zip"]


class SimulatorSettings(Settings):
    patients: int = Field(40_000, ge=100, le=20_000_000)
