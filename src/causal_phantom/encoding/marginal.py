"""A smoothed distribution of one numeric column: values to rank-normal scores and back."""

from typing import Self

import numpy as np
from pydantic import BaseModel
from scipy.special import entr, ndtr, ndtri

from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.encoding.digits import Preference, find_preferences, stretch, unstretch
from causal_phantom.encoding.grid import Grid
from causal_phantom.encoding.smooth import cell_edges, smooth_shares
from causal_phantom.encoding.week import Week
from causal_phantom.stats.features import shared_range

# The curve bends, or takes a heap, only where the data depart from it by this many standard errors.
# Following every count would reproduce the cohort's sampling noise, which marks its members.
# Both numbers were chosen by trial on the benchmark tables.
_BEND_SIGNIFICANCE = 2.5
_HEAP_SIGNIFICANCE = 4.0
_SMOOTH_ROUNDS = 4  # until the curve has its shape, every value would look like a heap
_MOST_ROUNDS = 16
_FEWEST_CELLS = 4


class Marginal(BaseModel):
    """A smooth distribution bent at a few knots, and cut off where fewer than 11 people remain."""

    grid: Grid
    knots: list[float]
    heights: list[float]
    """The normal quantile of the share of people below each knot."""
    week: Week | None = None
    """For times with a weekly pattern. The knots are then readings of this clock."""
    preferences: list[Preference] = []
    shape: list[tuple[float, float]] = []
    """Points, and where each must be moved for the column's smooth density to become a normal one."""
    folded: bool = False
    """Whether the people beyond each end join as many just inside it. If not, they are spread over the whole range."""

    @classmethod
    def fit_weekly(cls, times: np.ndarray, week: Week) -> Self:
        curve = cls.fit(week.readings(times), Grid())
        return cls(grid=Grid(step=week.step), knots=curve.knots, heights=curve.heights, week=week)

    @classmethod
    def fit(cls, values: np.ndarray, grid: Grid) -> Self:
        """The plain curve."""
        values = grid.snap(values)
        return cls._fit_between(values, grid, grid.snap(np.array(shared_range(values))), smooth=False)

    @classmethod
    def fit_recorded(cls, values: np.ndarray, grid: Grid, column: np.ndarray | None = None) -> Self:
        """With digit preference and a smooth shape, which leave few knots to fit.

        The values may be a part of `column`. They then get its range, since a part has shorter tails than the whole.
        """
        values = grid.snap(values)
        ends = grid.snap(np.array(shared_range(values)))
        if column is not None:
            whole, inwards = np.array(shared_range(column)), np.array([1, -1]) * grid.step
            low, high = grid.snap(whole + inwards * ((grid.snap(whole) - whole) * inwards < 0))
            ends = np.array([min(low, ends[0]), max(high, ends[1])])
        return cls._fit_between(values, grid, ends, smooth=True)

    @classmethod
    def _fit_between(cls, values: np.ndarray, grid: Grid, ends: np.ndarray, smooth: bool) -> Self:
        low, high = ends
        if low == high:
            return cls(grid=grid, knots=[low - grid.step / 2, high + grid.step / 2], heights=[-3, 3])
        distinct, counts = np.unique(np.r_[values, ends], return_counts=True)
        counts[distinct.searchsorted(ends)] -= 1  # an end may be nobody's value
        inside = (distinct >= low) & (distinct <= high)
        # Each value has a lower and an upper edge, and any edge may become a knot.
        edges = np.maximum.accumulate((distinct[inside, None] + np.array([-0.5, 0.5]) * grid.step).ravel())
        below = np.c_[counts.cumsum() - counts, counts.cumsum()][inside].ravel()
        heights = ndtri((below + 0.5) / (len(values) + 1))
        curve = cls(grid=grid, knots=edges[[0, -1]].tolist(), heights=heights[[0, -1]].tolist(), folded=smooth)
        if smooth:
            curve.preferences = find_preferences(np.rint(values / grid.step)) if grid.step else []
            curve.shape = curve._smooth_shape(distinct[inside], counts[inside])
        chosen = _choose_knots(curve._scaled(edges), heights, below, counts[inside], len(values))
        curve.knots, curve.heights = edges[chosen].tolist(), heights[chosen].tolist()
        return curve

    def _smooth_shape(self, distinct: np.ndarray, counts: np.ndarray) -> list[tuple[float, float]]:
        edges = cell_edges(self.knots[0], self.knots[-1], self.grid.step)
        points = self._stretched(edges)
        if len(edges) <= _FEWEST_CELLS or np.diff(points).min() <= 0:  # huge numbers lack the digits for narrow cells
            return []
        people = np.histogram(distinct, edges, weights=counts)[0]
        shares = smooth_shares(people, np.diff(points), (edges[1:] + edges[:-1]) / 2 + self.grid.step)
        heights = ndtri(np.interp(np.r_[0, shares.cumsum()], [0, 1], ndtr(self.heights)))
        return list(zip(points.tolist(), np.interp(heights, self.heights, points[[0, -1]]).tolist(), strict=True))

    def _stretched(self, edges: np.ndarray) -> np.ndarray:
        """For edges between grid points, which storage may have moved a little."""
        step = self.grid.step
        return stretch(np.rint(edges / step - 0.5) + 0.5, self.preferences) * step if self.preferences else edges

    def _scaled(self, edges: np.ndarray) -> np.ndarray:
        """Onto the scale on which the curve is straight between its knots."""
        points = self._stretched(edges)
        if self.shape:
            start, end = np.array(self.shape).T
            points = points + np.interp(points, start, end - start)
        return points

    def _unscaled(self, points: np.ndarray) -> np.ndarray:
        if self.shape:
            start, end = np.array(self.shape).T
            points = np.interp(points, end, start)
        return unstretch(points / self.grid.step, self.preferences) * self.grid.step if self.preferences else points

    @property
    def bounds(self) -> tuple[float, float]:
        ends, half = np.array([self.knots[0], self.knots[-1]]), self.grid.step / 2
        low, high = self.week.times(ends) if self.week else self.grid.snap(ends + np.array([half, -half]))
        return float(low), float(high)

    def snap(self, values: np.ndarray) -> np.ndarray:
        return (self.week or self.grid).snap(values)

    def _cut(self) -> tuple[list[float], list[float]]:
        """Shares of the whole curve, and the shares that they become once its tails are cut."""
        first, last = ndtr([self.heights[0], self.heights[-1]])
        if not self.folded:
            return [first, last], [0, 1]
        middle = (first + last) / 2
        untouched = [min(2 * first, middle), max(2 * last - 1, middle)]
        return [first, *untouched, last], [0, *untouched, 1]

    def _shares(self, scaled: np.ndarray) -> np.ndarray:
        return np.interp(ndtr(np.interp(scaled, self._scaled(np.array(self.knots)), self.heights)), *self._cut())

    def share_span(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The share of people below each value, and the share up to and including it."""
        if self.week:
            start, end = self.week.span(values)
            return self._shares(start), self._shares(end)
        values, half = self.grid.snap(values), self.grid.step / 2
        start, end = self._scaled(values - half), self._scaled(values + half)
        return self._shares(np.nextafter(start, -np.inf)), self._shares(np.nextafter(end, np.inf))

    def entropy(self) -> float:
        """Of the values on their grid, from a thousand evenly spaced people."""
        counts = np.unique(self.values(ndtri(np.arange(0.0005, 1, 0.001))), return_counts=True)[1]
        return float(entr(counts / counts.sum()).sum())

    def scores(self, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Ties are broken at random, so that the scores are normal even for counts and heaps."""
        distinct, which = np.unique(values, return_inverse=True)
        first, last = (shares[which] for shares in self.share_span(distinct))
        tail = min(MIN_PEOPLE / max(len(values), 1), 0.05)  # people beyond the range join the outermost
        first, last = np.where(first >= 1, 1 - tail, first), np.where(last <= 0, tail, last)
        return ndtri(np.clip(first + rng.random(len(values)) * (last - first), 1e-4, 1 - 1e-4))

    def values(self, scores: np.ndarray) -> np.ndarray:
        whole, cut = self._cut()
        heights, knots = ndtri(np.interp(ndtr(scores), cut, whole)), np.array(self.knots)
        points = self._unscaled(np.interp(heights, self.heights, self._scaled(knots)))
        if self.shape and not self.grid.step:  # a heap must come back to its last digit
            piece = np.searchsorted(self.heights[1:-1], heights)
            points = points.clip(knots[piece], knots[piece + 1])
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
        added = _bends(below, expected_below, chosen) & (np.minimum(below, people - below) >= MIN_PEOPLE)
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
