"""The codec for continuous, count, zero-inflated and date columns."""

from typing import Self

import numpy as np
from pydantic import BaseModel

from causal_phantom.core.column_types import ColumnType
from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.encoding.grid import Grid
from causal_phantom.encoding.marginal import Marginal
from causal_phantom.encoding.week import Week

# Rules of thumb, chosen by trial on the benchmark tables.
_SPIKE_SHARE = 0.03
_SPIKE_RATIO = 2
_MOVED_SHARE = 0.005
_NEAR = 12
_ROUNDED_EXCESS = 0.2
_PRECISE_SHARE = 0.1
_FEWEST_PRECISE = 2 * MIN_PEOPLE  # fewer have no range, and would all get one made-up value
_STILL_ROUND = 0.7


class NumericCodec(BaseModel):
    """A state and a score. The first states are marginals; the rest are spikes, which need no score.

    There are two marginals where some values were recorded with one digit fewer, since who rounds
    (a site, a year) usually shows in other columns.
    """

    marginals: list[Marginal]
    spikes: list[float]

    @classmethod
    def fit(cls, values: np.ndarray, kind: ColumnType | None = None) -> Self:
        values = values[~np.isnan(values)]
        # Censored results and missing-value codes are no measurements, however few hold them.
        states = list(kind.states.values()) if kind else []
        held = [state for state in states if (values == state).sum() >= MIN_PEOPLE]
        measured = values[~np.isin(values, states)]
        measured = measured if len(measured) else values
        spikes = _spikes(measured)
        rest = measured[~np.isin(measured, spikes)]
        spikes += [state for state in held if state not in spikes]
        if kind and kind.kind in ("date", "timestamp") and (week := Week.find(rest, kind.dtype)):
            return cls(marginals=[Marginal.fit_weekly(rest, week)], spikes=spikes)
        # A spike may be off the grid, as an imputed mean is, but a few values alone do not show a grid.
        grid = Grid.of(rest if len(np.unique(rest)) >= MIN_PEOPLE else measured)
        # A few precise values, imputed perhaps, must not lend their digits to everybody.
        usual = Grid.of(rest, int(_PRECISE_SHARE * len(rest)))
        moved = _moved_by(usual if usual.storage else grid, rest)
        return cls(marginals=_marginals(rest[~np.isin(rest, moved)], grid, usual), spikes=spikes + moved)

    @property
    def states(self) -> int:
        return len(self.marginals) + len(self.spikes)

    @property
    def bounds(self) -> tuple[float, float]:
        ends = [*self.spikes, *(end for marginal in self.marginals for end in marginal.bounds)]
        return min(ends), max(ends)

    def snap(self, values: np.ndarray) -> np.ndarray:
        """Onto the column's grid, as its source would have stored them."""
        return np.where(np.isin(values, self.spikes), values, self.marginals[0].snap(values))

    def encode(self, values: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        states = np.zeros(len(values), int)
        if len(self.marginals) > 1:
            states[self.marginals[1].grid.holds(values)] = 1
        for state, spike in enumerate(self.spikes, start=len(self.marginals)):
            states[values == spike] = state
        # A gap too rare to reproduce is encoded as an ordinary value, so it needs an ordinary score.
        scores = rng.standard_normal(len(values))
        for state, marginal in enumerate(self.marginals):
            rows = (states == state) & ~np.isnan(values)
            scores[rows] = marginal.scores(values[rows], rng)
        return states, scores

    def decode(self, states: np.ndarray, scores: np.ndarray) -> np.ndarray:
        values = np.full(len(states), np.nan)
        for state, marginal in enumerate(self.marginals):
            values[states == state] = marginal.values(scores[states == state])
        for state, spike in enumerate(self.spikes, start=len(self.marginals)):
            values[states == state] = spike
        return values


def _marginals(values: np.ndarray, grid: Grid, usual: Grid) -> list[Marginal]:
    """One, or where some people's values are much rounder than the others', the precise and then the round."""
    spread = np.subtract(*np.quantile(values, [0.9, 0.1]))
    for coarse, fewest_precise in [(usual, _FEWEST_PRECISE), (_rounder_grid(values, grid), 10 * MIN_PEOPLE)]:
        if coarse.step <= grid.step or spread < 3 * coarse.step:
            continue
        rounded = coarse.holds(values)
        if rounded.sum() < 10 * MIN_PEOPLE or rounded.mean() <= grid.step / coarse.step + _ROUNDED_EXCESS:
            continue
        if (~rounded).sum() >= fewest_precise:
            parts = [(values[~rounded], grid), (values[rounded], coarse)]
            return [Marginal.fit_recorded(part, its_grid, values) for part, its_grid in parts]
        if (~rounded).sum() < _FEWEST_PRECISE:
            return [Marginal.fit_recorded(values, coarse)]
    return [Marginal.fit_recorded(values, grid)]


def _rounder_grid(values: np.ndarray, grid: Grid) -> Grid:
    """The grid of those who record fewer digits: the widest that loses few of the people on the one before."""
    if not grid.step:
        return Grid(step=1.0)  # a ratio has any number of digits, unless it comes out whole
    coarse = grid.coarser()
    while (wider := coarse.coarser()).step < np.ptp(values):
        if wider.holds(values).sum() <= _STILL_ROUND * coarse.holds(values).sum():
            break
        coarse = wider
    return coarse


def _moved_by(grid: Grid, values: np.ndarray) -> list[float]:
    """Common values that were stored in another way than the rest, as a filled-in normal value often is."""
    if not grid.storage:
        return []
    distinct, counts = np.unique(values, return_counts=True)
    moved = np.abs(grid.snap(distinct) - distinct) > 2 * 10.0**-grid.storage.decimals
    common = moved & (counts >= max(MIN_PEOPLE, _MOVED_SHARE * len(values)))
    return distinct[common].tolist() if counts[common].sum() < len(values) / 4 else []


def _spikes(values: np.ndarray) -> list[float]:
    """Values that hold far more people than any near them: zero in a count, a top-coded age."""
    distinct, counts = np.unique(values, return_counts=True)
    spikes = []
    remaining = len(values)
    for position in np.flatnonzero(counts >= max(MIN_PEOPLE, _SPIKE_SHARE * len(values))):
        before, after = counts[max(position - _NEAR, 0) : position], counts[position + 1 : position + 1 + _NEAR]
        count = counts[position]
        if count >= _SPIKE_RATIO * np.r_[before, after].max(initial=0) and remaining - count >= MIN_PEOPLE:
            spikes.append(float(distinct[position]))
            remaining -= count
    return spikes
