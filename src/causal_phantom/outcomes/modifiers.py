"""Who responds more to treatment, and who less."""

from typing import TYPE_CHECKING

import numpy as np

from causal_phantom.outcomes.folds import Network, NetworkSettings, cross_fit
from causal_phantom.outcomes.inputs import Features

if TYPE_CHECKING:
    from torch import Tensor

# Both were chosen by trial on the benchmark tables.
ARM_GAIN = 0.5
_HIDDEN = 8


def by_arm[Array: (np.ndarray, Tensor)](outputs: Array, arm_gain: float) -> Array:
    """The first output is common to all treatments, so that small arms borrow from large ones."""
    return outputs[..., :1] + arm_gain * outputs[..., 1:]


def fit_modifiers(
    features: Features,
    residuals: np.ndarray,
    treatment_residuals: np.ndarray,
    settings: NetworkSettings,
    rng: np.random.Generator,
) -> Network:
    """An R-learner: what is left of the outcome, explained by who unexpectedly got which treatment."""
    import torch

    targets = torch.tensor(residuals / (residuals.std() or 1)).float()
    weights = torch.tensor(treatment_residuals).float()

    def loss(outputs: Tensor, _: Tensor, rows: Tensor) -> Tensor:
        return ((weights[rows] * by_arm(outputs, ARM_GAIN)).sum(2) - targets[rows]).square()

    smaller = settings.model_copy(update={"hidden": _HIDDEN})
    return cross_fit(features, loss, np.zeros(treatment_residuals.shape[1] + 1), smaller, rng).network
