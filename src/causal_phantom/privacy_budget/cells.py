"""A column cut into cells, in which people are counted. The last cell always holds the gaps."""

from typing import Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel
from scipy.interpolate import PchipInterpolator

from causal_phantom.core.small_cells import OTHER
from causal_phantom.privacy_budget.values import as_numbers, positions

_STEPS_IN_A_CELL = 16


class LevelCells(BaseModel):
    kind: Literal["levels"] = "levels"
    name: str
    levels: list[str]
    pooled: bool = False
    """Whether other values count as the level Other. If not, they count as gaps."""

    @property
    def size(self) -> int:
        return len(self.levels) + 1

    def of(self, table: pd.DataFrame) -> np.ndarray:
        cells = positions(table[self.name], self.levels)
        if self.pooled:
            other = positions(pd.Series([OTHER]), self.levels)[0]
            cells[(cells < 0) & table[self.name].notna().to_numpy()] = other
        return np.where(cells < 0, len(self.levels), cells)

    def labels(self, cells: np.ndarray) -> np.ndarray:
        return np.array([*self.levels, None], object)[cells]

    def draw(self, cells: np.ndarray, shares: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self.labels(cells)


class NumberCells(BaseModel):
    kind: Literal["numbers"] = "numbers"
    name: str
    edges: list[float]
    """Halfway between values that can be recorded. Values beyond the outer edges count in the outer cells."""
    decimals: int
    rounded: float = 0.0
    """The share of values that were recorded with one digit fewer."""

    @property
    def size(self) -> int:
        return max(len(self.edges), 1)

    def of(self, table: pd.DataFrame) -> np.ndarray:
        numbers = as_numbers(table[self.name])
        return np.where(np.isnan(numbers), self.size - 1, np.searchsorted(self.edges[1:-1], numbers))

    def draw(self, cells: np.ndarray, shares: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        if self.size == 1:
            return np.full(len(cells), np.nan)
        numbers = self._quantiles(cells, shares, rng.random(len(cells)))
        # A value is rounded only to a round number in its own cell, so the cells keep their shares.
        tens = np.array(self.edges) * 10.0 ** (self.decimals - 1)
        inside = cells.clip(max=self.size - 2)
        first, last = np.ceil(tens[inside]), np.floor(tens[inside + 1])
        weight = self.rounded * (last - first + 1)
        chance = weight / (weight + (1 - self.rounded) * np.diff(tens)[inside] + 1e-12)
        rounded = np.rint(numbers * 10.0 ** (self.decimals - 1)).clip(first, last) / 10.0 ** (self.decimals - 1)
        return np.where(rng.random(len(cells)) < chance, rounded.round(self.decimals) + 0.0, numbers)

    def _quantiles(self, cells: np.ndarray, shares: np.ndarray, luck: np.ndarray) -> np.ndarray:
        """A value in each of `cells`, at the quantile `luck` of a smooth density through the cells' shares."""
        edges, half = np.array(self.edges), 0.5 * 10.0**-self.decimals
        below = np.r_[0, np.cumsum(shares[:-1] + 1e-9)]
        points = np.linspace(edges[:-1], edges[1:], _STEPS_IN_A_CELL + 1).T.ravel()
        inside = cells.clip(max=self.size - 2)
        quantiles = below[inside] + luck * np.diff(below)[inside]
        numbers = np.interp(quantiles, PchipInterpolator(edges, below)(points), points)
        numbers = numbers.clip(edges[inside] + half, edges[inside + 1] - half).round(self.decimals) + 0.0
        return np.where(cells == self.size - 1, np.nan, numbers)

    def means(self, shares: np.ndarray) -> np.ndarray:
        """Of each cell but the gaps'."""
        if self.size == 1:
            return np.zeros(0)
        cells, luck = np.indices((self.size - 1, _STEPS_IN_A_CELL))
        values = self._quantiles(cells.ravel(), shares, (luck.ravel() + 0.5) / _STEPS_IN_A_CELL)
        return values.reshape(cells.shape).mean(1)


Cells = LevelCells | NumberCells
