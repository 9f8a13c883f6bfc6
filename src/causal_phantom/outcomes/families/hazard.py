"""A hazard that is constant within each of a few periods."""

from typing import Self

import numpy as np
from pydantic import BaseModel

from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.encoding.grid import Grid

_MOST_PERIODS = 12
_ENDINGS_PER_PERIOD = 30


class Hazard(BaseModel):
    edges: list[float]
    """From 0 to the end of follow-up. Each period holds the endings of at least 11 people."""
    rates: list[float]

    @classmethod
    def fit(cls, times: np.ndarray, ended: np.ndarray, end: float, grid: Grid) -> Self:
        """`ended` marks those whose follow-up ended by this cause. With under 11 of them, the hazard is zero."""
        endings = np.sort(times[ended])
        if len(endings) < MIN_PEOPLE:
            return cls(edges=[0, end], rates=[0])
        periods = np.array_split(endings, np.clip(len(endings) // _ENDINGS_PER_PERIOD, 1, _MOST_PERIODS))
        # Hazards change fastest at the start of follow-up, so the first period is halved.
        starts = [*np.array_split(periods[0], 2)[1:], *periods[1:]]
        edges = [0.0]
        for edge in grid.snap(np.array([period[:MIN_PEOPLE].mean() for period in starts])):
            inside, after = ((endings > edges[-1]) & (endings <= edge)).sum(), (endings > edge).sum()
            if min(inside, after) >= MIN_PEOPLE:
                edges.append(float(edge))
        hazard = cls(edges=[*edges, end], rates=[])
        counts = np.bincount(hazard.period_of(endings))
        hazard.rates = (counts / hazard.exposure(times, ended, grid).sum(0)).tolist()
        return hazard

    def period_of(self, times: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.edges[1:-1], times)

    def exposure(self, times: np.ndarray, ended: np.ndarray, grid: Grid) -> np.ndarray:
        """[person, period]: time at risk. A recorded time is rounded up, so an ending came half a step before it."""
        return ((times - ended * grid.step / 2)[:, None] - self.edges[:-1]).clip(0, np.diff(self.edges))

    def time_to_reach(self, cumulative: np.ndarray) -> np.ndarray:
        """When the cumulative hazard gets that high, or infinity."""
        totals = np.r_[0, (np.diff(self.edges) * self.rates).cumsum()]
        return np.interp(cumulative, totals, self.edges, right=np.inf)
