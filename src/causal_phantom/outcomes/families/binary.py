"""A yes or no. The one parameter is the log-odds."""

from typing import TYPE_CHECKING, Literal, Self

import numpy as np
from scipy.special import expit, logit

from causal_phantom.outcomes.families.base import Family, Likelihood, Observed, luck

if TYPE_CHECKING:
    from torch import Tensor


class Binary(Family):
    name: Literal["binary"] = "binary"

    @classmethod
    def of(cls, observed: Observed) -> Self:
        return cls()

    def likelihood(self, observed: Observed) -> Likelihood:
        import torch
        from torch.nn.functional import binary_cross_entropy_with_logits

        targets = torch.tensor(observed.values).float()

        def loss(parameters: Tensor, _: Tensor, rows: Tensor) -> Tensor:
            return binary_cross_entropy_with_logits(parameters[..., 0], targets[rows], reduction="none")

        return Likelihood(np.array([logit(observed.values.mean())]), loss)

    def mean(self, parameters: np.ndarray) -> np.ndarray:
        return expit(parameters[..., 0])

    def draw(self, parameters: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return (luck(parameters, rng) < self.mean(parameters)).astype(float)

    def with_noise(self, parameters: np.ndarray, factor: float) -> np.ndarray:
        return parameters / factor
