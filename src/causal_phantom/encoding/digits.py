"""Digit preference: people record 120 more often than 119. One weight serves all multiples of 10."""

from typing import NamedTuple

import numpy as np

from causal_phantom.core.small_cells import MIN_PEOPLE

_MULTIPLES = (2, 3, 4, 5, 6, 7, 10, 12, 20, 25, 30, 50, 100)
# A mean of three readings ends in .3 or .7, and a quarter of a whole number in .2 or .8.
_ENDINGS = ((10, 1), (10, 2), (10, 3), (10, 4), (20, 7))
# Rules of thumb, chosen by trial on the benchmark tables.
_SIGNIFICANCE = 3.3  # standard errors
_LEAST_CHANGE = 0.1
_FEWEST_PERIODS = 2
_MOST_PREFERENCES = 8
_MOST_POINTS = 30_000
_REFITS = 3
_MOST_STEPS = 10**9  # beyond this, a float cannot hold the narrowest widths


class Preference(NamedTuple):
    """The grid points that lie `offset` steps from a multiple of `period` steps are `weight` times as common."""

    period: int
    offset: int
    weight: float

    def covers(self, points: np.ndarray) -> np.ndarray:
        remainders = points % self.period
        return (remainders == self.offset) | (remainders == self.period - self.offset)


def stretch(points: np.ndarray, preferences: list[Preference]) -> np.ndarray:
    """From steps of the grid to a scale on which each grid point is as wide as its weight."""
    even, stretched = _cycle(preferences)
    cycles, rest = np.divmod(points + 0.5, even[-1])
    return cycles * even[-1] + np.interp(rest, even, stretched) - 0.5


def unstretch(points: np.ndarray, preferences: list[Preference]) -> np.ndarray:
    even, stretched = _cycle(preferences)
    cycles, rest = np.divmod(points + 0.5, even[-1])
    return cycles * even[-1] + np.interp(rest, stretched, even) - 0.5


def _cycle(preferences: list[Preference]) -> tuple[np.ndarray, np.ndarray]:
    """The edges of the grid points until the weights repeat, on both scales."""
    length = int(np.lcm.reduce([preference.period for preference in preferences]))
    weights = _weights(np.arange(length), preferences)
    return np.arange(length + 1.0), np.r_[0, weights.cumsum()] / weights.mean()


def _weights(points: np.ndarray, preferences: list[Preference]) -> np.ndarray:
    weights = np.ones(len(points))
    for preference in preferences:
        weights[preference.covers(points)] *= preference.weight
    return weights


def find_preferences(steps: np.ndarray) -> list[Preference]:
    """Forward selection, from each person's value in whole steps of the grid."""
    if len(steps) < 4 * MIN_PEOPLE:
        return []
    first, low, high, last = np.quantile(steps, [0.01, 0.1, 0.9, 0.99], method="nearest")
    if last - first > _MOST_POINTS or max(-first, last) > _MOST_STEPS:
        return []
    points = np.arange(int(first), int(last) + 1)
    counts = np.bincount((steps[(steps >= first) & (steps <= last)] - first).astype(int))
    waiting = [
        _Candidate(Preference(period, offset, 1.0), points, counts)
        for period, offset in (*((period, 0) for period in _MULTIPLES), *_ENDINGS)
        if _FEWEST_PERIODS * period <= high - low  # or else the column's own peak would pass for a preference
    ]
    chosen: list[_Candidate] = []
    weights = np.ones(len(points))
    while waiting and len(chosen) < _MOST_PREFERENCES:
        evidence = [candidate.evidence(weights) for candidate in waiting]
        if max(evidence) < _SIGNIFICANCE:
            break
        chosen.insert(0, waiting.pop(int(np.argmax(evidence))))
        for candidate in chosen * _REFITS:  # multiples of 10 are also even, so the weights depend on each other
            candidate.refit(weights)
    found = [candidate.preference for candidate in reversed(chosen)]
    return [preference._replace(weight=float(f"{preference.weight:.2g}")) for preference in found]


class _Candidate:
    """Compares the people on each covered point with those in the period around it, whatever the column's shape."""

    def __init__(self, preference: Preference, points: np.ndarray, counts: np.ndarray) -> None:
        self.preference, self.covered = preference, preference.covers(points)
        half = preference.period // 2
        self.centres = np.flatnonzero(self.covered[half:-half]) + half
        self.observed, self.nearby = counts[self.centres], self._around(counts)

    def _around(self, amounts: np.ndarray) -> np.ndarray:
        half, totals = self.preference.period // 2, np.concatenate(([0], amounts.cumsum()))
        start, end = self.centres - half, self.centres + half
        whole = totals[end + 1] - totals[start]
        # An even period has two ends, which count half each, so that a slope favours nobody.
        return whole if self.preference.period % 2 else whole - (amounts[start] + amounts[end]) / 2

    def _table(self, weights: np.ndarray, robust: bool) -> tuple[np.ndarray, np.ndarray]:
        """The people on the covered points and off them, as observed and as expected."""
        expected = self.nearby * weights[self.centres] / self._around(weights)
        used = np.ones(len(expected), bool)
        if robust:  # one heap alone is no preference
            used[np.abs(self.observed - expected).argmax()] = False
        people = self.nearby[used].sum() / (2 if self.preference.offset else 1)
        on = np.array([self.observed[used].sum(), expected[used].sum()])
        observed, expected = np.array([on, np.maximum(people - on, 0)]).T + 0.5
        return observed, expected

    def evidence(self, weights: np.ndarray) -> float:
        """In standard errors, by the likelihood ratio."""
        if len(self.centres) < 2:
            return 0.0
        observed, expected = self._table(weights, robust=True)
        if abs(np.log(_odds_ratio(observed, expected))) < _LEAST_CHANGE:
            return 0.0
        return float(np.sqrt(max(2 * (observed * np.log(observed / expected) - observed + expected).sum(), 0)))

    def refit(self, weights: np.ndarray) -> None:
        """Changes `weights` too."""
        change = _odds_ratio(*self._table(weights, robust=False))
        weights[self.covered] *= change
        self.preference = self.preference._replace(weight=self.preference.weight * change)


def _odds_ratio(observed: np.ndarray, expected: np.ndarray) -> float:
    return float(observed[0] / observed[1] * expected[1] / expected[0])
