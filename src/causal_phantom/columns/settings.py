"""What a user can say about columns, where the evidence is not enough."""

from typing import Literal, Protocol

from causal_phantom.core.settings import Settings

DeclaredMeaning = Literal[
    "measurement", "category", "identifier", "age", "age_in_months", "age_in_weeks", "age_in_days", "birth_date", "zip"
]


class ColumnSettings(Settings):
    meanings: dict[str, DeclaredMeaning] = {}
    missing: dict[str, list[float]] = {}
    """For a column, the numbers that stand for a missing value. An empty list says that there are none."""
    before_treatment: list[str] = []
    """Covariates that were measured before treatment began, however well they foretell the arm or the outcome."""
    one_row_each: bool = False
    """Says that each row is a different person, however alike some rows are."""


class PrivacyDeclarations(Protocol):
    """The keys under `deidentify` that say what a column is."""

    @property
    def keep(self) -> list[str]: ...
    @property
    def age_column(self) -> str | None: ...
    @property
    def age_on(self) -> object: ...
    @property
    def zip_column(self) -> str | None: ...
    @property
    def area_columns(self) -> list[str]: ...
    @property
    def anchor(self) -> str | None: ...
