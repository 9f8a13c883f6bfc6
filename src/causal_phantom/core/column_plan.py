"""The column plan: each column's type and meaning, with the evidence. `columns/` makes it; later stages read it."""

from typing import Literal

from pydantic import BaseModel

Type = Literal["number", "category", "date"]

Meaning = Literal[
    "clinical",  # anything that needs no special care
    "identifier",
    "age",
    "age_band",
    "birth_date",
    "birth_year",
    "date",
    "date_flag",  # what is left of a date: whether it was a weekend or a night
    "time_span",  # or how long it was from the anchor
    "zip",
    "area_statistic",
    "sex",
    "demographic",
]


class PlannedColumn(BaseModel):
    type: Type
    """A category may be stored as numbers, as codes are. A number may be stored as text, as in <5."""
    meaning: Meaning = "clinical"
    evidence: str = ""
    missing_codes: list[float] = []
    """Numbers such as 999, which stand for no quantity. Each is a state of its own."""
    per_year: float = 1
    """For an age: how many of its units make a year."""
    at_time_zero: bool = False
    """For an age: whether it is the patient's own then, and not that at some diagnosis. For a date: the anchor."""
    after_time_zero: bool = False
    """For a date: whether anyone's is later than their anchor."""


class Choice(BaseModel):
    """One way to settle a doubt."""

    when: str
    settings: dict[str, object]


class Doubt(BaseModel):
    """Something that the evidence leaves open, and where a wrong guess would change the truth or leak."""

    question: str
    choices: list[Choice]
    """The likeliest or safest first."""


class ColumnPlan(BaseModel):
    columns: dict[str, PlannedColumn] = {}
    doubts: list[Doubt] = []

    def get(self, name: str) -> PlannedColumn | None:
        return self.columns.get(name)

    def meaning(self, *meanings: Meaning) -> list[str]:
        """The names of the columns with one of these meanings."""
        return [name for name, column in self.columns.items() if column.meaning in meanings]
