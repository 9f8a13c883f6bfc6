"""What a cohort's table alone does not say: roles, arms, origin and who was left out."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from pydantic import BaseModel

from causal_phantom.core.column_plan import ColumnPlan
from causal_phantom.core.roles import Roles
from causal_phantom.core.small_cells import MIN_PEOPLE

SIMULATED = "The source is simulated: no real patient is behind these data."
OPTED_OUT = "Not on the opt-out list"
UNMATCHED = "(no code set)"


class Step(NamedTuple):
    """One line of the attrition table."""

    step: str
    removed: int
    remaining: int
    by_arm: dict[str, int] = {}


class Finding(NamedTuple):
    """One line of the data-quality table."""

    table: str
    problem: str
    rows: int
    handling: str


class CodeCount(NamedTuple):
    """One line of the list of codes. It is private: a code may be one person's."""

    table: str
    code_set: str
    code: str = ""
    description: str = ""
    rows: int = 0
    controls: int | None = None
    """For an unmatched drug, how many controls filled it just after time zero."""


class Decision(BaseModel):
    """One de-identification decision: what it changed, whom it touched and what it rules out."""

    name: str
    action: str
    cost: str
    people: int
    share: float
    groups: list[tuple[str, float]]
    """The groups touched most, with the share of each that was touched."""
    columns: dict[str, str]
    unnamed: list[str]
    values: dict[str, int] = {}
    """How many values of each column were replaced."""


class Study(BaseModel):
    roles: Roles
    origin: str
    simulated: bool = False
    planted: dict[str, float] = {}
    """The simulator's effects, by drug."""
    criteria: list[str] = []
    """SQL conditions that everyone in the cohort meets."""
    time_zero: str | None = None
    attrition: list[Step] = []
    quality: list[Finding] = []
    codes: list[CodeCount] = []
    decisions: list[Decision] = []
    columns: list[str] = []
    """Those that reach the models, in the user's order."""
    arms: list[str] = []
    """The control first, then by size."""
    plan: ColumnPlan = ColumnPlan()
    """Of the columns as de-identification left them. A run of version 0.1 has an empty one."""

    def leave_out(self, table: pd.DataFrame, rows: np.ndarray, step: str) -> pd.DataFrame:
        """The table without `rows`, whom the attrition table now counts."""
        arms = arm_labels(table[self.roles.treatment][rows]).fillna("(none recorded)")
        by_arm = {str(arm): int(count) for arm, count in arms.value_counts().items()}
        self.attrition.append(Step(step, int(rows.sum()), int((~rows).sum()), by_arm))
        return table[~rows]

    def arm_codes(self, table: pd.DataFrame) -> np.ndarray:
        return arm_codes(table[self.roles.treatment], self.arms)

    @property
    def source_note(self) -> str:
        return SIMULATED if self.simulated else ""

    def attrition_table(self) -> pd.DataFrame:
        table = pd.DataFrame(self.attrition)
        return table.assign(
            by_arm=["; ".join(f"{arm}: {count}" for arm, count in arms.items()) for arms in table["by_arm"]]
        )

    def attrition_text(self) -> str:
        return "\n".join(f"  {step.remaining:>11,}  {step.step}" for step in self.attrition)


def code_set_totals(codes: list[CodeCount]) -> pd.DataFrame:
    """table, code_set, and the number of `rows` that the set matched."""
    lines = pd.DataFrame(codes, columns=list(CodeCount._fields))
    sets = lines[lines["code_set"] != UNMATCHED]
    return sets.groupby(["table", "code_set"], sort=False)["rows"].sum().reset_index()


def drugs_of_controls(codes: list[CodeCount]) -> list[CodeCount]:
    """The unmatched ones that may be named. A rarer value could be anything, in a column mapped by mistake."""
    return [line for line in codes if (line.controls or 0) >= MIN_PEOPLE]


def arm_label(value: object) -> str:
    """A treatment level as text, the same for 1 and 1.0."""
    return str(int(value)) if isinstance(value, float | np.floating) and float(value).is_integer() else str(value)


def arm_labels(treatment: pd.Series) -> pd.Series:
    codes, levels = pd.factorize(treatment)
    labels = np.array([*map(arm_label, levels), None], object)
    return pd.Series(labels[codes], index=treatment.index, dtype="str")


def arm_codes(treatment: pd.Series, arms: list[str]) -> np.ndarray:
    """Each patient's position in `arms`."""
    return pd.Index(arms).get_indexer(arm_labels(treatment))
