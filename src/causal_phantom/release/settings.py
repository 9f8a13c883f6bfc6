"""What a release carries besides its main tables."""

from typing import Literal

from pydantic import Field, PositiveInt

from causal_phantom.core.limits import MOST_RELEASED_ROWS
from causal_phantom.core.settings import Settings


class ReleaseSettings(Settings):
    rows: int | None = Field(None, ge=100, le=MOST_RELEASED_ROWS)
    scenarios: list[str] | Literal["all"] = []
    replicates: PositiveInt = 5
    replicate_rows: int | None = Field(None, ge=100)
    simulation: bool = True
    """Whether it carries what `release.simulate` needs, which includes the learned effects."""
