"""The codec for continuous, count, zero-inflated and date columns."""

from typing import Self

import numpy as np
from pydantic import BaseModel

from causal_phantom.core.column_types import ColumnType
from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.encoding.grid import Grid
from causal_phantom.encoding.marginal import Marginal

# Rules of thumb, chosen by trial on the benchmark tables.
_SPIKE_SHARE = 0.03
_SPIKE_RATIO = 2
_NEAR = 12
_ROUNDED_EXCESS = 0.2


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
        spikes = _spikes(values)
        grid = Grid.of(values)
        rest = values[~np.isin(values, spikes)]
        if grid.step:
            coarse = grid.coarser()
            rounded = coarse.holds(rest)
            enough = min(rounded.sum(), (~rounded).sum()) >= 10 * MIN_PEOPLE
            wide = np.subtract(*np.quantile(rest, [0.9, 0.1])) >= 3 * coarse.step
            if enough and wide and rounded.mean() > grid.step / coarse.step + _ROUNDED_EXCESS:
                marginals = [Marginal.fit(rest[~rounded], grid), Marginal.fit(rest[rounded], coarse)]
                return cls(marginals=marginals, spikes=spikes)
        return cls(marginals=[Marginal.fit(rest, grid)], spikes=spikes)

    @property
    def states(self) -> int:
        return len(self.marginals) + len(self.spikes)

    @property
    def bounds(self) -> tuple[float, float]:
        ends = [*self.spikes, *(end for marginal in self.marginals for end in marginal.bounds)]
        return min(ends), max(ends)

    def snap(self, values: np.ndarray) -> np.ndarray:
        """Onto the column's grid, as its source would have stored them."""
        return self.marginals[0].grid.snap(values)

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
