"""A column with its noisy histogram, and the features through which it is related to other columns."""

from functools import cached_property
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from causal_phantom.privacy_budget.cells import Cells, LevelCells, NumberCells

_MOST_LEVELS = 30
_RARE = 0.02  # added to each variance, or standardising would let a rare level take up most of a person's allowance
_MINOR = 0.5  # the weight of a feature that only refines another


class Variable(BaseModel):
    parts: list[Annotated[Cells, Field(discriminator="kind")]]
    """One column; or a follow-up time and how it ended, whose cells are crossed."""
    shares: list[float]

    @property
    def shape(self) -> list[int]:
        return [part.size for part in self.parts]

    def columns(self, cells: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
        own = np.unravel_index(cells, self.shape)
        return {part.name: part.draw(own[axis], self.shares_of(axis), rng) for axis, part in enumerate(self.parts)}

    def shares_of(self, axis: int) -> np.ndarray:
        return np.reshape(self.shares, self.shape).swapaxes(0, axis).reshape(self.shape[axis], -1).sum(1)

    @cached_property
    def features(self) -> np.ndarray:
        """[cell, feature]: a flag for each common level; or a number's rank, and a flag for its gaps."""
        part, shares = self.parts[0], np.array(self.shares)
        if isinstance(part, LevelCells):
            return self._scaled(_flags(shares))
        is_gap = np.arange(len(shares)) == len(shares) - 1
        return self._scaled(np.c_[self._shapes[:, :1], is_gap])

    @cached_property
    def curved_features(self) -> np.ndarray:
        """With what a number's rank leaves out: its tails, and a bend. Confounding can hide in either."""
        if isinstance(self.parts[0], LevelCells):
            return self.features
        return np.c_[self.features, _MINOR * self._scaled(self._shapes[:, 1:])]

    @cached_property
    def outcome_features(self) -> np.ndarray:
        """The value comes first, since effects are differences in its mean."""
        part, shares = self.parts[0], self.shares_of(0)
        if isinstance(part, LevelCells):
            return self.features
        shapes = _orthonormal(np.c_[part.means(shares), _ranks(shares[:-1])], shares[:-1])
        if len(self.parts) == 1:
            return np.c_[self._scaled(shapes[:, :1]), _MINOR * self._scaled(shapes[:, 1:])]
        times, endings = np.unravel_index(np.arange(len(self.shares)), self.shape)
        ended, time = _flags(self.shares_of(1))[endings], shapes[times, :1]
        return np.c_[self._scaled(np.c_[ended, time]), _MINOR * self._scaled(ended * time)]

    @cached_property
    def _shapes(self) -> np.ndarray:
        part, shares = self.parts[0], np.array(self.shares)
        assert isinstance(part, NumberCells)
        ranks = _ranks(shares[:-1])
        return _orthonormal(np.c_[ranks, part.means(shares), ranks**2], shares[:-1])

    def _scaled(self, features: np.ndarray) -> np.ndarray:
        """Centred, about standardised, and without those that do not vary."""
        centred = features - np.array(self.shares) @ features
        variances = np.array(self.shares) @ centred**2
        return (centred / np.sqrt(variances + _RARE))[:, variances > 1e-9]


def cells_of(parts: list[Cells], table: pd.DataFrame) -> np.ndarray:
    return np.ravel_multi_index([part.of(table) for part in parts], [part.size for part in parts])


def _flags(shares: np.ndarray) -> np.ndarray:
    """Of two levels, one says it all."""
    common = np.argsort(-shares, kind="stable")[: min(_MOST_LEVELS, np.count_nonzero(shares))]
    return (np.arange(len(shares))[:, None] == (common[1:] if len(common) == 2 else common)).astype(float)


def _ranks(shares: np.ndarray) -> np.ndarray:
    return (shares.cumsum() - shares / 2) / (shares.sum() or 1)


def _orthonormal(features: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Each feature without what the earlier ones explain, standardised among those with a value. Gaps get zeros."""
    weights, done = shares / (shares.sum() or 1), [np.ones(len(shares))]
    for feature in features.T:
        rest = feature - sum(earlier * (weights @ (earlier * feature)) for earlier in done)
        spread, before = (np.sqrt(weights @ (values - weights @ values) ** 2) for values in (rest, feature))
        done.append(rest / spread if spread > 0.01 * before + 1e-12 else 0 * rest)
    result = np.column_stack(done[1:])
    if (held := shares > 0).any():  # the few real people in cells that were emptied count as their nearest neighbours
        result = result.clip(result[held].min(0), result[held].max(0))
    return np.r_[result, np.zeros((1, features.shape[1]))]
