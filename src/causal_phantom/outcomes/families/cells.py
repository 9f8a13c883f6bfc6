"""Ordered cells of at least 11 people, and a cumulative-logit model of which cell a patient falls in.

Counts, bounded outcomes and grades share it: it keeps any heaps and any skew, and never leaves the real range.
Parameters: the location and the log spread of a logistic variable, which the cuts divide into the cells.
"""

from abc import abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Self

import numpy as np
from scipy.special import expit, logit

from causal_phantom.core.errors import InputError
from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.outcomes.families.base import LARGEST_LOG_SPREAD, Family, Likelihood, Observed, luck, spread_of

if TYPE_CHECKING:
    from torch import Tensor

_MOST_CELLS = 40
_FAR = 1e4


class Cells(Family):
    means: list[float]
    reaches: list[float]
    """Within a cell, values are uniform up to this far on either side of its mean."""
    cuts: list[float]

    @classmethod
    def within(cls, values: np.ndarray, low: float, high: float) -> Self:
        cells = cls.cells_of(values)
        sizes = np.bincount(cells)
        if len(sizes) < 2:
            raise InputError(f"The outcome hardly varies: under {MIN_PEOPLE} training rows lie apart from the rest.")
        means = np.bincount(cells, values) / sizes
        spreads = np.sqrt(np.bincount(cells, (values - means[cells]) ** 2) / sizes)
        reaches = np.minimum(3**0.5 * spreads, np.minimum(means - low, high - means)).clip(min=0)
        cuts = logit(sizes.cumsum()[:-1] / len(values))
        return cls(means=means.round(9).tolist(), reaches=reaches.round(9).tolist(), cuts=cuts.tolist())

    @staticmethod
    @abstractmethod
    def modelled(values: np.ndarray) -> np.ndarray:
        """The real values, after the family has moved those that too few people have."""

    @staticmethod
    def cells_of(values: np.ndarray) -> np.ndarray:
        """Each value's cell, from 0. Equal values share a cell, and a heap gets one to itself."""
        _, level_of, counts = np.unique(values, return_inverse=True, return_counts=True)
        left = counts[::-1].cumsum()[::-1]
        cell_of, cell, held = np.zeros(len(counts), int), 0, 0
        for level, count in enumerate(counts):
            # Cells are smaller in the upper tail, where values lie far apart.
            wanted = max(MIN_PEOPLE, min(len(values) / _MOST_CELLS, left[level] / 2))
            if held >= MIN_PEOPLE and left[level] >= MIN_PEOPLE and max(held, count) >= wanted:
                cell, held = cell + 1, 0
            cell_of[level], held = cell, held + count
        return cell_of[level_of]

    def moment(self, observed: Observed) -> tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]:
        return self.modelled(observed.values), self.mean

    def likelihood(self, observed: Observed) -> Likelihood:
        import torch

        cells = torch.from_numpy(self.cells_of(self.modelled(observed.values)))
        gaps = torch.tensor(np.diff(self.cuts)).float()

        def loss(parameters: Tensor, weights: Tensor, rows: Tensor) -> Tensor:
            far = torch.full((len(weights), 1), _FAR)
            cuts = self.cuts[0] + torch.cat([-far, 0 * far, (gaps * weights.exp()).cumsum(1), far], 1)
            spread = parameters[..., 1].clamp(-LARGEST_LOG_SPREAD, LARGEST_LOG_SPREAD).exp()
            lower, upper = ((cuts.gather(1, cells[rows] + side) - parameters[..., 0]) / spread for side in (0, 1))
            return -(upper.sigmoid() - lower.sigmoid() + 1e-6).log()

        return Likelihood(np.zeros(2), loss, len(gaps))

    def with_shape(self, weights: np.ndarray) -> Self:
        cuts = self.cuts[0] + np.r_[0, (np.diff(self.cuts) * np.exp(weights)).cumsum()]
        return self.model_copy(update={"cuts": cuts.tolist()})

    def mean(self, parameters: np.ndarray) -> np.ndarray:
        location, spread = parameters[..., 0], spread_of(parameters)
        mean = np.full(location.shape, self.means[0])
        for cut, rise in zip(self.cuts, np.diff(self.means), strict=True):
            mean += rise * expit((location - cut) / spread)
        return mean

    def draw(self, parameters: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        cells = np.searchsorted(self.cuts, parameters[..., 0] + spread_of(parameters) * logit(luck(parameters, rng)))
        return np.take(self.means, cells) + np.take(self.reaches, cells) * (2 * luck(parameters, rng) - 1)

    def share_above(self, parameters: np.ndarray, threshold: float) -> np.ndarray:
        cut = np.r_[-np.inf, self.cuts, np.inf][np.searchsorted(self.means, threshold, "right")]
        return expit((parameters[..., 0] - cut) / spread_of(parameters))
