"""A flag, band or stage that follows from where a number lies, perhaps with other cut points for each sex."""

from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.encoding.categorical import Level, take_levels

MOST_BANDS = 120


class Steps(BaseModel):
    cuts: list[float]
    levels: list[Level]
    """One more than the cuts. A level may come twice, as "abnormal" does."""

    @classmethod
    def fit(cls, numbers: np.ndarray, codes: np.ndarray, levels: list[Level], step: float) -> Self | None:
        """The stretches of `numbers` in which at least 11 people share a code. `step` is that of the numbers' grid."""
        distinct, places = np.unique(numbers, return_inverse=True)
        cells, counts = np.unique(places * len(levels) + codes, return_counts=True)
        order = np.lexsort((-counts, cells // len(levels)))
        commonest = order[np.unique(cells[order] // len(levels), return_index=True)[1]]
        values, held, counts = distinct, cells[commonest] % len(levels), counts[commonest]
        # The shortest stretches go first, so that one mistyped row does not split a true stretch into two short ones.
        for fewest in (2, 3, 5, MIN_PEOPLE):
            stretch = np.cumsum(np.diff(held, prepend=held[:1]) != 0)
            kept = np.bincount(stretch, counts)[stretch] >= fewest
            values, held, counts = values[kept], held[kept], counts[kept]
        ends = np.flatnonzero(np.diff(held))
        if not len(held) or len(ends) > 2 * (len(set(held)) - 1):
            return None
        return cls(
            cuts=[_cut(values[end], values[end + 1], distinct, step) for end in ends],
            levels=[levels[code] for code in held[np.r_[0, ends + 1]]],
        )


def _cut(below: float, above: float, taken: np.ndarray, step: float) -> float:
    """The roundest number between two stretches, moved off the grid if somebody has that value."""
    middle = (below + above) / 2
    for digits in range(-12, 16):
        for cut in (round(middle, digits), round(2 * middle, digits) / 2):
            if cut in taken:
                cut += step / 2 if cut == below else -step / 2
            if below < cut < above and cut not in taken:
                return float(cut)
    return float(middle)


class Band(BaseModel):
    number: str
    text: bool
    steps: list[Steps]
    by: str | None = None
    groups: list[Level] = []
    """The level of `by` that each of `steps` is for, largest first. The first also serves any level not listed."""

    @property
    def parents(self) -> list[str]:
        return [self.number] if self.by is None else [self.number, self.by]

    def compute(self, columns: dict[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """The values, and the rows that have one."""
        numbers = columns[self.number]
        values, *others = (
            take_levels(s.levels, np.searchsorted(s.cuts, numbers, "right"), self.text) for s in self.steps
        )
        if self.by is not None:
            for group, other in zip(self.groups[1:], others, strict=True):
                values = np.where(
                    pd.isna(columns[self.by]) if group is None else columns[self.by] == group, other, values
                )
        return values, ~np.isnan(numbers)
