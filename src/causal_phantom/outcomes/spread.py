"""How the size of the noise follows the covariates and the arm."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from causal_phantom.outcomes.folds import Network, NetworkSettings, cross_fit
from causal_phantom.outcomes.inputs import Features
from causal_phantom.outcomes.noise import Noise
from causal_phantom.stats.features import shared_range

if TYPE_CHECKING:
    from torch import Tensor

_HIDDEN = 8


class Spread(NamedTuple):
    network: Network
    """Gives the logarithm of the spread without treatment."""
    effects: np.ndarray
    """What each treatment adds to that."""
    noise: Noise
    """The residuals, once each is divided by its spread."""


def fit_spread(
    features: Features,
    residuals: np.ndarray,
    treated: np.ndarray,
    settings: NetworkSettings,
    rng: np.random.Generator,
) -> Spread:
    """By a Laplace likelihood, which a few large residuals move less than they would a normal one."""
    import torch

    sizes = np.abs(residuals).clip(max=shared_range(np.abs(residuals))[1])
    targets, indicators = torch.tensor(sizes / (sizes.mean() or 1)).float(), torch.tensor(treated).float()

    def loss(outputs: Tensor, effects: Tensor, rows: Tensor) -> Tensor:
        logs = (outputs[..., 0] + (indicators[rows] * effects[:, None]).sum(2)).clamp(-3, 3)
        return logs + targets[rows] * (-logs).exp()

    smaller = settings.model_copy(update={"hidden": _HIDDEN})
    fit = cross_fit(features, loss, np.zeros(1), smaller, rng, free=np.zeros(treated.shape[1]))
    spreads = np.exp((fit.out_of_fold[:, 0] + treated @ fit.free).clip(-3, 3))
    return Spread(fit.network, fit.free, Noise.fit(residuals / spreads))
