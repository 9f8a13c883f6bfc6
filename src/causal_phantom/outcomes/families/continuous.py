"""A measurement: a mean, plus noise that has the shape of the real residuals. Parameters: mean, log spread."""

from typing import TYPE_CHECKING, Literal, Self

import numpy as np

from causal_phantom.outcomes.families.base import Family, Likelihood, Observed, luck, spread_of
from causal_phantom.outcomes.noise import Noise

if TYPE_CHECKING:
    from torch import Tensor


class Continuous(Family):
    name: Literal["continuous"] = "continuous"
    noise: Noise

    @classmethod
    def of(cls, observed: Observed) -> Self:
        return cls(noise=Noise.fit(observed.values - observed.values.mean()))

    def likelihood(self, observed: Observed) -> Likelihood:
        """Of the mean alone. The spread is learned afterwards, so that it cannot excuse a poor mean."""
        import torch

        targets = torch.tensor(observed.values).float()

        def loss(parameters: Tensor, _: Tensor, rows: Tensor) -> Tensor:
            return (parameters[..., 0] - targets[rows]).square()

        return Likelihood(np.array([observed.values.mean()]), loss)

    def mean(self, parameters: np.ndarray) -> np.ndarray:
        return parameters[..., 0]

    def draw(self, parameters: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return parameters[..., 0] + spread_of(parameters) * self.noise.at(luck(parameters, rng))

    def share_above(self, parameters: np.ndarray, threshold: float) -> np.ndarray:
        return 1 - self.noise.share_below((threshold - parameters[..., 0]) / spread_of(parameters))

    @property
    def effect_unit(self) -> float:
        return self.noise.spread
