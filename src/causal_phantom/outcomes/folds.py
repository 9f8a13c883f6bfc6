"""Cross-fitting: one small network for each fold of the rows, and their average. Prediction needs only NumPy."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, NonNegativeFloat, PositiveFloat, PositiveInt
from scipy.special import expit

from causal_phantom.core.settings import Settings
from causal_phantom.outcomes.families.choice import FamilyName
from causal_phantom.outcomes.inputs import Features, dense_and_flags

if TYPE_CHECKING:
    from torch import Tensor

FOLDS = 5


class NetworkSettings(Settings):
    family: FamilyName | Literal["auto"] = "auto"
    hidden: PositiveInt = 48
    steps: PositiveInt | None = None
    learning_rate: PositiveFloat = 0.01
    sparsity: NonNegativeFloat = 1.5


class Network(BaseModel):
    """A linear skip beside one hidden layer. The average of the folds' networks is again such a network."""

    first: list[list[float]]
    bias: list[float]
    second: list[list[float]]
    skip: list[list[float]]
    offset: list[float]
    flag_skip: list[list[float]] = []
    """The linear weights of a wide table's rarer flags."""

    def __call__(self, features: Features) -> np.ndarray:
        """[row, output], in double precision."""
        dense, flags = dense_and_flags(features)
        first, second, skip = np.array(self.first), np.array(self.second), np.array(self.skip)
        parts = []
        for block in np.array_split(dense, len(dense) // 20_000 + 1):
            units = block @ first + self.bias
            parts.append((units * expit(units)) @ second + block @ skip + self.offset)
        return np.concatenate(parts) + (flags @ np.array(self.flag_skip) if self.flag_skip else 0)


class CrossFit(NamedTuple):
    network: Network
    out_of_fold: np.ndarray
    """Each row's outputs from the network that never saw it."""
    free: np.ndarray
    curve: list[float]


Loss = Callable[["Tensor", "Tensor", "Tensor"], "Tensor"]
"""From outputs [fold, row, output], free weights [fold, weight] and row numbers [fold, row] to a loss for each row."""


def cross_fit(
    features: Features,
    loss: Loss,
    offset: np.ndarray,
    settings: NetworkSettings,
    rng: np.random.Generator,
    free: np.ndarray | None = None,
) -> CrossFit:
    """Outputs start at `offset`. The `free` weights, which only `loss` uses, are never penalised."""
    from causal_phantom.outcomes.fold_networks import FoldNetworks  # imports torch, which is slow
    from causal_phantom.runtime.torch_helpers import seeded

    # Every fold has the same length, so up to four rows fill the last one by being used twice.
    folds = np.resize(rng.permutation(len(features)), (FOLDS, math.ceil(len(features) / FOLDS)))
    with seeded(rng):
        networks = FoldNetworks(features, folds, settings.hidden, offset, np.zeros(0) if free is None else free)
        curve = networks.fit(loss, settings.steps, settings.learning_rate, settings.sparsity)
    weights = networks.arrays()
    network = _averaged(weights, networks.centre, networks.flag_shares)
    return CrossFit(network, networks.out_of_fold(), weights["free"].mean(0), curve)


def _averaged(weights: dict[str, np.ndarray], centre: np.ndarray, flag_shares: np.ndarray) -> Network:
    """One network with the hidden units of all folds side by side, which takes features that are not centred."""
    first, skip = np.concatenate(list(weights["first"]), 1), weights["skip"].mean(0)
    flag_skip = weights["flag_skip"].mean(0)
    return Network(
        first=first.tolist(),
        bias=(weights["bias"].ravel() - centre @ first).tolist(),
        second=(np.concatenate(list(weights["second"])) / FOLDS).tolist(),
        skip=skip.tolist(),
        offset=(weights["offset"].mean((0, 1)) - centre @ skip - flag_shares @ flag_skip).tolist(),
        flag_skip=flag_skip.tolist(),
    )
