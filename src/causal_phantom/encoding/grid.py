"""The grid that a column's values sit on: whole numbers, decimals, multiples of 30."""

from typing import Self

import numpy as np
from pydantic import BaseModel

from causal_phantom.core.small_cells import MIN_PEOPLE

_MOST_DECIMALS = 6


class Grid(BaseModel):
    step: float = 0.0
    """Zero where the values follow no grid."""
    decimals: int = 0

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        # A few oddly precise values must not refine everybody's grid: that would give them away.
        tolerated = min(MIN_PEOPLE - 1, len(values) // 20)
        for decimals in range(_MOST_DECIMALS + 1):
            scaled = values * 10**decimals
            whole = np.rint(scaled)
            fits = np.abs(scaled - whole) <= np.minimum(1e-7 * np.abs(scaled), 0.01)  # float32 noise
            if (~fits).sum() <= tolerated and np.abs(whole).max(initial=0) < 2**53:
                multiple = max(int(np.gcd.reduce(whole[fits].astype(np.int64))), 1)
                return cls(step=multiple / 10**decimals, decimals=decimals)
        return cls._converted(values)

    @classmethod
    def _converted(cls, values: np.ndarray) -> Self:
        """Whole numbers of another unit, such as pounds stored as kilograms."""
        gaps = np.diff(np.unique(values))
        if len(gaps) < MIN_PEOPLE:
            return cls()
        multiples = np.rint(values / np.median(gaps))
        step = float(multiples @ values / max(multiples @ multiples, 1))
        grid = cls(step=step, decimals=12)
        return grid if step and grid.holds(values).all() else cls()

    def coarser(self) -> "Grid":
        """The grid of those who record one digit fewer."""
        digits = np.floor(np.log10(self.step) + 1e-9) + 1
        return Grid(step=10.0**digits, decimals=self.decimals)

    def snap(self, values: np.ndarray) -> np.ndarray:
        if not self.step:
            return values
        return np.round(np.rint(values / self.step) * self.step, self.decimals) + 0.0  # no negative zero

    def holds(self, values: np.ndarray) -> np.ndarray:
        return np.abs(self.snap(values) - values) <= self.step * 1e-3
