"""The outcome column as numbers, and back: a measurement on its grid, or a yes or no."""

from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from causal_phantom.core.censored import has_censored
from causal_phantom.core.column_plan import PlannedColumn
from causal_phantom.core.column_types import ColumnType
from causal_phantom.core.errors import InputError
from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.encoding.grid import Grid

_YES, _NO = {"yes", "y", "true", "t", "1"}, {"no", "n", "false", "f", "0"}


class OutcomeScale(BaseModel):
    type: ColumnType
    grid: Grid = Grid()
    levels: tuple[str, str] | tuple[float, float] | None = None
    """For a binary outcome: no, then yes."""

    @classmethod
    def fit(cls, column: pd.Series) -> Self:
        kind = ColumnType.of(column)
        if kind.kind == "text":
            _refuse_censored(column, "outcome")
        if kind.exact:
            raise InputError(f"The outcome '{column.name}' holds whole numbers too long to be measurements.")
        values = kind.plain(column)
        levels, counts = np.unique(values, return_counts=True)
        if len(levels) < 2 or counts.sum() - counts.max() < MIN_PEOPLE:
            raise InputError(
                f"The outcome '{column.name}' hardly varies: under {MIN_PEOPLE} training rows differ from the rest."
            )
        if kind.kind == "text":
            no, yes = sorted(levels, key=lambda level: level.casefold() in _YES)[:2]
            if len(levels) > 2 or no.casefold() not in _NO or yes.casefold() not in _YES:
                raise InputError(f"The outcome '{column.name}' must hold numbers, or yes and no.")
            return cls(type=kind, levels=(no, yes))
        if len(levels) == 2:
            return cls(type=kind, levels=(float(levels[0]), float(levels[1])))
        if kind.kind not in ("number", "integer"):
            raise InputError(f"The outcome '{column.name}' must hold numbers, or yes and no.")
        # Double precision, whatever came in, so that the released outcome equals the truth file's.
        wide = ColumnType(kind=kind.kind, dtype="int64" if kind.kind == "integer" else "float64")
        return cls(type=wide, grid=Grid.of(values).even())

    @property
    def binary(self) -> bool:
        return self.levels is not None

    def numbers(self, column: pd.Series) -> np.ndarray:
        values = self.type.plain(column)
        return (values == self.levels[1]).astype(float) if self.levels else values

    def column(self, numbers: np.ndarray) -> pd.Series:
        if self.levels:
            numbers = np.array(self.levels, object if self.type.kind == "text" else float)[numbers.astype(int)]
        return self.type.restore(numbers)

    def edge_above(self, threshold: float) -> float:
        """Values beyond it are above `threshold` once they are rounded."""
        step = self.grid.step
        return (np.floor(threshold / step + 1e-9) + 0.5) * step if step else threshold

    def round_fairly(self, values: np.ndarray, uniform: np.ndarray) -> np.ndarray:
        """Onto the grid, upwards with a chance that keeps the mean exactly where it was."""
        step = self.grid.step
        return self.grid.snap(np.floor(values / step + uniform) * step) if step else values


def check_baseline(column: pd.Series, planned: PlannedColumn | None) -> None:
    """It is subtracted from the outcome, so each of its values must be a quantity."""
    kind = ColumnType.of(column)
    if kind.kind == "text":
        _refuse_censored(column, "baseline")
    if kind.kind not in ("number", "integer", "boolean"):
        raise InputError(f"The baseline '{column.name}' must hold numbers.")
    for code in planned.missing_codes if planned else []:
        if (kind.plain(column) == code).any():
            raise InputError(
                f"The baseline '{column.name}' holds {code:g}, a code for a missing value. Make those cells empty, "
                "or name no baseline: the column is then adjusted for like any other."
            )


def _refuse_censored(column: pd.Series, role: str) -> None:
    if has_censored(column):
        raise InputError(
            f"The {role} '{column.name}' holds censored results, written with <, > or +, and an effect needs exact "
            "values. Replace them with numbers of your choice, or use a yes-or-no outcome."
        )
