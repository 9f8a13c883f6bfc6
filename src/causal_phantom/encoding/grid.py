"""The grid that a column's values sit on: whole numbers, decimals, multiples of 30, thirds."""

from fractions import Fraction
from typing import Self

import numpy as np
from pydantic import BaseModel

from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.encoding.steps import likely_steps
from causal_phantom.encoding.storage import COARSEST, Storage

_MOST_DECIMALS = 6
_UNROUNDED = 12
_FIRST_LOOK = 64


class Grid(BaseModel):
    step: float = 0.0
    """Zero where the values follow no grid."""
    decimals: int = 0
    parts: int = 0
    """For a step such as a third, which was never rounded: its denominator."""
    storage: Storage | None = None

    @classmethod
    def of(cls, values: np.ndarray, tolerated: int | None = None) -> Self:
        """The widest grid that holds all but `tolerated` of the values."""
        if tolerated is None:  # a few oddly precise values must not refine everybody's grid: that would give them away
            tolerated = min(MIN_PEOPLE - 1, len(values) // 20)
        distinct, counts = np.unique(values, return_counts=True)
        grid = cls._decimal(distinct, counts, tolerated)
        unit = 10.0**-grid.decimals if grid.step else 0
        for step in likely_steps(distinct, unit):
            wider = cls(step=float(step), decimals=grid.decimals, storage=grid.storage)
            if not grid.step:
                wider.decimals, wider.parts = _UNROUNDED, step.denominator if isinstance(step, Fraction) else 0
            if wider.step > 2 * grid.step:
                held = wider.holds(distinct)
                if unit:  # to the last digit: New Year's Days are only nearly multiples of a year
                    held &= np.abs(wider.snap(distinct) - distinct) < unit / 2
                if counts[~held].sum() <= tolerated and held.mean() >= 0.8:
                    return wider
        return grid

    @classmethod
    def _decimal(cls, distinct: np.ndarray, counts: np.ndarray, tolerated: int) -> Self:
        formats: list[Storage] = []
        for decimals in range(_MOST_DECIMALS + 1):
            scaled = distinct * 10**decimals
            whole = np.rint(scaled)
            errors, sizes = np.abs(scaled - whole), np.abs(scaled)
            if np.abs(whole).max(initial=0) >= 2**53:
                break
            if counts[errors > 1.1 * COARSEST * sizes].sum() > tolerated:
                continue
            fits, storage = errors <= np.minimum(1e-11 * sizes, 0.01), None
            if counts[~fits].sum() > tolerated:
                formats = formats or Storage.candidates(distinct)
                if formats[0].decimals >= decimals + 2:  # or printing alone would hide any difference
                    fits, storage = _stored(whole / 10**decimals, distinct, counts, formats, tolerated)
            if counts[~fits].sum() > tolerated:
                fits, storage = errors <= np.minimum(1e-7 * sizes, 0.01), None  # noise from sums in float32
            if counts[~fits].sum() <= tolerated:
                multiple = max(int(np.gcd.reduce(whole[fits].astype(np.int64))), 1)
                return cls(step=multiple / 10**decimals, decimals=decimals, storage=storage)
        return cls()

    def coarser(self) -> Grid:
        """The grid of those who record one digit fewer."""
        digits = np.floor(np.log10(self.step) + 1e-9) + 1
        return Grid(step=10.0**digits, decimals=self.decimals, storage=self.storage)

    def even(self) -> Grid:
        """With equal steps, which neither storage nor rounding has moved."""
        units = self.step * 10**self.decimals
        rounded = self.decimals < _UNROUNDED and abs(units - round(units)) > 1e-6
        return self.model_copy(update={"storage": None, "step": 10.0**-self.decimals if rounded else self.step})

    def snap(self, values: np.ndarray) -> np.ndarray:
        if not self.step:
            return values
        points = np.rint(values / self.step) * self.step
        points = np.rint(points * self.parts) / self.parts if self.parts else np.round(points, self.decimals)
        return (self.storage.store(points) if self.storage else points) + 0.0  # no negative zero

    def holds(self, values: np.ndarray) -> np.ndarray:
        errors = np.abs(self.snap(values) - values)
        if self.storage and self.storage.truncated:  # merged tables mix lengths
            return errors <= np.clip(COARSEST * np.abs(values), self.step * 1e-3, 10.0**-self.decimals / 3)
        return errors <= self.step * 1e-3


def _stored(
    meant: np.ndarray, distinct: np.ndarray, counts: np.ndarray, formats: list[Storage], tolerated: int
) -> tuple[np.ndarray, Storage | None]:
    """Which values some format explains, and the format that explains most."""
    some = slice(None, None, 1 + len(distinct) // _FIRST_LOOK)
    unexplained = ~np.any([form.explains(meant[some], distinct[some]) for form in formats], axis=0)
    if counts[some][unexplained].sum() > tolerated or unexplained.mean() > 0.8:
        return np.zeros(len(distinct), bool), None
    explained = np.array([form.explains(meant, distinct) for form in formats])
    exactly = [counts[form.store(meant) == distinct].sum() for form in formats]
    return explained.sum(0) > 0, formats[int(np.argmax(exactly))]
