"""The choices that a privacy officer can make."""

from datetime import date
from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from causal_phantom.core.roles import PATIENT_ID
from causal_phantom.core.settings import LocalPath, Settings
from causal_phantom.core.small_cells import MIN_PEOPLE

# The three-digit ZIP areas with at most 20,000 residents in the 2000 census, as HHS lists them.
_SPARSE = "036 059 063 102 203 556 692 790 821 823 830 831 878 879 884 890 893"
# Those of the later censuses. These six are second-hand: from lists that others derived, not from HHS.
_SPARSE_LATER = "202 204 205 369 753 772"


class DeidentifySettings(Settings):
    opt_out: LocalPath | None = None
    keep: list[str] = []
    """Columns that are no identifiers, whatever they look like."""
    age_column: str | None = None
    age_on: date | None = None
    """The day on which ages are worked out from births, in a table without dates."""
    youngest: NonNegativeInt = 18
    over_89: Literal["pool", "remove"] = "pool"
    times: Literal["relative", "remove", "shift", "shift_and_truncate"] = "relative"
    anchor: str | None = None
    most_shift_days: PositiveInt = 366
    rare: Literal["code", "patient"] = "code"
    fewest_people: int = Field(MIN_PEOPLE, ge=MIN_PEOPLE)
    most_removed: float = Field(0.5, ge=0, le=1)
    """The share of the cohort that may be removed without a question."""
    zip_column: str | None = None
    restricted_zips: list[str] = sorted([*_SPARSE.split(), *_SPARSE_LATER.split()])
    area_columns: list[str] = []
    fewest_zips: int = Field(3, ge=2)
    patient_key: str = PATIENT_ID
    """For event tables: the column that links them."""
    secret: int | None = None
    """Fixes dummy ids and date shifts. Never derived from the seed."""
