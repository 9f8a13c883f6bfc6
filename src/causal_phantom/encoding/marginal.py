"""A smoothed distribution of one numeric column: values to rank-normal scores and back."""

from typing import Self

import numpy as np
from pydantic import BaseModel
from scipy.special import entr, ndtr, ndtri

from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.encoding.grid import Grid
from causal_phantom.encoding.week import Week
from causal_phantom.stats.features import shared_range

# The curve bends, or takes a heap, only where the data depart from it by this many standard errors.
# Following every count would reproduce the cohort's sampling noise, which marks its members.
# Both numbers were chosen by trial on the benchmark tables.
_BEND_SIGNIFICANCE = 2.5
_HEAP_SIGNIFICANCE = 4.5
_SMOOTH_ROUNDS = 4  # until the curve has its shape, every value would look like a heap
_MOST_ROUNDS = 16


class Marginal(BaseModel):
    """A normal distribution bent at a few knots, and cut off where fewer than 11 people remain."""

    grid: Grid
    knots: list[float]
    heights: list[float]
    """The normal quantile of the share of people below each knot."""
    week: Week | None = None
    """For times with a weekly pattern. The knots are then readings of this clock."""

    @classmethod
    def fit_weekly(cls, times: np.ndarray, week: Week) -> Self:
        curve = cls.fit(week.readings(times), Grid())
        return cls(grid=Grid(step=week.step), knots=curve.knots, heights=curve.heights, week=week)

    @classmethod
    def fit(cls, values: np.ndarray, grid: Grid) -> Self:
        distinct, counts = np.unique(grid.snap(values), return_counts=True)
        low, high = grid.snap(np.array(shared_range(grid.snap(values))))
        inside = (distinct >= low) & (distinct <= high)
        if inside.sum() < 2:
            return cls(grid=grid, knots=[low - grid.step / 2, high + grid.step / 2], heights=[-3, 3])
        # Each value has a lower and an upper edge, and any edge may become a knot.
        edges = (distinct[inside, None] + np.array([-0.5, 0.5]) * grid.step).ravel()
        below = np.c_[counts.cumsum() - counts, counts.cumsum()][inside].ravel()
        heights = ndtri((below + 0.5) / (len(values) + 1))
        chosen = _choose_knots(edges, heights, below, counts[inside], len(values))
        return cls(grid=grid, knots=np.maximum.accumulate(edges[chosen]).tolist(), heights=heights[chosen].tolist())

    @property
    def bounds(self) -> tuple[float, float]:
        ends, half = np.array([self.knots[0], self.knots[-1]]), self.grid.step / 2
        low, high = self.week.times(ends) if self.week else self.grid.snap(ends + np.array([half, -half]))
        return float(low), float(high)

    def snap(self, values: np.ndarray) -> np.ndarray:
        return (self.week or self.grid).snap(values)

    def _shares(self, edges: np.ndarray) -> np.ndarray:
        first, last = ndtr([self.heights[0], self.heights[-1]])
        return (ndtr(np.interp(edges, self.knots, self.heights)) - first) / (last - first)

    def share_span(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The share of people below each value, and the share up to and including it."""
        if self.week:
            start, end = self.week.span(values)
            return self._shares(start), self._shares(end)
        values, half = self.grid.snap(values), self.grid.step / 2
        return self._shares(np.nextafter(values - half, -np.inf)), self._shares(np.nextafter(values + half, np.inf))

    def entropy(self) -> float:
        """Of the values on their grid, from a thousand evenly spaced people."""
        counts = np.unique(self.values(ndtri(np.arange(0.0005, 1, 0.001))), return_counts=True)[1]
        return float(entr(counts / counts.sum()).sum())

    def scores(self, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Ties are broken at random, so that the scores are normal even for counts and heaps."""
        first, last = self.share_span(values)
        tail = min(MIN_PEOPLE / max(len(values), 1), 0.05)  # people beyond the range join the outermost
        first, last = np.where(first >= 1, 1 - tail, first), np.where(last <= 0, tail, last)
        return ndtri(np.clip(first + rng.random(len(values)) * (last - first), 1e-4, 1 - 1e-4))

    def values(self, scores: np.ndarray) -> np.ndarray:
        first, last = ndtr([self.heights[0], self.heights[-1]])
        heights = ndtri(first + ndtr(scores) * (last - first))
        points = np.interp(heights, self.heights, self.knots)
        return np.clip(self.week.times(points) if self.week else self.grid.snap(points), *self.bounds)


def _choose_knots(
    edges: np.ndarray, heights: np.ndarray, below: np.ndarray, counts: np.ndarray, people: int
) -> np.ndarray:
    """Which edges become knots: the two ends, then round by round those where the curve misses the data."""
    chosen = np.zeros(len(edges), bool)
    chosen[[0, -1]] = True
    for round_ in range(_MOST_ROUNDS):
        curve = np.where(chosen, heights, np.interp(edges, edges[chosen], heights[chosen]))
        expected_below = ndtr(curve) * (people + 1) - 0.5
        added = _bends(below, expected_below, chosen)
        if round_ >= _SMOOTH_ROUNDS or not added.any():
            added |= _heaps(counts, expected_below)
        if not (added & ~chosen).any():
            break
        chosen |= added
    return chosen


def _bends(below: np.ndarray, expected: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """In each piece, the edge at which the count strays furthest from the curve, if that is significant."""
    piece = np.minimum(chosen.cumsum() - 1, chosen.sum() - 2)
    start, end = below[chosen][piece], below[chosen][piece + 1]
    before, after = below - start, end - below
    # The count below an edge is binomial, given the counts at the piece's ends; the 1 keeps its variance off zero.
    errors = np.abs(below - expected) / np.sqrt(before * after / np.maximum(end - start, 1) + 1)
    fewest = np.minimum(before, after)
    errors[((fewest > 0) & (fewest < MIN_PEOPLE)) | (end - start < 2 * MIN_PEOPLE)] = 0
    worst = np.maximum.reduceat(errors, np.flatnonzero(chosen)[:-1])[piece]
    return (errors == worst) & (errors > _BEND_SIGNIFICANCE)


def _heaps(counts: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Both edges of each value that stands out from the curve, taking its count as Poisson."""
    expected = np.maximum(expected[1::2] - expected[::2], 0)
    excess = counts - expected > _HEAP_SIGNIFICANCE * np.sqrt(expected + 1)
    return (excess & (counts >= MIN_PEOPLE)).repeat(2)
