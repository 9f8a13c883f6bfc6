"""An amount such as a cost: zero, or else skewed to the right.

Parameters: the log of the mean of those above zero, the log spread of their logarithms, and the log-odds of being
above zero.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
from scipy.special import expit, logit

from causal_phantom.core.errors import InputError
from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.outcomes.families.base import LARGEST_LOG_SPREAD, Family, Likelihood, Observed, luck, spread_of
from causal_phantom.outcomes.noise import Noise
from causal_phantom.stats.features import shared_range

if TYPE_CHECKING:
    from torch import Tensor

_LARGEST_LOG = 50.0
_SPREADS = np.exp(np.linspace(-LARGEST_LOG_SPREAD, LARGEST_LOG_SPREAD, 601))
_TOP_MULTIPLE = 5  # of the 11th largest amount: beyond it, one person would set an arm's effect


class Positive(Family):
    name: Literal["positive"] = "positive"
    has_zeros: bool
    log_noise: Noise
    """How the logarithms scatter about a patient's own."""

    @classmethod
    def of(cls, observed: Observed) -> Self:
        if observed.values.min() < 0:
            raise InputError("An outcome of the family 'positive' cannot be negative, and this one is.")
        logs = np.log(observed.values[observed.values > 0])
        return cls(has_zeros=(observed.values == 0).sum() >= MIN_PEOPLE, log_noise=Noise.fit(logs - logs.mean()))

    def likelihood(self, observed: Observed) -> Likelihood:
        """Of the mean and the zeros, by a gamma likelihood, which finds the mean whatever the shape."""
        import torch
        from torch.nn.functional import binary_cross_entropy_with_logits

        values = _capped(observed.values)
        typical = values[values > 0].mean()
        amounts, above = torch.tensor(values / typical).float(), torch.tensor(values > 0).float()

        def loss(parameters: Tensor, _: Tensor, rows: Tensor) -> Tensor:
            location = parameters[..., 0] - float(np.log(typical))
            size = above[rows] * (location + amounts[rows] * (-location).clamp(max=5).exp())
            return size + binary_cross_entropy_with_logits(parameters[..., 2], above[rows], reduction="none")

        return Likelihood(np.array([np.log(typical), 0, logit(min((values > 0).mean(), 0.999))]), loss)

    def moment(self, observed: Observed) -> tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]:
        return _capped(observed.values), self.mean

    def mean(self, parameters: np.ndarray) -> np.ndarray:
        return self._above_zero(parameters) * np.exp(parameters[..., 0].clip(max=_LARGEST_LOG))

    def draw(self, parameters: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        centre, spread = self._logs(parameters)
        amounts = np.exp(centre + spread * self.log_noise.at(luck(parameters, rng)))
        return amounts * (luck(parameters, rng) < self._above_zero(parameters))

    def share_above(self, parameters: np.ndarray, threshold: float) -> np.ndarray:
        centre, spread = self._logs(parameters)
        below = self.log_noise.share_below((np.log(threshold) - centre) / spread) if threshold > 0 else 0
        return self._above_zero(parameters) * (1 - below)

    def _above_zero(self, parameters: np.ndarray) -> np.ndarray:
        return expit(parameters[..., 2]) if self.has_zeros else np.ones(parameters.shape[:-1])

    def _logs(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The centre and spread of the logarithm. The centre is lowered so that the mean stays where it is."""
        # Spreads are taken from a fine grid, so that the exact correction is needed for a few of them only.
        used, position = np.unique(np.searchsorted(_SPREADS[:-1], spread_of(parameters)), return_inverse=True)
        corrections = self.log_noise.log_mean_exp(_SPREADS[used])
        return parameters[..., 0].clip(max=_LARGEST_LOG) - corrections[position], _SPREADS[used][position]


def _capped(values: np.ndarray) -> np.ndarray:
    return values.clip(max=_TOP_MULTIPLE * shared_range(values[values > 0])[1])
